//! What the inspector and the lesson ask of a model, and what it answers.

use serde::{Deserialize, Serialize};

use crate::event::Levels;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Question {
    /// The experiment's own decoding of a context.
    Reply { context: String },
    /// The greedy rest of each of some beginnings of a reply.
    Continue { context: String, prefixes: Vec<String> },
    /// Both passes of training on one pair. Without a `trial`, under the run's own sampler.
    Inspect { pair: PairChoice, trial: Option<Trial> },
    /// The tokens whose embeddings are closest to this one's.
    Nearest { token: String },
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Answer {
    Reply(String),
    /// The tokens after each prefix.
    Continued(Vec<Vec<String>>),
    Inspection(Box<Inspection>),
    /// With their cosines, the closest first.
    Nearest(Vec<(String, f32)>),
}

/// A number past the last pair counts on from the first.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum PairChoice {
    /// Of the next update, or of a finished run's last. It gets that update's coins and dropout.
    Upcoming(usize),
    /// Of the training split, without dropout.
    Training(usize),
    Typed {
        context: String,
        reply: String,
    },
}

/// A sampler to try on a pair, whatever the run's own is and wherever its clock stands.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Trial {
    pub sampler: String,
    /// Changes to its defaults, as `key=value`.
    pub settings: Vec<String>,
    /// Each number flips the coins anew.
    pub draw: u32,
}

/// One pair on its way through a training step.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Inspection {
    /// Updates that the model has had.
    pub step: u64,
    pub context: String,
    pub reply: String,
    /// The pair's index and how many there are, unless it was typed.
    pub place: Option<(usize, usize)>,
    pub levels: Levels,
    pub coin: Coin,
    /// One for each token of the reply.
    pub words: Vec<Word>,
    /// One for each token and one for the end, on gold inputs: the first pass.
    pub on_gold: Vec<Forecast>,
    /// The same on the inputs that were fed: the second pass.
    pub on_fed: Vec<Forecast>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Coin {
    /// Teacher forcing flips none.
    None,
    /// The sentence is mixed if this draw is under α.
    Sentence(f32),
    /// A word is replaced where its own coin came up.
    EachWord,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Word {
    pub gold: String,
    /// The sampler's candidate for this place, or the likeliest word where it asked for none.
    pub predicted: String,
    /// The prediction was fed in the gold word's place.
    pub accepted: bool,
    /// The prediction's cosine with each gold word: its row of the paper's SimMat.
    pub cosines: Vec<f32>,
    /// Its best cosine in the sampler's scope.
    pub best: f32,
    /// Whether the similarity mask lets it through, whatever the coin says.
    pub passes: bool,
}

/// What the model expects at one position.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Forecast {
    /// With their probabilities, the likeliest first.
    pub likeliest: Vec<(String, f32)>,
    /// The probability of the gold label.
    pub label: f32,
}

/// How the end token is written.
pub const END: &str = "‹end›";
/// How the start token is written.
pub const START: &str = "‹start›";

impl Word {
    pub fn fed(&self) -> &str {
        if self.accepted { &self.predicted } else { &self.gold }
    }

    pub fn changed(&self) -> bool {
        self.fed() != self.gold
    }
}

impl Inspection {
    /// The token that the decoder should say at `position`.
    pub fn label(&self, position: usize) -> &str {
        self.words.get(position).map_or(END, |word| &word.gold)
    }

    /// The probability that the model, sampling freely, says exactly this reply.
    pub fn probability(&self) -> f64 {
        self.on_gold.iter().map(|forecast| f64::from(forecast.label)).product()
    }
}
