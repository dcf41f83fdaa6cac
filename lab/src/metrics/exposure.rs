//! How a model fares on its own words, beside how it fares on gold ones.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::interval::Estimate;

/// The index of the word that the test of recovery replaces: the sixth.
pub const SWAPPED: usize = 5;
/// The tokens of a sampled reply that R covers, its end included.
pub const LONGEST_SAMPLE: usize = 24;
/// How many words after a wrong one its effect is measured.
pub const DISTANCES: [usize; 5] = [1, 2, 4, 8, 16];

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Exposure {
    /// `grammar`, or the hash of the weights of the model that stands in for the truth.
    pub truth: Option<String>,
    /// That model's run, as a table names it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub truth_run: Option<String>,
    #[serde(flatten)]
    pub errors: Errors,
    /// Half the width of each error's 95% interval over replies.
    pub margins: Errors,
    /// The errors at each position of a reply, starting with its first token.
    pub by_position: Vec<AtPosition>,
    /// These three are as in [`GrammarScores`].
    #[serde(skip_serializing_if = "Option::is_none")]
    pub recovery: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub valid_greedy: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub valid_sampled: Option<f64>,
    /// For each of [`DISTANCES`] that enough references reach, the KL divergence between the model's
    /// predictions without a wrong word and with it.
    pub wrong_word: BTreeMap<String, f64>,
    /// The share of the references' 4-grams that had already occurred in their reference.
    pub loops_in_references: Option<f64>,
}

/// The mean KL(truth ‖ model) of the next token in nats, over four kinds of text (Arora et al. 2022).
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Errors {
    /// G, on text that the truth sampled.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error_on_gold: Option<f64>,
    /// R, on text that the model sampled.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub regret: Option<f64>,
    /// The same two on the truth's greedy text, and on the model's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error_on_gold_greedy: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub regret_greedy: Option<f64>,
}

/// How the text that G and R are measured on was decoded. They compare only under the same decoder.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum TextKind {
    Sampled,
    Greedy,
}

impl Errors {
    /// G and R.
    pub fn on(&self, text: TextKind) -> [Option<f64>; 2] {
        match text {
            TextKind::Sampled => [self.error_on_gold, self.regret],
            TextKind::Greedy => [self.error_on_gold_greedy, self.regret_greedy],
        }
    }

    /// R − G, which is the exposure bias.
    pub fn gap(&self, text: TextKind) -> Option<f64> {
        let [gold, own] = self.on(text);
        Some(own? - gold?)
    }
}

impl Exposure {
    /// The effect of a wrong word on the prediction `distance` words later.
    pub fn after_a_wrong_word(&self, distance: usize) -> Option<f64> {
        self.wrong_word.get(&distance.to_string()).copied()
    }

    /// R − G, with its 95% interval over replies.
    pub fn gap(&self, text: TextKind) -> Option<Estimate> {
        let [gold, own] = self.margins.on(text);
        Some(Estimate {
            mean: self.errors.gap(text)?,
            margin: gold.zip(own).map(|(a, b)| a.hypot(b)),
        })
    }

    pub fn grammar(&self) -> Option<GrammarScores> {
        Some(GrammarScores {
            regret: self.errors.regret?,
            error_on_gold: self.errors.error_on_gold?,
            recovery: self.recovery?,
            valid_greedy: self.valid_greedy?,
            valid_sampled: self.valid_sampled?,
        })
    }
}

/// What only the `grammar` task can measure, since its truth is known.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct GrammarScores {
    /// R: the mean KL(truth ‖ model) of the next token, on prefixes that the model sampled.
    pub regret: f64,
    /// G: the same divergence on prefixes from the data.
    pub error_on_gold: f64,
    /// The percentage of replies that end validly after one wrong word.
    pub recovery: f64,
    /// The percentages of greedy and of sampled replies that the grammar allows.
    pub valid_greedy: f64,
    pub valid_sampled: f64,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct AtPosition {
    /// The truth's sampled replies that reach this position.
    pub replies: usize,
    #[serde(flatten)]
    pub errors: Errors,
    pub margins: Errors,
}
