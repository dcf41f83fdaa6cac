//! Self-attention while decoding, over a key-value cache that is only ever appended to.
//!
//! A hypothesis is the list of the slots that hold its past, so reordering beams and dropping
//! finished rows move no keys or values.

mod cpu;
mod gpu;

use std::ops::Range;

use burn::tensor::{Device, Tensor};

use crate::{
    buffer::Buffer,
    parameters::BINDING_FLOATS,
    token::{self, Ids},
};

/// One layer's keys and values: `[slots, 2 × width]`.
pub struct Cache {
    buffer: Buffer,
    slots: usize,
    width: usize,
}

impl Cache {
    pub fn new(slots: usize, width: usize, device: &Device) -> Self {
        Self { buffer: Buffer::holding(Tensor::empty([slots * 2 * width], device)), slots, width }
    }

    /// Makes room for `slots` in all.
    pub fn reserve(&mut self, slots: usize) {
        if slots > self.slots {
            let slots = (2 * self.slots).min(Self::most_slots(self.width)).max(slots);
            let more = (slots - self.slots) * 2 * self.width;
            (self.buffer, self.slots) = (self.buffer.extended(more), slots);
        }
    }

    /// The most slots that every GPU can bind.
    pub fn most_slots(width: usize) -> usize {
        BINDING_FLOATS / (2 * width)
    }
}

/// Where this step's hypotheses find their past.
pub struct Ancestry {
    /// `[rows, length]`: each row's slots, oldest first. Its last is the new one, and row `r`'s new
    /// slot is `first_slot + r`.
    pub slots: Ids,
    pub length: usize,
    pub first_slot: usize,
}

/// Which rows of the prompts each hypothesis attends to, besides its own past.
pub struct PromptRows {
    /// `[rows, 2]`: each one's first row, and their number.
    rows: Ids,
    longest: usize,
}

impl PromptRows {
    pub fn new(rows: impl Iterator<Item = Range<usize>> + Clone, device: &Device) -> Self {
        let longest = rows.clone().map(|it| it.len()).max().unwrap_or(0);
        let rows: Vec<_> = rows.flat_map(|it| [it.start as u32, it.len() as u32]).collect();
        Self { rows: token::ids(&rows, device), longest }
    }
}

/// Stores each row's key and value, and attends from its query to its past and itself.
/// `projected` is `[rows, 3 × width]`, as the `prompts` are, and the result `[rows, width]`.
pub fn cached_attention(
    projected: &Tensor<2>,
    cache: &Cache,
    ancestry: &Ancestry,
    prompts: Option<(&Tensor<2>, &PromptRows)>,
    heads: usize,
) -> Tensor<2> {
    let scale = 1.0 / ((projected.dims()[1] / 3 / heads) as f32).sqrt();
    kernel!(projected.device(), attend(projected, &cache.buffer, ancestry, prompts, heads, scale))
}
