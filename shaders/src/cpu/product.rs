//! Large matrix products: on the `gemm` crate, unless an operand is mostly zeros.

use std::mem::MaybeUninit;

use rayon::prelude::*;

use super::{
    Matrix,
    blocks::{build_unzeroed, row_pieces, zeroed},
    few_rows,
    math::{add_scaled, padded},
    pack::{Aligned, pack},
    sparse, with_simd,
};

/// Floats of a transposed operand that are turned at once, to wait in the second-level cache.
const TURNED_FLOATS: usize = 64 << 10;
/// For fewer rows `gemm` reads a transposed operand where it lies.
const FEWEST_ROWS_TO_TURN: usize = 3;

/// Makes `left` × `right`, `block` rows a task, and lets `finish` change each block while it is
/// still in the cache. Rows are `stride` apart, with zeros between them.
pub fn build_product(
    left: Matrix,
    right: Matrix,
    stride: usize,
    block: usize,
    finish: impl Fn(usize, &mut [f32]) + Sync,
) -> Vec<f32> {
    if few_rows::suits(left, right) {
        let mut values = few_rows::product(left, right, stride);
        finish(0, &mut values);
        return values;
    }
    let fill = |index: usize, [out]: [&mut [MaybeUninit<f32>]; 1]| {
        let left = left.rows(index * block, out.len() / stride);
        finish(index * block, write_product(out, stride, left, right));
    };
    // SAFETY: `write_product` writes all that it is given.
    let [values] = unsafe { build_unzeroed(&row_pieces(left.rows, block, stride), fill) };
    values
}

/// Fills `out` with `left` × `right`, in rows of `stride` that end in zeros.
pub(super) fn write_product<'a>(
    out: &'a mut [MaybeUninit<f32>],
    stride: usize,
    left: Matrix,
    right: Matrix,
) -> &'a mut [f32] {
    assert_eq!(out.len(), left.rows * stride);
    left.check_product(right, out.len(), stride);
    if sparse::suits(left, right) {
        let out = zeroed(out);
        sparse::add_product(out, stride, left, right);
        return out;
    }
    if right.columns < stride {
        out.chunks_exact_mut(stride)
            .for_each(|row| row[right.columns..].fill(MaybeUninit::new(0.0)));
    }
    // SAFETY: `out` holds the product, which is not read, and with the zeros covers all of it.
    unsafe {
        multiply(out.as_mut_ptr().cast(), stride, left, right, false);
        out.assume_init_mut()
    }
}

/// Adds `left` × `right` to row-major `out`, in parallel blocks of `block` rows.
pub fn add_product(out: &mut [f32], left: Matrix, right: Matrix, block: usize) {
    let stride = right.columns;
    if sparse::suits(right.transposed(), left.transposed()) {
        // Only a left operand's zeros are skipped, so this takes the product of the transposes.
        let block = stride.div_ceil(left.rows.div_ceil(block)).next_multiple_of(4);
        let turned =
            build_product(right.transposed(), left.transposed(), left.rows, block, |_, _| ());
        return add(out, Matrix::new(&turned, left.rows).transposed());
    }
    out.par_chunks_mut(block * stride).enumerate().for_each(|(index, out)| {
        let left = left.rows(index * block, out.len() / stride);
        left.check_product(right, out.len(), stride);
        match sparse::suits(left, right) {
            true => sparse::add_product(out, stride, left, right),
            // SAFETY: `out` holds the product.
            false => unsafe { multiply(out.as_mut_ptr(), stride, left, right, true) },
        }
    });
}

/// Adds `matrix` to row-major `out`.
fn add(out: &mut [f32], matrix: Matrix) {
    const ROWS: usize = 16;
    let (columns, stride) = (matrix.columns, padded(matrix.columns));
    let bands = out.par_chunks_mut(ROWS * columns).enumerate();
    bands.for_each_init(
        || vec![0.0; ROWS * stride],
        |band, (index, out)| {
            with_simd!(simd => {
                pack(simd, band, stride, matrix.rows(index * ROWS, out.len() / columns));
                for (out, row) in out.chunks_exact_mut(columns).zip(band.chunks_exact(stride)) {
                    add_scaled(out, row, 1.0);
                }
            });
        },
    );
}

/// # Safety
///
/// As for [`call_gemm`].
unsafe fn multiply(out: *mut f32, stride: usize, left: Matrix, right: Matrix, add: bool) {
    if right.column_stride == 1 || left.rows < FEWEST_ROWS_TO_TURN {
        // SAFETY: the caller vouches for `out`.
        return unsafe { call_gemm(out, stride, left, right, add) };
    }
    // `gemm` would transpose `right` a value at a time.
    let (mut scratch, most) =
        (Aligned::default(), (TURNED_FLOATS / right.rows).max(1).next_multiple_of(64));
    for first in (0..right.columns).step_by(most) {
        let count = most.min(right.columns - first);
        // Rows a power of two apart would compete for the same few lines of the cache.
        let turned_stride = padded(count + 1);
        let turned = scratch.floats(right.rows * turned_stride);
        with_simd!(simd => pack(simd, turned, turned_stride, right.columns(first, count)));
        let turned = Matrix::new(turned, turned_stride).columns(0, count);
        // SAFETY: these are some of the columns that the caller vouches for.
        unsafe { call_gemm(out.add(first), stride, left, turned, add) };
    }
}

/// # Safety
///
/// `out` must have passed [`Matrix::check_product`], and be initialised if it is added to.
unsafe fn call_gemm(out: *mut f32, stride: usize, left: Matrix, right: Matrix, add: bool) {
    // SAFETY: each view lies inside its slice, and the caller vouches for `out`.
    unsafe {
        gemm::gemm(
            left.rows,
            right.columns,
            left.columns,
            out,
            1,
            stride as isize,
            add,
            left.values.as_ptr(),
            left.column_stride as isize,
            left.row_stride as isize,
            right.values.as_ptr(),
            right.column_stride as isize,
            right.row_stride as isize,
            1.0,
            1.0,
            false,
            false,
            false,
            gemm::Parallelism::None,
        );
    }
}
