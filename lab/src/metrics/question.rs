//! The read-only requests that Inspect and the lesson send to a model, and its answers.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::event::Levels;

/// How the end token is written.
pub const END: &str = "‹end›";
/// How the start token is written.
pub const START: &str = "‹start›";

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Question {
    /// Asks for the reply to a context, under the experiment's decoding settings.
    Reply { context: String },
    /// Asks how each of some beginnings of a reply goes on under greedy decoding.
    Continue { context: String, prefixes: Vec<String> },
    /// Asks what a training step does to one pair. With no `sampler`, the run's own is used.
    Inspect { pair: PairChoice, sampler: Option<SamplerOverride> },
    /// Asks for the tokens whose embeddings are closest to this one's.
    Nearest { token: String },
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Answer {
    Reply(String),
    /// The tokens that follow each prefix.
    Continued(Vec<Vec<String>>),
    Inspection(Box<Inspection>),
    /// The nearest tokens with their cosines, the closest first.
    Nearest(Vec<(String, f32)>),
}

/// The pair to inspect. A number past the last pair wraps around to the first.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum PairChoice {
    /// A pair of the next update, or of a finished run's last, with that update's coins and dropout.
    Upcoming(usize),
    /// A pair of the training split, without dropout.
    Training(usize),
    /// A pair that the user typed, without dropout.
    Typed { context: String, reply: String },
}

/// A sampler to apply to a pair in place of the run's own, even outside the clock's window.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct SamplerOverride {
    pub name: String,
    /// Changes to the sampler's defaults, each as `key=value`.
    pub settings: Vec<String>,
    /// Seeds the sampler's coins and noise, so that each number gives another outcome.
    pub draw: u32,
}

/// One pair on its way through a training step. `adapbridge inspect --json` prints this.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Inspection {
    /// The number of updates that the inspected weights have had.
    pub step: u64,
    pub context: String,
    pub reply: String,
    /// The pair's index and the number of pairs that it was chosen from, unless it was typed.
    pub place: Option<(usize, usize)>,
    pub levels: Levels,
    pub coin: Coin,
    /// How the sampler compares its candidates with gold words, if it does.
    pub similarity_test: Option<SimilarityTest>,
    /// Sentences that the sampler adds about its decisions, and any caveats about the pair.
    pub notes: Vec<String>,
    /// One entry for each token of the reply.
    pub words: Vec<Word>,
    /// The first pass, on gold inputs: one entry for each token, and one for the end token.
    pub on_gold: Vec<NextToken>,
    /// The second pass, on the inputs that the sampler fed, at the same positions.
    pub on_fed: Vec<NextToken>,
    /// The replies that an objective had the model learn from. Under the usual loss there are none.
    #[serde(default)]
    pub learned_from: Vec<LearnedReply>,
}

/// One reply in an objective's loss.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct LearnedReply {
    /// What the decoder read.
    pub text: String,
    /// Who wrote it, as a phrase for a reader.
    pub source: String,
    /// What it earned, if the objective rewards replies.
    pub reward: Option<f64>,
    /// The mean weight of its tokens' losses. A negative one makes the reply less likely.
    pub weight: f32,
    /// The sum of those losses, with their weights.
    pub loss: f32,
}

/// How a sampler picks the places that it may change.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub enum Coin {
    /// The step is teacher forcing, so no coin is flipped.
    None,
    /// The reply has one coin, and is mixed if this uniform draw is under α.
    Sentence(f32),
    /// Each word has its own coin, which comes up with probability α.
    EachWord,
    /// The sampler does not say.
    #[default]
    Unstated,
}

/// Where a candidate for the decoder's input came from.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Origin {
    /// It is the model's likeliest word after the gold words before it.
    Argmax,
    /// The model sampled it after the gold words before it.
    Sample { temperature: f32 },
    /// The model chose it after words that a sampler had already mixed.
    AfterMixed,
    /// It was drawn from the words of the same gold reply.
    SameReply,
    /// It belongs to a whole reply that beam search found.
    Beam,
    /// It was drawn uniformly from the vocabulary.
    Random,
    /// The sampler does not say.
    Unstated,
}

/// A sampler's use of the similarity mask. A candidate is *close* if it is itself one of the gold
/// words that it is compared with, or if its best cosine with them is strictly over the threshold.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct SimilarityTest {
    /// The gold words that a candidate is compared with, as a phrase for a reader.
    pub compared_with: String,
    /// The paper's β.
    pub threshold: f32,
    /// Which candidates replace their gold words, if the sampler says.
    pub feeds: Option<Feeds>,
}

/// The side of a [`SimilarityTest`] whose candidates become the decoder's inputs.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Feeds {
    Close,
    Far,
}

/// What happened at one position of the reply.
///
/// `cosines`, `best`, `identical` and `passes` are measured for every word, but the sampler used
/// them only where `compared` is given. For a sampler with no [`SimilarityTest`] they are taken over
/// the whole reply, at a threshold of 1.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Word {
    pub gold: String,
    /// The sampler's candidate for this position, or the model's likeliest word if it had none.
    pub predicted: String,
    /// Where the candidate came from, or `None` if the sampler had none.
    pub origin: Option<Origin>,
    /// The probability that the model gives `predicted` after the gold words before it.
    pub probability: f32,
    /// Whether `predicted` was fed in the gold word's place.
    pub accepted: bool,
    /// The positions of the reply that the sampler compared the candidate with, if it did.
    pub compared: Option<Range<usize>>,
    /// The cosine of `predicted` with each gold word, which is its row of the paper's SimMat. A
    /// gold word that is not in the vocabulary has none.
    pub cosines: Vec<Option<f32>>,
    /// The best cosine with the gold words in the sampler's scope, if any is in the vocabulary.
    pub best: Option<f32>,
    /// Whether `predicted` is itself one of the gold words in that scope.
    pub identical: bool,
    /// Whether the similarity mask finds `predicted` close, whatever the coin says.
    pub passes: bool,
}

/// The model's distribution over the next token at one position.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct NextToken {
    /// The likeliest few tokens with their probabilities, the likeliest first.
    pub likeliest: Vec<(String, f32)>,
    /// The probability of the gold label.
    pub label: f32,
    /// Its natural logarithm, which keeps its digits where the probability is tiny.
    pub log_probability: f32,
}

impl Word {
    /// The token that the decoder read in the second pass.
    pub fn fed(&self) -> &str {
        if self.accepted { &self.predicted } else { &self.gold }
    }

    pub fn changed(&self) -> bool {
        self.fed() != self.gold
    }
}

impl NextToken {
    /// The likeliest token, which may be the end token.
    pub fn argmax(&self) -> &str {
        self.likeliest.first().map_or("", |(token, _)| token)
    }
}

impl Inspection {
    /// The token that the decoder should say at `position`.
    pub fn label(&self, position: usize) -> &str {
        self.words.get(position).map_or(END, |word| &word.gold)
    }

    /// The probability that the model, sampling freely, says exactly this reply.
    pub fn probability(&self) -> f64 {
        self.on_gold.iter().map(|next| f64::from(next.label)).product()
    }
}
