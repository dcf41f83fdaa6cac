//! What a finished run measured.

use serde::{Deserialize, Serialize};

use crate::{
    event::{Rates, Record},
    experiment::Experiment,
    exposure::Exposure,
    metrics::TextScores,
};

/// The keys that `--json` prints. Scores are on the test split.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Summary {
    pub device: String,
    pub ranks: u32,
    pub steps: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub resumed_from_step: Option<u64>,
    /// Real target tokens, over the time of training steps alone.
    pub target_tokens_per_second: f64,
    pub ppl: f64,
    #[serde(flatten)]
    pub text: TextScores,
    #[serde(flatten)]
    pub rates: Rates,
    #[serde(flatten)]
    pub exposure: Exposure,
    #[serde(flatten)]
    pub provenance: Provenance,
}

/// What made a run's weights.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Provenance {
    pub version: String,
    /// A hash of the program. A run that several builds trained has theirs joined by `+`.
    pub build: String,
    pub data_hash: String,
    /// The devices that trained it, joined likewise.
    #[serde(default)]
    pub trained_on: String,
    /// Which of the run's weights these are, such as `step 750`.
    #[serde(default)]
    pub weights: String,
}

/// A test context, its references and the model's reply. Under `lowercase` all are lower-cased.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Sample {
    pub context: String,
    pub references: Vec<String>,
    pub reply: String,
}

/// Everything that tables and reports show of one run.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Outcome {
    /// The sampler's name, or a variant's. Runs of one name are its seeds.
    pub name: String,
    pub experiment: Experiment,
    pub summary: Summary,
    /// Progress and validation records, in order.
    pub records: Vec<Record>,
    /// One for each distinct test context, in the same order for every run on the same data.
    pub samples: Vec<Sample>,
}
