//! What a trainer reports. `metrics.jsonl` holds one [`Record`] a line.

use serde::{Deserialize, Serialize};

/// An event, and when it happened.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Record {
    /// Time spent in training steps so far, without validation, saving or pauses.
    pub seconds: f64,
    #[serde(flatten)]
    pub event: Event,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "event", rename_all = "kebab-case")]
pub enum Event {
    Progress(Progress),
    Validation {
        step: u32,
        ppl: f64,
    },
    /// What the sampler did to the sentences that it mixed in one update.
    Trace {
        step: u32,
        sentences: Vec<TracedSentence>,
    },
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Progress {
    pub step: u32,
    pub steps: u32,
    /// The mean training loss a target token since the last such event, smoothing included.
    pub loss: f64,
    /// Real target tokens so far.
    pub tokens: u64,
    #[serde(flatten)]
    pub rates: Rates,
}

/// What the sampler did so far, as percentages of the run's target words.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Rates {
    /// The prediction became the next input.
    pub accepted: f64,
    /// Accepted, and differs from the gold word.
    pub changed: f64,
    /// Accepted, and not in the reference at all.
    pub new: f64,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct TracedSentence {
    pub context: String,
    pub tokens: Vec<TracedToken>,
}

/// One word of a reference, and what the decoder read in its place.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct TracedToken {
    pub gold: String,
    pub predicted: String,
    /// The id that the decoder read: the prediction's if accepted, and otherwise the gold word's.
    pub input_id: u32,
    /// The prediction's best cosine with the reference, for samplers that measure it.
    pub similarity: Option<f32>,
    pub accepted: bool,
    pub changed: bool,
    pub new: bool,
}
