//! What a finished run measured.

use serde::{Deserialize, Serialize};

use super::{
    controls::Controls,
    event::{Rates, Record},
    exposure::Exposure,
    scores::{AtTemperature, TextScores},
};
use crate::experiment::{Experiment, Tokenize};

/// The keys that `--json` prints. Scores are on the test split.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Summary {
    pub device: String,
    pub ranks: u32,
    pub steps: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub resumed_from_step: Option<u64>,
    /// The training speed. It counts no padding, and no time spent validating or saving.
    pub target_tokens_per_second: f64,
    pub ppl: f64,
    #[serde(flatten)]
    pub text: TextScores,
    #[serde(flatten)]
    pub rates: Rates,
    #[serde(flatten)]
    pub exposure: Exposure,
    #[serde(default)]
    pub controls: Controls,
    /// It is empty where there are too few test contexts for a curve.
    #[serde(default)]
    pub temperatures: Vec<AtTemperature>,
    #[serde(flatten)]
    pub provenance: Provenance,
    #[serde(default)]
    pub data: DataFacts,
    /// Test replies that reached `max_length` before the model ended them.
    #[serde(default)]
    pub replies_at_limit: usize,
}

/// What a reader must know about the data to trust a run's scores.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct DataFacts {
    /// Pairs that the run trained on.
    pub training_pairs: usize,
    /// Training pairs that were left out because a side is longer than `max_length`.
    pub dropped_pairs: usize,
    /// Test contexts that this run, or a run that it was forked from, also trained on. It is `None`
    /// where that cannot be known, because the training data is gone.
    pub test_contexts_in_training: Option<usize>,
    /// The percentage of the test references' tokens that the tokeniser does not know.
    pub unknown_tokens: f64,
}

/// What made a run's weights.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Provenance {
    pub version: String,
    /// A hash of the program. A run that several builds trained has theirs joined by `+`.
    pub build: String,
    pub data_hash: String,
    /// The devices that trained the run, joined by `+`.
    #[serde(default)]
    pub trained_on: String,
    /// Which of the run's weights these are, such as `step 750`.
    #[serde(default)]
    pub weights: String,
    /// Hashes of the weights, the tokeniser and the test set. They are empty in a result that
    /// release 0.2.0 stored.
    #[serde(default)]
    pub weights_hash: String,
    #[serde(default)]
    pub tokenizer_hash: String,
    #[serde(default)]
    pub test_hash: String,
}

/// A test context, its references and the model's reply. Under `lowercase` all are lower-cased.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Sample {
    pub context: String,
    /// The context's last turn, if it has several.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub last_turn: Option<String>,
    pub references: Vec<String>,
    pub reply: String,
}

impl Sample {
    /// What the control `echo` replies.
    pub fn echo(&self) -> String {
        self.last_turn.as_ref().unwrap_or(&self.context).clone()
    }
}

/// Everything that tables and reports show of one run.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Outcome {
    /// The name of the sampler or the variant, which all the seeds of an experiment share.
    pub name: String,
    pub experiment: Experiment,
    pub summary: Summary,
    /// Progress and validation records, in order.
    pub records: Vec<Record>,
    /// There is one for each distinct test context, in the same order for every run on the data.
    pub samples: Vec<Sample>,
}

impl Outcome {
    /// The reply to each test context.
    pub fn replies(&self) -> Vec<&str> {
        self.samples.iter().map(|sample| sample.reply.as_str()).collect()
    }

    /// How its text was split for scoring.
    pub fn tokenize(&self) -> Tokenize {
        self.experiment.decoding.tokenize.for_references(&self.references())
    }

    /// The references of each test context.
    pub fn references(&self) -> Vec<Vec<String>> {
        self.samples.iter().map(|sample| sample.references.clone()).collect()
    }
}
