//! Products of the sentence-sized matrices in attention, where packing the operands would cost
//! more than the arithmetic.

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
            strip::<S, S::f32s, 4, 2>(simd, out, stride, left, right, scale)
        } else if right.columns >= S::f32s::LEN {
            strip::<S, S::f32s, 8, 1>(simd, out, stride, left, right, scale)
        } else {
            strip::<S, f32x4<S>, 8, 1>(simd, out, stride, left, right, scale)
        };
    }
}

/// The first `VECTORS` vectors of columns of the product. Returns how many columns that is.
#[inline(always)]
fn strip<S: Simd, V: SimdFloat<S, Element = f32>, const ROWS: usize, const VECTORS: usize>(
    simd: S,
    out: &mut [f32],
    stride: usize,
    left: Matrix,
    right: Matrix,
    scale: f32,
) -> usize {
    for first in (0..left.rows).step_by(ROWS) {
        let count = ROWS.min(left.rows - first);
        let mut sums = [[V::splat(simd, 0.0); VECTORS]; ROWS];
        accumulate(simd, &mut sums, left.rows(first, count), right);
        for (offset, sums) in sums.into_iter().enumerate() {
            let out = &mut out[(first + offset.min(count - 1)) * stride..][..VECTORS * V::LEN];
            for (vector, sum) in sums.into_iter().enumerate() {
                (sum * scale).store_slice(&mut out[vector * V::LEN..][..V::LEN]);
            }
        }
    }
    VECTORS * V::LEN
}

/// Adds the top left corner of `left` × row-major `right` to `sums`. Past the last row of `left`
/// the tile repeats it, which keeps one loop for every height.
#[inline(always)]
fn accumulate<S: Simd, V: SimdFloat<S, Element = f32>, const ROWS: usize, const VECTORS: usize>(
    simd: S,
    sums: &mut [[V; VECTORS]; ROWS],
    left: Matrix,
    right: Matrix,
) {
    assert!(left.rows > 0 && left.columns <= right.rows);
    assert!(right.column_stride == 1 && VECTORS * V::LEN <= right.columns);
    let mut starts = [0; ROWS];
    for (row, start) in starts.iter_mut().enumerate() {
        *start = row.min(left.rows - 1) * left.row_stride;
    }
    for step in 0..left.columns {
        let mut values = [V::splat(simd, 0.0); VECTORS];
        for (vector, values) in values.iter_mut().enumerate() {
            // SAFETY: `step` is a row of `right`, and the columns were checked above.
            *values = unsafe { right.vector(simd, step, vector * V::LEN) };
        }
        for (sums, start) in sums.iter_mut().zip(&starts) {
            // SAFETY: that row and `step` are inside `left`.
            let factor = unsafe { *left.values.get_unchecked(start + step * left.column_stride) };
            for (sum, values) in sums.iter_mut().zip(&values) {
                *sum = V::splat(simd, factor).mul_add(*values, *sum);
            }
        }
    }
}
