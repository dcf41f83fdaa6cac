//! What a run's validations have shown: the best, the latest, and when to stop.

use std::ops::Range;

use adapbridge_lab::experiment::{Select, Training};
use serde::{Deserialize, Serialize};

/// Points at which a sampler's schedule is looked at.
const LOOKS: u64 = 1 << 14;

/// What a run's validations have shown.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct ValidationHistory {
    /// The step and perplexity of the best validation. It is followed from the first step, since
    /// teacher forcing may go on from the same start, and is forgotten when the sampler comes on.
    lowest: Option<(u64, f64)>,
    /// Validations since then.
    stale: u32,
    /// Only validations after this step count.
    counts_after: u64,
    /// The steps of the last `keep` validations.
    pub latest: Vec<u64>,
    pub stopped_early: bool,
}

impl ValidationHistory {
    pub(crate) fn counting_after(self, counts_after: u64) -> Self {
        Self { counts_after, ..self }
    }

    /// The step of lowest perplexity, among the validations that count.
    pub fn best(&self) -> Option<u64> {
        self.lowest.map(|(step, _)| step).filter(|&step| step > self.counts_after)
    }

    /// The steps whose weights a run folder keeps in `checkpoints/`.
    pub fn kept(&self) -> impl Iterator<Item = u64> {
        self.latest.iter().copied().chain(self.best())
    }

    /// The steps whose weights `select` takes the mean of. None stands for the last step.
    pub fn selected(&self, select: Select) -> Vec<u64> {
        match select {
            Select::Last => Vec::new(),
            Select::Best => self.best().into_iter().collect(),
            Select::Average => self.latest.clone(),
        }
    }

    /// The steps that `select` may take in the end, under any sampler.
    pub(crate) fn candidates(&self, select: Select) -> Vec<u64> {
        self.clone().counting_after(0).selected(select)
    }

    pub(crate) fn note(&mut self, step: u64, ppl: f64, training: &Training) {
        let counts = step > self.counts_after;
        let first_to_count = counts && self.best().is_none();
        if first_to_count || self.lowest.is_none_or(|(_, lowest)| ppl < lowest) {
            (self.lowest, self.stale) = (Some((step, ppl)), 0);
        } else {
            self.stale += 1;
        }
        self.stopped_early = counts && (1..=self.stale).contains(&training.patience);
        self.latest.push(step);
        self.latest.drain(..self.latest.len().saturating_sub(training.keep));
    }
}

/// The first update of `window` in which `alpha` is at least half of its peak. A sampler that
/// never mixes has nothing to wait for, and gives 0.
pub(crate) fn first_on(window: Range<u64>, alpha: impl Fn(u64) -> f64) -> u64 {
    let stride = (window.end - window.start).div_ceil(LOOKS).max(1) as usize;
    let looks = window.clone().step_by(stride).chain(window.last());
    let peak = looks.clone().map(&alpha).fold(0.0, f64::max);
    looks.into_iter().find(|&step| peak > 0.0 && alpha(step) >= peak / 2.0).unwrap_or(0)
}
