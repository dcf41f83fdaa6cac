//! What a trainer reports. `metrics.jsonl` holds one [`Record`] a line.

use serde::{Deserialize, Serialize};

use super::exposure::GrammarScores;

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
        step: u64,
        ppl: f64,
    },
    /// This event follows each validation on a grammar.
    Grammar {
        step: u64,
        #[serde(flatten)]
        scores: GrammarScores,
    },
    /// What the sampler did to the sentences that it mixed in one update.
    Trace {
        step: u64,
        sentences: Vec<TracedSentence>,
    },
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Progress {
    pub step: u64,
    pub steps: u64,
    /// The mean training loss a target token since the last such event, smoothing included.
    pub loss: f64,
    /// What the model's own replies earned on average since then, if an objective rewarded them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reward: Option<f64>,
    /// Real target tokens so far.
    pub tokens: u64,
    #[serde(flatten)]
    pub rates: Rates,
    #[serde(flatten)]
    pub levels: Levels,
    /// Updates so far that were left out because their gradient was not finite.
    #[serde(default)]
    pub skipped: u64,
}

/// Where a sampler's schedule stands.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Levels {
    /// The probability of mixing: the paper's α, or 1 − p for a coin a token. 0 is teacher forcing.
    #[serde(default)]
    pub alpha: f64,
    /// The cosine that a prediction must exceed, for a sampler that has one and is on.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub beta: Option<f64>,
}

/// What the sampler did so far, as percentages of the run's target words.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Rates {
    /// The prediction became the next input.
    pub accepted: f64,
    /// The prediction was accepted, and differs from the gold word.
    pub changed: f64,
    /// The prediction was accepted, and is nowhere in the reference.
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

/// A run's records for its charts, in memory that does not grow with its length. Each kind is
/// thinned evenly and keeps its latest. Traces are left out.
#[derive(Debug, Clone, Default)]
pub struct History([Thinned; 3]);

#[derive(Debug, Clone, Default)]
struct Thinned {
    seen: u64,
    /// Every 2^`halvings`th record is kept, with its place in the log.
    halvings: u32,
    kept: Vec<(u64, Record)>,
    latest: Option<(u64, Record)>,
}

impl History {
    /// The most records of one kind that are kept.
    pub const MOST: usize = 2048;

    pub fn push(&mut self, record: Record) {
        let place = self.0.iter().map(|kind| kind.seen).sum();
        let kind = &mut self.0[match record.event {
            Event::Progress(_) => 0,
            Event::Validation { .. } => 1,
            Event::Grammar { .. } => 2,
            Event::Trace { .. } => return,
        }];
        if kind.kept.len() == Self::MOST {
            kind.kept = std::mem::take(&mut kind.kept).into_iter().step_by(2).collect();
            kind.halvings += 1;
        }
        kind.latest = Some((place, record));
        if kind.seen.is_multiple_of(1 << kind.halvings) {
            kind.kept.extend(kind.latest.take());
        }
        kind.seen += 1;
    }

    /// The kept records, in the order in which they came.
    pub fn records(&self) -> Vec<Record> {
        let mut all: Vec<_> =
            self.0.iter().flat_map(|kind| kind.kept.iter().chain(&kind.latest)).collect();
        all.sort_unstable_by_key(|(place, _)| place);
        all.into_iter().map(|(_, record)| record.clone()).collect()
    }
}
