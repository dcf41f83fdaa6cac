//! Copies one block of a product's operands into the order and the numbers that a tile reads.
//!
//! A block is as many terms of the sum as fit in [`WORDS`]. With 16-bit numbers a word holds a term
//! of the block's first half, and the one at the same place in its second half.

use fearless_simd::prelude::*;

use super::arithmetic::{Arithmetic, LARGEST_INTEGER, WORDS};
use crate::cpu::{
    Matrix,
    pack::{Aligned, LINE, pack},
};

/// The distance between packed rows of a left operand. A row's scale follows its [`WORDS`].
pub const ROW_WORDS: usize = WORDS + LINE;
/// A panel is this many vectors of a right operand's columns.
pub const PANEL_VECTORS: usize = 2;

/// The words that a block of `terms` takes.
#[inline(always)]
pub fn words<A: Arithmetic>(terms: usize) -> usize {
    if A::TERMS == 1 { terms } else { terms.div_ceil(2).next_multiple_of(LINE) }
}

/// Writes each row of `left` to [`ROW_WORDS`] of `out`.
#[inline(always)]
pub fn pack_rows<S: Simd, A: Arithmetic>(
    simd: S,
    out: &mut [f32],
    left: Matrix,
    scratch: &mut Aligned,
) {
    if A::TERMS == 1 {
        return pack(simd, out, ROW_WORDS, left);
    }
    let (lanes, words) = (S::f32s::LEN, words::<A>(left.columns));
    let mut left: Matrix = left;
    if left.column_stride != 1 || left.columns != 2 * words {
        let stride = 2 * words + LINE;
        let rows = scratch.floats(left.rows * stride);
        pack(simd, rows, stride, left);
        rows.chunks_exact_mut(stride).for_each(|row| row[left.columns..].fill(0.0));
        left = Matrix::new(rows, stride).columns(0, 2 * words);
    }
    for (row, out) in out.as_chunks_mut::<ROW_WORDS>().0[..left.rows].iter_mut().enumerate() {
        let (low, high) = left.row(row).split_at(words);
        let mut factor = S::f32s::splat(simd, 1.0);
        if A::SCALED {
            let largest = largest(simd, left.row(row).chunks_exact(lanes)).reduce_max();
            let scale = scale::<S>(S::i32s::splat(simd, largest));
            (out[WORDS], factor) = (scale[0], factor / scale);
        }
        let halves = low.chunks_exact(lanes).zip(high.chunks_exact(lanes));
        for (out, (low, high)) in out.chunks_exact_mut(lanes).zip(halves) {
            let (low, high) = (S::f32s::from_slice(simd, low), S::f32s::from_slice(simd, high));
            A::pair::<S>(low, high, factor).store_slice(out);
        }
    }
}

/// Writes up to a panel of columns to `out`: a row of their scales, and then a row for each word.
#[inline(always)]
pub fn pack_panel<S: Simd, A: Arithmetic>(
    simd: S,
    out: &mut [f32],
    right: Matrix,
    scratch: &mut Aligned,
) {
    let (lanes, width) = (S::f32s::LEN, PANEL_VECTORS * S::f32s::LEN);
    let (words, (scales, out)) = (words::<A>(right.rows), out.split_at_mut(width));
    let rows = if A::TERMS == 1 { &mut *out } else { scratch.floats(2 * words * width) };
    // What an earlier product left there could be slow to multiply.
    let written = if right.columns < width { 0 } else { right.rows * width };
    rows[written..A::TERMS * words * width].fill(0.0);
    pack(simd, rows, width, right);
    if A::TERMS == 1 {
        return;
    }
    let rows = &*scratch.floats(2 * words * width);
    for first in (0..width).step_by(lanes) {
        let column = rows.chunks_exact(width).map(|row| &row[first..][..lanes]);
        let mut factor = S::f32s::splat(simd, 1.0);
        if A::SCALED {
            let scale = scale::<S>(largest(simd, column));
            scale.store_slice(&mut scales[first..][..lanes]);
            factor /= scale;
        }
        let halves = rows.chunks_exact(width).zip(rows[words * width..].chunks_exact(width));
        for (out, (low, high)) in out.chunks_exact_mut(width).zip(halves) {
            let low = S::f32s::from_slice(simd, &low[first..][..lanes]);
            let high = S::f32s::from_slice(simd, &high[first..][..lanes]);
            A::pair::<S>(low, high, factor).store_slice(&mut out[first..][..lanes]);
        }
    }
}

/// The bits of each lane's largest magnitude. As bits, a NaN is the largest of all, so it reaches
/// the scale and from there the product.
#[inline(always)]
fn largest<'a, S: Simd>(simd: S, vectors: impl Iterator<Item = &'a [f32]>) -> S::i32s {
    let mut largest = S::i32s::splat(simd, 0);
    for values in vectors {
        largest = largest.max(S::f32s::from_slice(simd, values).bitcast::<S::i32s>() & i32::MAX);
    }
    largest
}

/// What the integer 1 stands for, among values up to `largest`.
#[inline(always)]
fn scale<S: Simd>(largest: S::i32s) -> S::f32s {
    /// With this floor, the product of two scales is never a slow subnormal number.
    const SMALLEST: f32 = 1e-15;
    largest.max(SMALLEST.to_bits() as i32).bitcast::<S::f32s>() / LARGEST_INTEGER as f32
}
