//! The inner loop of every large product: a few rows times a panel of columns, summed in registers.

use std::slice;

use fearless_simd::prelude::*;

use super::{
    arithmetic::{Arithmetic, WORDS},
    operands::{PANEL_VECTORS, ROW_WORDS},
};
use crate::cpu::pack::LINE;

/// Every tile's height divides this.
pub const TALLEST_TILE: usize = 12;

/// This many words of panels stay in the second-level cache while the rows go by.
const CACHED_WORDS: usize = 32 << 10;

/// Where the product of one block goes.
#[derive(Clone, Copy)]
pub struct Place {
    pub first: *mut f32,
    pub stride: usize,
    pub rows: usize,
    pub columns: usize,
    /// Whether the product is added to what is there.
    pub add: bool,
}

// SAFETY: a place is only written in unsafe code, whose tasks each take a part of their own.
unsafe impl Sync for Place {}

impl Place {
    /// The part that starts at `row` and `column`, and has up to `rows` and `columns`.
    #[inline(always)]
    pub fn part(self, [row, column]: [usize; 2], [rows, columns]: [usize; 2]) -> Self {
        let first = self.first.wrapping_add(row * self.stride + column);
        let (rows, columns) = (rows.min(self.rows - row), columns.min(self.columns - column));
        Self { first, rows, columns, ..self }
    }
}

/// Multiplies packed `rows` by packed `panels`, each of `words`.
///
/// # Safety
///
/// `out` must be this task's own memory, and be initialised if it is added to.
#[inline(always)]
pub unsafe fn multiply<S: Simd, A: Arithmetic>(
    simd: S,
    out: Place,
    rows: &[f32],
    panels: &[f32],
    words: usize,
) {
    // A tile's sums take as many registers as leave room for its operands.
    // SAFETY: the caller vouches for `out`.
    unsafe {
        if S::f32s::LEN == LINE || cfg!(target_arch = "aarch64") {
            tiles::<S, A, TALLEST_TILE>(simd, out, rows, panels, words)
        } else if S::f32s::LEN == 8 {
            tiles::<S, A, 6>(simd, out, rows, panels, words)
        } else {
            tiles::<S, A, 4>(simd, out, rows, panels, words)
        }
    }
}

#[inline(always)]
unsafe fn tiles<S: Simd, A: Arithmetic, const ROWS: usize>(
    simd: S,
    out: Place,
    rows: &[f32],
    panels: &[f32],
    words: usize,
) {
    let (lanes, width) = (S::f32s::LEN, PANEL_VECTORS * S::f32s::LEN);
    assert!(words <= WORDS);
    // A tile's rows meet many panels in turn, so that each row of `out` is written in long runs.
    let together = (CACHED_WORDS / words.max(1)).next_multiple_of(width);
    for first in (0..out.columns).step_by(together) {
        for row in (0..out.rows).step_by(ROWS) {
            let rows = &rows[row * ROW_WORDS..][..ROWS * ROW_WORDS];
            for column in (first..out.columns.min(first + together)).step_by(width) {
                let (scales, panel) =
                    panels[column * (words + 1)..][..width * (words + 1)].split_at(width);
                let mut sums = sum::<S, A, ROWS>(simd, rows, panel);
                if A::SCALED {
                    for (row, sums) in sums.iter_mut().enumerate() {
                        for (vector, sum) in sums.iter_mut().enumerate() {
                            let scales =
                                S::f32s::from_slice(simd, &scales[vector * lanes..][..lanes]);
                            let integers = S::f32s::float_from(sum.bitcast::<S::i32s>());
                            *sum = integers * scales * rows[row * ROW_WORDS + WORDS];
                        }
                    }
                }
                // SAFETY: this is a part of what the caller vouches for.
                unsafe { store(simd, out.part([row, column], [ROWS, width]), sums) };
            }
        }
    }
}

#[inline(always)]
fn sum<S: Simd, A: Arithmetic, const ROWS: usize>(
    simd: S,
    rows: &[f32],
    panel: &[f32],
) -> [[S::f32s; PANEL_VECTORS]; ROWS] {
    let lanes = S::f32s::LEN;
    let mut sums = [[S::f32s::splat(simd, 0.0); PANEL_VECTORS]; ROWS];
    // With four words a turn, the loop's own instructions take fewer of the processor's slots.
    // The compiler would reorder a turn's integer sums, and run out of registers.
    let words = if A::SCALED { 1 } else { 4 };
    let turns = panel.chunks_exact(words * PANEL_VECTORS * lanes);
    let (rest, done) = (turns.remainder(), words * turns.len());
    for (turn, panel) in turns.enumerate() {
        add_words::<S, A, ROWS>(simd, &mut sums, words * turn, rows, panel);
    }
    add_words::<S, A, ROWS>(simd, &mut sums, done, rows, rest);
    sums
}

#[inline(always)]
fn add_words<S: Simd, A: Arithmetic, const ROWS: usize>(
    simd: S,
    sums: &mut [[S::f32s; PANEL_VECTORS]; ROWS],
    first: usize,
    rows: &[f32],
    panel: &[f32],
) {
    let lanes = S::f32s::LEN;
    for (word, columns) in panel.chunks_exact(PANEL_VECTORS * lanes).enumerate() {
        let word = first + word;
        let (low, high) = columns.split_at(lanes);
        let columns = [S::f32s::from_slice(simd, low), S::f32s::from_slice(simd, high)];
        for (row, sums) in sums.iter_mut().enumerate() {
            // SAFETY: `rows` has ROWS rows, and `panel` no more words than each of them.
            let factor =
                S::f32s::splat(simd, unsafe { *rows.get_unchecked(row * ROW_WORDS + word) });
            sums[0] = A::add_products(simd, sums[0], factor, columns[0]);
            sums[1] = A::add_products(simd, sums[1], factor, columns[1]);
        }
    }
}

/// # Safety
///
/// As for [`multiply`].
#[inline(always)]
unsafe fn store<S: Simd, const ROWS: usize>(
    simd: S,
    out: Place,
    sums: [[S::f32s; PANEL_VECTORS]; ROWS],
) {
    let lanes = S::f32s::LEN;
    if out.rows == ROWS && out.columns == PANEL_VECTORS * lanes {
        for (row, sums) in sums.into_iter().enumerate() {
            for (vector, mut sum) in sums.into_iter().enumerate() {
                // SAFETY: the whole tile is inside `out`.
                unsafe {
                    let at = out.first.add(row * out.stride + vector * lanes);
                    if out.add {
                        sum += S::f32s::from_slice(simd, slice::from_raw_parts(at, lanes));
                    }
                    at.cast::<S::f32s>().write_unaligned(sum);
                }
            }
        }
        return;
    }
    let mut tile = [[0.0; PANEL_VECTORS * LINE]; ROWS];
    for (row, [low, high]) in tile.iter_mut().zip(sums) {
        low.store_slice(&mut row[..lanes]);
        high.store_slice(&mut row[lanes..2 * lanes]);
    }
    for (row, sums) in tile[..out.rows].iter().enumerate() {
        for (column, &sum) in sums[..out.columns].iter().enumerate() {
            // SAFETY: that row and column are inside `out`.
            unsafe {
                let at = out.first.add(row * out.stride + column);
                at.write(if out.add { at.read() + sum } else { sum });
            }
        }
    }
}
