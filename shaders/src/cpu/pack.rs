//! Copies parts of matrices into the order in which a product reads them.

use std::slice;

use fearless_simd::{f32x4, prelude::*};

use super::Matrix;

/// Floats in a cache line, and in the widest vector.
pub const LINE: usize = 16;

/// Scratch space that starts on a cache line, so that no vector of it lies across two.
#[derive(Default)]
pub struct Aligned(Vec<f32>);

impl Aligned {
    /// Returns `count` floats of scratch space, whose contents are unspecified.
    pub fn floats(&mut self, count: usize) -> &mut [f32] {
        if self.0.len() < count + LINE {
            self.0.resize(count + LINE, 0.0);
        }
        let skipped = self.skipped();
        &mut self.0[skipped..][..count]
    }

    /// What [`Self::floats`] last gave out, and a little more.
    pub fn as_slice(&self) -> &[f32] {
        &self.0[self.skipped()..]
    }

    fn skipped(&self) -> usize {
        self.0.as_ptr().addr().wrapping_neg() / size_of::<f32>() % LINE
    }
}

/// Writes `matrix` to `out` in rows that are `stride` apart, a whole number of vectors. What then
/// stands between the rows is of no use.
#[inline(always)]
pub fn pack<S: Simd>(simd: S, out: &mut [f32], stride: usize, matrix: Matrix) {
    if matrix.column_stride == 1 {
        for (row, out) in out.chunks_exact_mut(stride).take(matrix.rows).enumerate() {
            match matrix.columns == stride {
                // Where `stride` is a constant this is a few moves, and not a call.
                true => out.copy_from_slice(&matrix.row(row)[..stride]),
                false => out[..matrix.columns].copy_from_slice(matrix.row(row)),
            }
        }
    } else {
        let (source, wide) = (matrix.transposed(), matrix.rows - matrix.rows % S::f32s::LEN);
        transpose::<S, S::f32s>(simd, out, stride, source.columns(0, wide));
        let quads = matrix.rows - matrix.rows % 4;
        let rest = source.columns(wide, quads - wide);
        transpose::<S, f32x4<S>>(simd, &mut out[wide * stride..], stride, rest);
        for row in quads..matrix.rows {
            for column in 0..matrix.columns {
                out[row * stride + column] = source.row(column)[row];
            }
        }
    }
}

/// Transposes a row-major matrix of whole vectors, a square at a time.
#[inline(always)]
fn transpose<S: Simd, V: SimdFloat<S, Element = f32>>(
    simd: S,
    out: &mut [f32],
    stride: usize,
    matrix: Matrix,
) {
    assert!(matrix.column_stride == 1 && matrix.columns.is_multiple_of(V::LEN));
    assert!(matrix.rows.next_multiple_of(V::LEN) <= stride && matrix.columns * stride <= out.len());
    for first in (0..matrix.rows).step_by(V::LEN) {
        for column in (0..matrix.columns).step_by(V::LEN) {
            let mut square = [V::splat(simd, 0.0); LINE];
            for (offset, vector) in square[..V::LEN].iter_mut().enumerate() {
                // The last row is repeated to fill the square.
                let row = (first + offset).min(matrix.rows - 1);
                // SAFETY: that row and these columns are inside `matrix`.
                *vector = unsafe { matrix.vector(simd, row, column) };
            }
            // Each shuffle moves one bit of a value's row number into its lane number.
            square = shuffle(shuffle(square));
            if V::LEN >= 8 {
                square = shuffle(square);
            }
            if V::LEN == 16 {
                square = shuffle(square);
            }
            for (offset, vector) in square[..V::LEN].iter().enumerate() {
                let at = (column + offset) * stride + first;
                // SAFETY: the room in `out` was checked above.
                vector.store_slice(unsafe {
                    slice::from_raw_parts_mut(out.as_mut_ptr().add(at), V::LEN)
                });
            }
        }
    }
}

/// Interleaves the first half of a square's rows with the second.
#[inline(always)]
fn shuffle<S: Simd, V: SimdFloat<S, Element = f32>>(square: [V; LINE]) -> [V; LINE] {
    let mut next = square;
    for row in 0..V::LEN / 2 {
        (next[2 * row], next[2 * row + 1]) = square[row].interleave(square[row + V::LEN / 2]);
    }
    next
}
