//! Cuts products into enough workgroups to fill a GPU.
//!
//! A larger tile uses each value that it reads more often. So a dispatch takes the largest one at
//! which no workgroup has over 9/8 of its share of the work. Without that eighth, a batch that is a few
//! rows short would fall to a much slower tile.

/// The shortest part worth cutting from a sum.
const SHORTEST_PART: usize = 256;
/// The longest sum that one workgroup takes. Mesa's software driver silently ends a shader's loops
/// after 65,535 rounds in all.
const LONGEST_PART: usize = 8192;
/// Parts begin at a multiple of this, which every tile's depth divides.
const PART_UNIT: usize = 64;

/// The constants of `staging.wgsl` and `registers.wgsl` for one size of tile.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Tile {
    pub size: usize,
    /// A thread sums this many runs of 4 rows, by as many of 4 columns.
    pub runs: usize,
    /// How many threads share the terms of each value.
    pub slices: usize,
    /// The terms in a slab.
    pub depth: usize,
}

impl Tile {
    /// The smallest also serves decoding, which has few rows.
    pub const ALL: [Self; 4] = [
        Self { size: 128, runs: 2, slices: 1, depth: 16 },
        Self { size: 64, runs: 1, slices: 1, depth: 16 },
        Self { size: 32, runs: 1, slices: 2, depth: 32 },
        Self { size: 16, runs: 1, slices: 8, depth: 64 },
    ];

    pub fn threads(&self) -> usize {
        (self.size / 4 / self.runs).pow(2) * self.slices
    }

    /// Whether it can apply a norm or dropout to an operand.
    pub fn is_narrow(&self) -> bool {
        self.runs == 1
    }
}

/// The sizes of a product of `rows` × `inner` by `inner` × `columns`.
#[derive(Debug, Clone, Copy)]
pub struct Shape {
    pub rows: usize,
    pub columns: usize,
    pub inner: usize,
    /// Whether its sum may be cut into parts.
    pub has_parts: bool,
}

impl Shape {
    pub fn multiply_adds(&self) -> u64 {
        self.rows as u64 * self.columns as u64 * self.inner as u64
    }
}

/// How the products of one dispatch are cut.
pub struct Tiling {
    pub tile: Tile,
    /// The multiply-adds that a workgroup should not exceed.
    share: u64,
}

impl Tiling {
    pub fn new(shapes: &[Shape], workgroups: usize, must_be_narrow: bool) -> Self {
        let share = shapes.iter().map(Shape::multiply_adds).sum::<u64>() / workgroups as u64;
        let suits = |tile: &Tile, it: &Shape| {
            let terms = if it.has_parts { it.inner.min(SHORTEST_PART) } else { it.inner };
            (tile.size.pow(2) * terms) as u64 <= share + share / 8
                && tile.size <= it.rows.min(it.columns).next_power_of_two()
        };
        let mut tiles = Tile::ALL.into_iter().filter(|tile| tile.is_narrow() || !must_be_narrow);
        let tile = tiles.find(|tile| shapes.iter().all(|shape| suits(tile, shape)));
        Self { tile: tile.unwrap_or(Tile::ALL[Tile::ALL.len() - 1]), share }
    }

    /// The terms in each part of `shape`'s sum. The last part may have fewer.
    pub fn part(&self, shape: &Shape) -> usize {
        let fair = self.share / self.tile.size.pow(2) as u64;
        let fair = fair.clamp(SHORTEST_PART as u64, LONGEST_PART as u64) as usize;
        let parts =
            if shape.has_parts { shape.inner.div_ceil(fair / PART_UNIT * PART_UNIT) } else { 1 };
        shape.inner.div_ceil(parts).next_multiple_of(PART_UNIT)
    }

    pub fn parts(&self, shape: &Shape) -> usize {
        shape.inner.div_ceil(self.part(shape))
    }

    /// The tiles down the result, and across it.
    pub fn tiles(&self, shape: &Shape) -> [usize; 2] {
        [shape.rows, shape.columns].map(|size| size.div_ceil(self.tile.size))
    }

    pub fn workgroups(&self, shape: &Shape) -> usize {
        self.tiles(shape).iter().product::<usize>() * self.parts(shape)
    }
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn a_dispatch_fills_the_gpu_unless_the_smallest_tile_cannot(
            sizes in prop::collection::vec((1..9000usize, 4..4000usize, 1..40_000usize, any::<bool>()), 1..3),
            wanted in 1..600usize,
        ) {
            let shape = |&(rows, columns, inner, has_parts)| Shape { rows, columns, inner, has_parts };
            let shapes: Vec<_> = sizes.iter().map(shape).collect();
            let tiling = Tiling::new(&shapes, wanted, false);
            let workgroups: usize = shapes.iter().map(|it| tiling.workgroups(it)).sum();
            prop_assert!(9 * workgroups >= 8 * wanted || tiling.tile.size == 16);
            for shape in shapes.iter().filter(|it| it.has_parts) {
                prop_assert!(tiling.part(shape) <= LONGEST_PART);
            }
        }
    }
}
