//! `rarity` takes weight off common words, much as the frequency-aware loss FACE does (Jiang et al.
//! 2019). The model then aims at their probabilities times these weights.

use adapbridge_shaders::token::{self, END};

use crate::{batch::Batch, sampler::Mix};

/// A word is common from this share of the training labels on.
const COMMON: f32 = 0.001;

/// Each token's weight. Their mean over the corpus is 1.
pub fn token_weights(frequencies: &[f32], rarity: f64) -> Vec<f32> {
    let weight = |frequency: f32| (frequency / COMMON).max(1.0).powf(-rarity as f32);
    let weighted: f32 = frequencies.iter().map(|&it| it * weight(it)).sum();
    let mean = weighted / frequencies.iter().sum::<f32>();
    frequencies.iter().map(|&frequency| weight(frequency) / mean).collect()
}

/// Multiplies each row's weight by that of its gold label.
pub fn weigh_by_rarity(mix: Mix, batch: &Batch, frequencies: &[f32], rarity: f64) -> Mix {
    if rarity == 0.0 {
        return mix;
    }
    let of_token = token_weights(frequencies, rarity);
    let labels = batch.examples.iter().flat_map(|example| example.words().iter().chain(&[END]));
    let of_row = labels.map(|&label| of_token[label as usize]).collect();
    Mix {
        weights: mix.weights * token::floats(of_row, [batch.rows()], &batch.gold.device()),
        ..mix
    }
}
