use burn::tensor::Device;
use rayon::prelude::*;

use super::{INFINITE_NORM, NORM_EPSILON, Update};
use crate::{
    Parameters, Quantity,
    cpu::{math::dot, with_simd},
    token::{self, Ids},
};

/// The number of floats that one parallel task updates.
const PIECE: usize = 16_384;

pub fn apply(parameters: &Parameters, update: Update) -> Ids {
    let norm = gradient_norm(parameters);
    let skips = norm.is_nan() || norm >= INFINITE_NORM;
    let shrink = update.unscale
        * match update.clip > 0.0 {
            true => (update.clip / (norm * update.unscale + NORM_EPSILON)).min(1.0),
            false => 1.0,
        };
    for chunk in &parameters.chunks {
        chunk.kept.clear();
        let quantities =
            [Quantity::Value, Quantity::Gradient, Quantity::FirstMoment, Quantity::SecondMoment];
        let mut quantities = quantities.map(|quantity| chunk.quantity(quantity).lock_to_write());
        let pieces = quantities
            .each_mut()
            .map(|quantity| quantity.storage_mut::<f32>().par_chunks_mut(PIECE));
        let [values, gradients, firsts, seconds] = pieces;
        (values, gradients, firsts, seconds).into_par_iter().for_each(
            |(values, gradients, firsts, seconds)| match skips {
                true => gradients.fill(0.0),
                false => {
                    with_simd!(_ => move_weights(values, gradients, firsts, seconds, update, shrink))
                }
            },
        );
    }
    token::ids(&[skips.into()], &Device::flex())
}

fn gradient_norm(parameters: &Parameters) -> f32 {
    let mut squares: Vec<f32> = Vec::new();
    for chunk in &parameters.chunks {
        let gradient = chunk.quantity(Quantity::Gradient).read();
        squares.par_extend(
            gradient.par_chunks(PIECE).map(|piece| with_simd!(simd => dot(simd, piece, piece))),
        );
    }
    squares.iter().sum::<f32>().sqrt()
}

#[inline(always)]
fn move_weights(
    values: &mut [f32],
    gradients: &mut [f32],
    firsts: &mut [f32],
    seconds: &mut [f32],
    update: Update,
    shrink: f32,
) {
    // The moments of a dead unit decay for ever, and subnormal numbers are slow.
    let flush = |moment: f32| if moment.abs() < 1e-32 { 0.0 } else { moment };
    let Update { beta1, beta2, step, epsilon, .. } = update;
    for (((value, gradient), first), second) in
        values.iter_mut().zip(gradients).zip(firsts).zip(seconds)
    {
        let clipped = std::mem::take(gradient) * shrink;
        *first = flush(beta1 * *first + (1.0 - beta1) * clipped);
        *second = flush(beta2 * *second + (1.0 - beta2) * clipped * clipped);
        *value -= step * *first / (second.sqrt() + epsilon);
    }
}
