//! Products whose left operand is mostly zeros, as what comes out of a ReLU is: half of it at first,
//! and up to five sixths as a model learns. A row's work is only that of its other values.
//! That is as fast as 16-bit numbers or faster, so these products are always in f32.

use fearless_simd::prelude::*;

use super::{
    Matrix,
    math::lanes,
    pack::{Aligned, pack},
    with_simd,
};

/// Steps of the sum in a panel of the right operand, which waits in the first-level cache.
const DEPTH: usize = u64::BITS as usize;
/// A panel's width in vectors. With fewer sums at once, each would wait for its last multiply-add.
const VECTORS: usize = 8;

/// Whether [`add_product`] takes these operands.
pub fn suits(left: Matrix, right: Matrix) -> bool {
    left.sparse && right.columns.is_multiple_of(VECTORS * lanes())
}

/// The rows of one task. Each task copies the right operand, so there are few.
pub fn block_rows(rows: usize) -> usize {
    super::block_rows(rows, rows.div_ceil(rayon::current_num_threads()).clamp(96, 600))
}

/// Adds `left` × `right` to `out`, whose rows are `stride` apart.
pub fn add_product(out: &mut [f32], stride: usize, left: Matrix, right: Matrix) {
    let (mut band, mut panel) = (Aligned::default(), Aligned::default());
    for first in (0..left.columns).step_by(DEPTH) {
        let depth = DEPTH.min(left.columns - first);
        let (left, right) = (left.columns(first, depth), right.rows(first, depth));
        with_simd!(simd => add_steps(simd, out, stride, left, right, [&mut band, &mut panel]));
    }
}

#[inline(always)]
fn add_steps<S: Simd>(
    simd: S,
    out: &mut [f32],
    stride: usize,
    left: Matrix,
    right: Matrix,
    [band, panel]: [&mut Aligned; 2],
) {
    let (lanes, width) = (S::f32s::LEN, VECTORS * S::f32s::LEN);
    let left = if left.column_stride == 1 {
        left
    } else {
        let band = band.floats(left.rows * DEPTH);
        pack(simd, band, DEPTH, left);
        Matrix::new(band, DEPTH).columns(0, left.columns)
    };
    let panel = &mut panel.floats(DEPTH * width)[..DEPTH * width];
    for column in (0..right.columns).step_by(width) {
        pack(simd, panel, width, right.columns(column, width));
        for row in 0..left.rows {
            let (factors, out) = (left.row(row), &mut out[row * stride + column..][..width]);
            let mut sums = [S::f32s::splat(simd, 0.0); VECTORS];
            let mut steps = nonzero(simd, factors);
            while steps != 0 {
                let step = steps.trailing_zeros() as usize;
                steps &= steps - 1;
                let factor = S::f32s::splat(simd, factors[step]);
                for (sum, values) in
                    sums.iter_mut().zip(panel[step * width..][..width].chunks_exact(lanes))
                {
                    *sum = factor.mul_add(S::f32s::from_slice(simd, values), *sum);
                }
            }
            for (sum, out) in sums.iter().zip(out.chunks_exact_mut(lanes)) {
                (*sum + S::f32s::from_slice(simd, out)).store_slice(out);
            }
        }
    }
}

/// A bit for each of up to [`DEPTH`] values, set unless it is zero.
#[inline(always)]
fn nonzero<S: Simd>(simd: S, values: &[f32]) -> u64 {
    let Some(values) = values.first_chunk::<DEPTH>() else {
        return values.iter().rev().fold(0, |bits, &value| bits << 1 | u64::from(value != 0.0));
    };
    let mut zeros = 0;
    for (index, values) in values.chunks_exact(S::f32s::LEN).enumerate() {
        zeros |=
            S::f32s::from_slice(simd, values).simd_eq(0.0).to_bitmask() << (index * S::f32s::LEN);
    }
    !zeros
}
