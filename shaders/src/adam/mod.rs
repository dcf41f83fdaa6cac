//! Gradient clipping and Adam over the flat parameters: one norm, then one update.

mod cpu;
mod gpu;

use crate::Parameters;

/// The settings of one update.
#[derive(Debug, Clone, Copy)]
pub struct Adam {
    /// Counted from 1.
    pub update: u64,
    pub rate: f64,
    pub beta1: f64,
    pub beta2: f64,
    pub epsilon: f64,
    /// The largest gradient norm; 0 turns clipping off.
    pub clip: f64,
}

/// [`Adam`] as the kernels take it, with the bias corrections folded in.
#[derive(Clone, Copy)]
struct Update {
    beta1: f32,
    beta2: f32,
    step: f32,
    epsilon: f32,
    clip: f32,
}

/// Keeps clipping finite for a zero gradient.
const NORM_EPSILON: f32 = 1e-6;

/// Clips the gradient by its norm, moves every weight, and zeroes the gradient.
pub fn adam(parameters: &Parameters, settings: &Adam) {
    let correction = |beta: f64| 1.0 - beta.powf(settings.update as f64);
    let root = correction(settings.beta2).sqrt();
    let update = Update {
        beta1: settings.beta1 as f32,
        beta2: settings.beta2 as f32,
        step: (settings.rate * root / correction(settings.beta1)) as f32,
        epsilon: (settings.epsilon * root) as f32,
        clip: settings.clip as f32,
    };
    kernel!(parameters.device(), apply(parameters, update));
}
