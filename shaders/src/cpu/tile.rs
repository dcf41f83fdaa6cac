//! Products of the sentence-sized matrices in attention, where a call to `gemm` would cost more
//! than its arithmetic.

use fearless_simd::{f32x4, prelude::*};

use super::Matrix;

/// Writes `scale` × `left` × `right` to `out`, whose rows are `stride` apart. `right` is row-major,
/// with a multiple of 4 columns.
#[inline(always)]
pub fn product<S: Simd>(
    simd: S,
    out: &mut [f32],
    stride: usize,
    left: Matrix,
    right: Matrix,
    scale: f32,
) {
    left.check_product(right, out.len(), stride);
    assert!(right.column_stride == 1 && right.columns.is_multiple_of(4));
    let mut column = 0;
    while column < right.columns {
        let (out, right) = (&mut out[column..], right.columns(column, right.columns - column));
        column += if right.columns >= 2 * S::f32s::LEN {
            strip::<S, S::f32s, 2>(simd, out, stride, left, right, scale)
        } else if right.columns >= S::f32s::LEN {
            strip::<S, S::f32s, 1>(simd, out, stride, left, right, scale)
        } else {
            strip::<S, f32x4<S>, 1>(simd, out, stride, left, right, scale)
        };
    }
}

/// The first `VECTORS` vectors of columns of the product. Returns how many columns that is.
#[inline(always)]
fn strip<S: Simd, V: SimdFloat<S, Element = f32>, const VECTORS: usize>(
    simd: S,
    out: &mut [f32],
    stride: usize,
    left: Matrix,
    right: Matrix,
    scale: f32,
) -> usize {
    const ROWS: usize = 4;
    assert!(VECTORS * V::LEN <= right.columns);
    for first in (0..left.rows).step_by(ROWS) {
        // Past the last row the tile repeats it, which keeps one loop for every height.
        let mut rows = [0; ROWS];
        for (offset, row) in rows.iter_mut().enumerate() {
            *row = (first + offset).min(left.rows - 1);
        }
        let mut sums = [[V::splat(simd, 0.0); VECTORS]; ROWS];
        for inner in 0..left.columns {
            for (sums, row) in sums.iter_mut().zip(rows) {
                let at = row * left.row_stride + inner * left.column_stride;
                // SAFETY: `row` and `inner` are inside `left`.
                let factor = V::splat(simd, unsafe { *left.values.get_unchecked(at) });
                for (vector, sum) in sums.iter_mut().enumerate() {
                    let at = inner * right.row_stride + vector * V::LEN;
                    // SAFETY: `inner` is a row of `right`, and the columns were checked above.
                    let values = unsafe { right.values.get_unchecked(at..at + V::LEN) };
                    *sum = factor.mul_add(V::from_slice(simd, values), *sum);
                }
            }
        }
        for (sums, row) in sums.into_iter().zip(rows) {
            let out = &mut out[row * stride..][..VECTORS * V::LEN];
            for (vector, sum) in sums.into_iter().enumerate() {
                (sum * scale).store_slice(&mut out[vector * V::LEN..][..V::LEN]);
            }
        }
    }
    VECTORS * V::LEN
}

/// Writes the transpose of row-major `matrix` to `out`, whose rows are `stride` apart.
#[inline(always)]
pub fn transpose<S: Simd>(simd: S, out: &mut [f32], stride: usize, matrix: Matrix) {
    assert!(matrix.columns.is_multiple_of(4) && matrix.rows.next_multiple_of(4) <= stride);
    for first in (0..matrix.rows).step_by(4) {
        // The last row is repeated to fill a block of four; callers ignore those columns.
        let row = |offset: usize| matrix.row((first + offset).min(matrix.rows - 1));
        let rows = [row(0), row(1), row(2), row(3)];
        for column in (0..matrix.columns).step_by(4) {
            let mut block = [f32x4::splat(simd, 0.0); 4];
            for (vector, row) in block.iter_mut().zip(rows) {
                *vector = f32x4::from_slice(simd, &row[column..column + 4]);
            }
            let ((a, b), (c, d)) = (block[0].interleave(block[2]), block[1].interleave(block[3]));
            let ((a, c), (b, d)) = (a.interleave(c), b.interleave(d));
            for (offset, vector) in [a, c, b, d].into_iter().enumerate() {
                vector.store_slice(&mut out[(column + offset) * stride + first..][..4]);
            }
        }
    }
}
