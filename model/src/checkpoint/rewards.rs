//! What the model's own replies have earned, under an objective that rewards them.

use serde::{Deserialize, Serialize};

/// The weight of the latest update in the usual spread.
const LATEST: f64 = 0.1;

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Rewards {
    /// A moving average of the squared advantages.
    mean_square: f64,
    /// The sum and the number of the rewards since the last progress event.
    recent: (f64, f64),
}

impl Rewards {
    /// Adds an update's number of rewards, their sum, and the sum of the squared advantages.
    pub(crate) fn add(earlier: Option<Self>, [count, sum, squares]: [f64; 3]) -> Option<Self> {
        if count == 0.0 {
            return earlier;
        }
        let latest = squares / count;
        let Self { mean_square, recent } =
            earlier.unwrap_or(Self { mean_square: latest, ..Self::default() });
        Some(Self {
            mean_square: mean_square + LATEST * (latest - mean_square),
            recent: (recent.0 + sum, recent.1 + count),
        })
    }

    pub(crate) fn usual_spread(self) -> f64 {
        self.mean_square.sqrt()
    }

    /// The mean reward since this was last called, if there was any.
    pub(crate) fn take_recent(&mut self) -> Option<f64> {
        let (sum, count) = std::mem::take(&mut self.recent);
        (count > 0.0).then(|| sum / count)
    }
}
