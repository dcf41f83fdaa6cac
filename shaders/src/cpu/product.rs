//! Large matrix products: which kernel takes each, and how threads share it.

use std::{mem::MaybeUninit, sync::Arc};

use rayon::prelude::*;

use super::{
    KeptOperands, Matrix,
    blocks::{block_rows, build_unzeroed, row_pieces, zeroed},
    few_rows,
    math::{add_scaled, padded},
    pack::pack,
    packed::{BLOCK_ROWS, Packed, Place, multiply_by_strips},
    sparse, with_simd,
};
use crate::Precision;

/// Up to this many values of a right operand stay in the cache once they are packed.
const CACHED_VALUES: usize = 1 << 18;

/// The right operand of a product.
pub struct Right<'a> {
    pub matrix: Matrix<'a>,
    pub precision: Precision,
    /// If it is a weight, where its packed form is kept, and under which offset.
    pub kept: Option<(&'a KeptOperands, usize)>,
}

impl<'a> Matrix<'a> {
    /// Makes this the right operand of a product at `precision`.
    pub fn at(self, precision: Precision) -> Right<'a> {
        Right { matrix: self, precision, kept: None }
    }
}

impl Right<'_> {
    /// Packs this operand whole, unless it is better to pack `left` and take this by strips.
    fn packed_for(&self, left: Matrix) -> Option<Arc<Packed>> {
        let Self { matrix, precision, kept } = *self;
        let kept = kept.filter(|_| !few_rows::is_streamed(self));
        let is_large = matrix.columns > left.rows && matrix.rows * matrix.columns > CACHED_VALUES;
        kept.and_then(|(kept, offset)| kept.get(offset, matrix, precision))
            .or_else(|| (!is_large).then(|| Packed::new(matrix, precision).into()))
    }
}

/// Makes `left` × `right`, and lets `finish` change each block of rows while it is still in the
/// cache. It gets the index of the block's first row. Rows are `stride` apart, with zeros between.
pub fn build_product(
    left: Matrix,
    right: &Right,
    stride: usize,
    finish: impl Fn(usize, &mut [f32]) + Sync,
) -> Vec<f32> {
    build(left, right, stride, &finish)
}

/// This is compiled once, whatever `finish` is.
fn build(
    left: Matrix,
    right: &Right,
    stride: usize,
    finish: &(dyn Fn(usize, &mut [f32]) + Sync),
) -> Vec<f32> {
    let (rows, columns) = (left.rows, right.matrix.columns);
    left.check_product(right.matrix, rows * stride, stride);
    let by_rows = |block: usize, write: &(dyn Fn(&mut [MaybeUninit<f32>], Matrix) + Sync)| {
        let fill = |index: usize, [out]: [&mut [MaybeUninit<f32>]; 1]| {
            write(out, left.rows(index * block, out.len() / stride));
            // SAFETY: each `write` below fills all that it is given.
            finish(index * block, unsafe { out.assume_init_mut() });
        };
        // SAFETY: the same.
        let [values] = unsafe { build_unzeroed(&row_pieces(rows, block, stride), fill) };
        values
    };
    if few_rows::suits(left, right) {
        let mut values = few_rows::product(left, right.matrix, stride);
        finish(0, &mut values);
        values
    } else if sparse::suits(left, right.matrix) {
        by_rows(sparse::block_rows(rows), &|out, left| {
            sparse::add_product(zeroed(out), stride, left, right.matrix);
        })
    } else if let Some(packed) = right.packed_for(left) {
        // SAFETY: the place lies in `out`, which is this task's.
        by_rows(block_rows(rows, BLOCK_ROWS), &|out, left| unsafe {
            packed.multiply(to_overwrite(out, stride, columns), left);
        })
    } else {
        let mut values = Vec::with_capacity(rows * stride);
        let out = to_overwrite(&mut values.spare_capacity_mut()[..rows * stride], stride, columns);
        // SAFETY: `out` lies in `values`, and with the zeros between its rows covers all of it.
        unsafe {
            multiply_by_strips(out, left, right.matrix, right.precision);
            values.set_len(rows * stride);
        }
        let block = block_rows(rows, BLOCK_ROWS);
        let blocks = values.par_chunks_mut(block * stride).enumerate();
        blocks.for_each(|(index, values)| finish(index * block, values));
        values
    }
}

/// Zeroes the end of each row of `out`, and returns the place of the `columns` before it.
fn to_overwrite(out: &mut [MaybeUninit<f32>], stride: usize, columns: usize) -> Place {
    out.chunks_exact_mut(stride).for_each(|row| row[columns..].fill(MaybeUninit::new(0.0)));
    Place { rows: out.len() / stride, first: out.as_mut_ptr().cast(), stride, columns, add: false }
}

/// Adds `left` × `right` to row-major `out`.
pub fn add_product(out: &mut [f32], left: Matrix, right: &Right) {
    let stride = right.matrix.columns;
    assert!(left.columns == right.matrix.rows && out.len() == left.rows * stride);
    let place = |out: &mut [f32]| {
        let rows = out.len() / stride;
        Place { first: out.as_mut_ptr(), stride, rows, columns: stride, add: true }
    };
    let by_rows = |out: &mut [f32], block: usize, add: &(dyn Fn(&mut [f32], Matrix) + Sync)| {
        let blocks = out.par_chunks_mut(block * stride).enumerate();
        blocks.for_each(|(index, out)| add(out, left.rows(index * block, out.len() / stride)));
    };
    if sparse::suits(right.matrix.transposed(), left.transposed()) {
        // Only a left operand's zeros are skipped, so this takes the product of the transposes.
        let turned = left.transposed().at(right.precision);
        let turned = build(right.matrix.transposed(), &turned, left.rows, &|_, _| ());
        add(out, Matrix::new(&turned, left.rows).transposed());
    } else if sparse::suits(left, right.matrix) {
        by_rows(out, sparse::block_rows(left.rows), &|out, left| {
            sparse::add_product(out, stride, left, right.matrix);
        });
    } else if let Some(packed) = right.packed_for(left) {
        // SAFETY: the place is `out`, which is this task's.
        by_rows(out, block_rows(left.rows, BLOCK_ROWS), &|out, left| unsafe {
            packed.multiply(place(out), left);
        });
    } else {
        // SAFETY: the place is `out`.
        unsafe { multiply_by_strips(place(out), left, right.matrix, right.precision) };
    }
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
