//! How a model fares on its own words, beside how it fares on gold ones.

use serde::{Deserialize, Serialize};

/// The index of the word that the test of recovery replaces: the sixth.
pub const SWAPPED: usize = 5;
/// The tokens of a sampled reply that R covers, its end included.
pub const LONGEST_SAMPLE: usize = 24;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Exposure {
    /// Next-token accuracy over all positions, as percentages.
    pub accuracy_on_gold: f64,
    pub accuracy_on_own: f64,
    #[serde(flatten)]
    pub grammar: Option<GrammarScores>,
    /// The measures at each position of a reply, starting with its first token.
    pub by_position: Vec<AtPosition>,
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
pub struct AtPosition {
    /// The replies that reach this position.
    pub replies: usize,
    pub accuracy_on_gold: f64,
    pub accuracy_on_own: f64,
    /// G and R at this position, which only the grammar has.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error_on_gold: Option<f64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub regret: Option<f64>,
}
