//! A product with few tiles and a long sum is computed in parts, which are then added up.
//!
//! Nothing needs a weight's gradient before the update. So its parts wait in one buffer with those
//! of other weights, and a single dispatch adds them all.

use burn::cubecl::server::Handle;

use crate::{
    gpu::{Gpu, Groups, THREADS, shader, shader_struct},
    parameters::{BINDING_FLOATS, Chunk, Quantity},
};

/// The most sums in one dispatch.
const MOST_SUMS: usize = 32;
/// The buffer has room for this many parts of every weight, if that is under half a binding.
const PARTS_OF_EACH: usize = 8;

shader_struct! {
    /// One product's parts, each of `quads`. Those after `matrix_quads` go to `bias_offset`, and the
    /// others to `offset`. With `adds` they are added to what is there.
    struct Sum {
        first_group: u32, first_part: u32, parts: u32, quads: u32,
        matrix_quads: u32, offset: u32, bias_offset: u32, adds: u32,
    }
}

shader_struct! {
    struct Params { sums: [Sum; 32], count: u32 }
}

/// Where the sum of some parts goes. All are counted in quads.
#[derive(Clone, Copy)]
pub struct Destination {
    pub offset: usize,
    pub matrix_quads: usize,
    /// The offset and the length of a bias, whose row follows the matrix in each part.
    pub bias: Option<(usize, usize)>,
    pub adds: bool,
}

impl Destination {
    pub fn quads(&self) -> usize {
        self.matrix_quads + self.bias.map_or(0, |(_, quads)| quads)
    }
}

/// Parts that have not been added up yet.
pub struct Parts {
    pub handle: Handle,
    room: usize,
    used: usize,
    sums: Vec<Sum>,
}

impl Parts {
    pub fn with_room(gpu: &Gpu, quads: usize) -> Self {
        Self { handle: gpu.empty(4 * quads), room: quads, used: 0, sums: Vec::new() }
    }

    /// Sets room aside for `parts`, and returns the quad at which they start.
    pub fn reserve(&mut self, parts: usize, to: Destination) -> usize {
        let first_part = self.used;
        self.used += parts * to.quads();
        self.sums.push(Sum {
            first_group: self.groups() as u32,
            first_part: first_part as u32,
            parts: parts as u32,
            quads: to.quads() as u32,
            matrix_quads: to.matrix_quads as u32,
            offset: to.offset as u32,
            bias_offset: to.bias.map_or(0, |(offset, _)| offset as u32),
            adds: to.adds.into(),
        });
        first_part
    }

    /// Like [`Self::reserve`] among the parts that wait to join `chunk`'s gradient. Also returns their buffer.
    pub fn reserve_in(gpu: &Gpu, chunk: &Chunk, parts: usize, to: Destination) -> (Handle, usize) {
        let (needed, mut waiting) = (parts * to.quads(), chunk.waiting_parts());
        // Two sums for one weight would race.
        let has_no_room = |it: &mut Self| {
            it.used + needed > it.room
                || it.sums.len() == MOST_SUMS
                || it.sums.iter().any(|sum| sum.offset as usize == to.offset)
        };
        if let Some(full) = waiting.take_if(has_no_room) {
            full.add_up(gpu, &chunk.quantity(Quantity::Gradient).handle());
        }
        let room = (PARTS_OF_EACH * chunk.len()).min(BINDING_FLOATS / 2) / 4;
        let waiting = waiting.get_or_insert_with(|| Self::with_room(gpu, room.max(needed)));
        (waiting.handle.clone(), waiting.reserve(parts, to))
    }

    pub fn add_up(self, gpu: &Gpu, out: &Handle) {
        let mut params = Params { count: self.sums.len() as u32, ..Params::default() };
        params.sums[..self.sums.len()].copy_from_slice(&self.sums);
        let most_parts = self.sums.iter().map(|sum| sum.parts as usize).max().unwrap_or(0);
        gpu.launch(
            shader!("add_parts.wgsl").declaring::<Sum>(),
            Groups::moving(self.groups(), 4 * THREADS * (most_parts + 2)),
            &[&self.handle, out],
            params,
        );
    }

    fn groups(&self) -> usize {
        self.sums.iter().map(|sum| (sum.quads as usize).div_ceil(THREADS)).sum()
    }
}
