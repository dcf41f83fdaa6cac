//! Rotary positions (Su et al. 2021), and heads of keys and values that several queries share.

mod cpu;
mod gpu;

use std::ops::Range;

use burn::tensor::{Device, Tensor};

use crate::{token, track::track};

/// How far each row's queries and keys are turned, for every layer of one pass.
#[derive(Clone)]
pub struct Rotation {
    /// `[rows, head width]`: the cosine of each pair's angle, and then each sine.
    turns: Tensor<2>,
    heads: usize,
    /// The heads of queries that share one head of keys and values.
    group: usize,
}

impl Rotation {
    /// Features i and i + `size` / 2 of a head are a pair, whose angle is position / `base`^(2i / `size`).
    pub fn new(
        positions: &[u32],
        base: f64,
        [heads, key_heads, size]: [usize; 3],
        device: &Device,
    ) -> Self {
        let speeds = (0..size / 2).map(|pair| base.powf(-2.0 * pair as f64 / size as f64));
        let (speeds, mut turns) = (Vec::from_iter(speeds), Vec::new());
        for &position in positions {
            let angles = speeds.iter().map(|speed| speed * f64::from(position));
            turns.extend(
                angles.clone().map(f64::cos).chain(angles.map(f64::sin)).map(|it| it as f32),
            );
        }
        let turns = token::floats(turns, [positions.len(), size], device);
        Self { turns, heads, group: heads / key_heads }
    }

    /// Turns the queries and the keys of `projected`, which holds those and the values. In the
    /// result each head of queries has keys and values of its own.
    pub fn apply(&self, projected: &Tensor<2>) -> Tensor<2> {
        let (device, rotation) = (projected.device(), self.clone());
        let output = kernel!(device, turn(projected, self, false));
        track([projected], output, move |it| [Some(kernel!(device, turn(&it, &rotation, true)))])
    }

    /// The heads in a row of the result.
    fn heads_out(&self, backward: bool) -> usize {
        self.heads + 2 * self.heads / if backward { self.group } else { 1 }
    }

    /// The input's heads that are added up in one of the result's, and whether they are turned.
    fn sources(&self, head: usize, backward: bool) -> (Range<usize>, bool) {
        let Self { heads, group, .. } = *self;
        match head.checked_sub(heads) {
            None => (head..head + 1, true),
            Some(n) if backward => (heads + n * group..heads + (n + 1) * group, n * group < heads),
            Some(n) => (heads + n / group..heads + n / group + 1, n < heads),
        }
    }
}
