//! Gradient clipping and Adam over the flat parameters: one norm, then one update.

mod cpu;
mod gpu;

use crate::{Parameters, token::Ids};

/// The settings of one update.
#[derive(Debug, Clone, Copy)]
pub struct Adam {
    /// The number of this update, counted from 1.
    pub update: u64,
    pub rate: f64,
    pub beta1: f64,
    pub beta2: f64,
    pub epsilon: f64,
    /// The largest gradient norm; 0 turns clipping off.
    pub clip: f64,
    /// What the loss, and so the gradient, was multiplied by.
    pub loss_scale: f64,
}

/// [`Adam`] as the kernels take it, with the bias corrections folded in.
#[derive(Clone, Copy)]
struct Update {
    beta1: f32,
    beta2: f32,
    step: f32,
    epsilon: f32,
    clip: f32,
    unscale: f32,
}

/// Keeps clipping finite for a zero gradient.
const NORM_EPSILON: f32 = 1e-6;

/// From this norm of 2⁴⁸ on a gradient counts as infinite, since a sum of its squares soon would be.
const INFINITE_NORM: f32 = (1u64 << 48) as f32;

/// Clips the gradient by its norm, moves every weight, and zeroes the gradient.
///
/// A gradient with a NaN or an infinity is only zeroed: no weight or moment changes. The result is
/// one integer on the device, 1 if the update was skipped in that way and otherwise 0.
pub fn adam(parameters: &Parameters, settings: &Adam) -> Ids {
    let correction = |beta: f64| 1.0 - beta.powf(settings.update as f64);
    let root = correction(settings.beta2).sqrt();
    let update = Update {
        beta1: settings.beta1 as f32,
        beta2: settings.beta2 as f32,
        step: (settings.rate * root / correction(settings.beta1)) as f32,
        epsilon: (settings.epsilon * root) as f32,
        clip: settings.clip as f32,
        unscale: settings.loss_scale.recip() as f32,
    };
    kernel!(parameters.device(), apply(parameters, update))
}
