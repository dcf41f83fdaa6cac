//! Top-k and top-p on the CPU.

use fearless_simd::prelude::*;

use super::Truncation;
use crate::cpu::math::exponentiate;

impl Truncation {
    /// Sets the logits that do not pass to minus infinity. `weights` is scratch space of their length.
    #[inline(always)]
    pub(super) fn apply<S: Simd>(
        &self,
        simd: S,
        logits: &mut [f32],
        weights: &mut [f32],
        temperature: f32,
    ) {
        let scale = 1.0 / temperature;
        weights.iter_mut().zip(&*logits).for_each(|(weight, logit)| *weight = logit * scale);
        let floor = self.floor(exponentiate(simd, weights).1, weights);
        for (logit, &weight) in logits.iter_mut().zip(&*weights) {
            *logit = if weight < floor { f32::NEG_INFINITY } else { *logit };
        }
    }

    /// The lowest weight that passes. The largest weight is 1, and they sum to `total`.
    fn floor(&self, total: f32, weights: &[f32]) -> f32 {
        let (mut floor, mut mass) = (0.0, total);
        if (1..weights.len()).contains(&self.top_k) {
            floor =
                *weights.to_vec().select_nth_unstable_by(self.top_k - 1, |a, b| b.total_cmp(a)).1;
            mass = weights.iter().filter(|&&weight| weight >= floor).sum();
        }
        if self.top_p < 1.0 {
            // The weights under this cannot fill what top-p leaves out, so they need no sorting.
            let least = floor.max((1.0 - self.top_p) * mass / weights.len() as f32);
            let mut sorted: Vec<f32> = weights.iter().copied().filter(|&it| it >= least).collect();
            sorted.sort_unstable_by(|a, b| b.total_cmp(a));
            let mut sum = 0.0;
            let fills_it = |weight: &f32| {
                sum += weight;
                sum >= self.top_p * mass
            };
            floor = sorted.into_iter().find(fills_it).unwrap_or(least);
        }
        floor.max(self.least * total).min(1.0)
    }
}
