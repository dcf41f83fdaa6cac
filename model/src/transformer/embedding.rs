//! The first layer's input: token embeddings, with their positions.

use std::sync::{Mutex, PoisonError};

use adapbridge_lab::experiment::{Model as Shape, PositionKind};
use adapbridge_shaders::{
    Embedding, Layout, Norm, Positions, Weight, embed, layer_norm,
    token::{self, Ids},
};
use burn::tensor::{Device, Tensor};

use super::{layers::norm, pass::Pass};

pub struct InputEmbedding {
    table: Weight,
    scale: f32,
    /// Sinusoids grow when a longer sentence comes. Rotary positions are no part of the embedding.
    positions: Option<Mutex<Positions>>,
    norm: Option<Norm>,
}

impl InputEmbedding {
    /// `side` is `encoder` or `decoder`. Each has its own learned positions and norm, if any.
    pub fn new(
        layout: &mut Layout,
        side: &str,
        table: &Weight,
        shape: &Shape,
        device: &Device,
    ) -> Self {
        let positions = match shape.positions {
            PositionKind::Sinusoid => Some(Positions::Fixed(sinusoids(64, shape.width, device))),
            PositionKind::Learned => Some(Positions::Learned(
                layout.table(&format!("{side}.positions"), [shape.max_positions, shape.width]),
            )),
            PositionKind::Rotary => None,
        };
        Self {
            table: table.clone(),
            scale: if shape.scale_embedding { (shape.width as f32).sqrt() } else { 1.0 },
            positions: positions.map(Mutex::new),
            norm: shape
                .embedding_norm
                .then(|| norm(layout, &format!("{side}.embedding_norm"), shape)),
        }
    }

    /// Returns `[rows, width]`.
    pub fn apply(&self, tokens: Ids, positions: &[u32], pass: &mut Pass) -> Tensor<2> {
        let (device, needed) =
            (tokens.device(), positions.iter().max().map_or(0, |&it| it as usize + 1));
        let positions = self.positions.as_ref().map(|known| {
            let mut known = known.lock().unwrap_or_else(PoisonError::into_inner);
            let mut positions = positions.to_vec();
            match &mut *known {
                Positions::Fixed(known) if known.dims()[0] < needed => {
                    *known = sinusoids(needed.next_power_of_two(), self.table.shape[1], &device);
                }
                Positions::Fixed(_) => {}
                // Sentences are cut to fit, but a chat template's tokens may still go past the last.
                Positions::Learned(table) => {
                    positions.iter_mut().for_each(|it| *it = (*it).min(table.shape[0] as u32 - 1));
                }
            }
            (known.clone(), token::ids(&positions, &device))
        });
        let dropout = pass.next_dropout().filter(|_| self.norm.is_none());
        let (table, scale) = (self.table.clone(), self.scale);
        let x = embed(Embedding { table, scale, tokens, positions, dropout }, pass.learns());
        self.norm.iter().fold(x, |x, norm| layer_norm(&x, norm))
    }
}

/// Feature 2i is sin(position / 10000^(2i / width)), and feature 2i + 1 its cosine.
pub(crate) fn sinusoid_values(positions: usize, width: usize) -> Vec<f32> {
    let values = (0..positions * width / 2).flat_map(|index| {
        let (position, pair) = (index / (width / 2), index % (width / 2));
        let angle = position as f64 / 10_000f64.powf(2.0 * pair as f64 / width as f64);
        [angle.sin() as f32, angle.cos() as f32]
    });
    values.collect()
}

fn sinusoids(positions: usize, width: usize, device: &Device) -> Tensor<2> {
    token::floats(sinusoid_values(positions, width), [positions, width], device)
}
