//! Token embeddings with sinusoidal positions.

use std::sync::{Mutex, PoisonError};

use adapbridge_shaders::{
    Embedding, Weight, embed,
    token::{self, Ids},
};
use burn::tensor::{Device, Tensor};

use super::pass::Pass;

pub struct InputEmbedding {
    table: Weight,
    /// The position encodings, `[positions, width]`, which grow when a longer sentence comes.
    sinusoids: Mutex<Tensor<2>>,
}

impl InputEmbedding {
    pub fn new(table: Weight, device: &Device) -> Self {
        Self { sinusoids: Mutex::new(sinusoids(64, table.shape[1], device)), table }
    }

    /// Returns the first layer's input, `[rows, width]`.
    pub fn apply(&self, tokens: Ids, positions: &[u32], pass: &mut Pass) -> Tensor<2> {
        let device = tokens.device();
        let needed = positions.iter().max().map_or(0, |&last| last as usize + 1);
        let mut known = self.sinusoids.lock().unwrap_or_else(PoisonError::into_inner);
        if known.dims()[0] < needed {
            *known = sinusoids(needed.next_power_of_two(), self.table.shape[1], &device);
        }
        let embedding = Embedding {
            table: self.table.clone(),
            sinusoids: known.clone(),
            tokens,
            positions: token::ids(positions, &device),
            dropout: pass.next_dropout(),
        };
        drop(known);
        embed(embedding, pass.learns())
    }
}

/// Feature 2i is sin(position / 10000^(2i / width)), and feature 2i + 1 its cosine.
fn sinusoids(positions: usize, width: usize, device: &Device) -> Tensor<2> {
    let values = (0..positions * width / 2).flat_map(|index| {
        let (position, pair) = (index / (width / 2), index % (width / 2));
        let angle = position as f64 / 10_000f64.powf(2.0 * pair as f64 / width as f64);
        [angle.sin() as f32, angle.cos() as f32]
    });
    token::floats(values.collect(), [positions, width], device)
}
