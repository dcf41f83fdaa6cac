//! A run's totals so far.

use adapbridge_lab::event::Rates;
use serde::{Deserialize, Serialize};

use super::{LossScale, Rewards};

/// A run's totals, which its resume state keeps.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Counters {
    pub step: u64,
    /// The time spent in training steps, without validation or saving.
    pub seconds: f64,
    /// Target tokens, and those of them that are words and not end tokens.
    pub tokens: u64,
    pub words: u64,
    /// Input words that the sampler replaced, those of them that differ from the gold word, and
    /// those that are nowhere in the gold reply.
    pub accepted: u64,
    pub changed: u64,
    pub new: u64,
    /// The loss and the tokens since the last progress event.
    pub recent_loss: f64,
    pub recent_tokens: u64,
    /// Updates whose gradient was not finite. They changed no weight, and add to no other total.
    #[serde(default)]
    pub skipped: u64,
    #[serde(default)]
    pub skipped_in_a_row: u64,
    /// A run has this under mixed precision, once it has made an update.
    #[serde(default)]
    pub loss_scale: Option<LossScale>,
    /// A run has this once its objective has rewarded a reply.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rewards: Option<Rewards>,
}

impl Counters {
    pub(crate) fn rates(&self) -> Rates {
        let percent = |count: u64| 100.0 * count as f64 / self.words.max(1) as f64;
        Rates {
            accepted: percent(self.accepted),
            changed: percent(self.changed),
            new: percent(self.new),
        }
    }
}
