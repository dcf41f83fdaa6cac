//! How the samplers' probabilities and the learning rate change over a run.

use std::ops::Range;

use crate::experiment::{Clock, Decay, Training};

/// Where a run stands.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Time {
    /// The fraction of the run that is done.
    pub done: f64,
    /// The paper's n: `span` × `done`.
    pub epoch: f64,
}

impl Time {
    /// `level` until the fraction `from` of the run, and then less and less, to reach 0 at its end.
    pub fn faded(self, level: f64, from: f64) -> f64 {
        if self.done > from { level * (1.0 - self.done) / (1.0 - from) } else { level }
    }
}

impl Clock {
    /// The time after `step` of `steps` updates, or `None` where every sampler is teacher forcing.
    pub fn time(&self, step: u64, steps: u64) -> Option<Time> {
        let done = step as f64 / steps as f64;
        (self.start..self.stop).contains(&done).then_some(Time { done, epoch: self.span * done })
    }

    /// The updates, counted from 0, that have a [`Self::time`].
    pub fn window(&self, steps: u64) -> Range<u64> {
        // A search, since `fraction × steps` may round otherwise than `time` does.
        let first_at = |fraction: f64| {
            let (mut low, mut high) = (0, steps);
            while low < high {
                let middle = low.midpoint(high);
                match middle as f64 / steps as f64 >= fraction {
                    true => high = middle,
                    false => low = middle + 1,
                }
            }
            low
        };
        first_at(self.start)..first_at(self.stop)
    }
}

/// k / (k + e^(x/k)), which falls from about 1 to 0 (Bengio et al. 2015).
pub fn inverse_sigmoid(x: f64, k: f64) -> f64 {
    k / (k + (x / k).exp())
}

/// The paper's α: the probability that a sentence is mixed at `epoch`.
pub fn mix_probability(epoch: f64, k: f64, w: f64) -> f64 {
    1.0 - inverse_sigmoid(epoch - w, k)
}

/// The paper's β: the cosine that a prediction must exceed. It rises from γ to 1 with α.
pub fn accept_threshold(mix_probability: f64, gamma: f64) -> f64 {
    gamma + (1.0 - gamma) * mix_probability
}

impl Training {
    /// The learning rate of the update that follows `step` finished ones.
    pub fn rate(&self, step: u64, steps: u64) -> f64 {
        let (update, warmup) = (step as f64 + 1.0, f64::from(self.warmup.max(1)));
        let rise = (update / warmup).min(1.0);
        let fall = match self.decay {
            Decay::Linear => 1.0 - step as f64 / steps as f64,
            Decay::InverseSqrt => (warmup / update).sqrt().min(1.0),
            Decay::Constant => 1.0,
        };
        self.learning_rate * rise * fall
    }
}
