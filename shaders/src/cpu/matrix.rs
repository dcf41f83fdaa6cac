//! Strided views, and their products on the `gemm` crate.

use std::{mem::MaybeUninit, ops::Range};

use rayon::prelude::*;

/// A view whose every element is inside `values`.
#[derive(Clone, Copy)]
pub struct Matrix<'a> {
    pub(super) values: &'a [f32],
    pub(super) rows: usize,
    pub(super) columns: usize,
    pub(super) row_stride: usize,
    pub(super) column_stride: usize,
}

impl<'a> Matrix<'a> {
    /// Row-major `values`.
    #[inline(always)]
    pub fn new(values: &'a [f32], columns: usize) -> Self {
        let rows = values.len() / columns;
        Self { values, rows, columns, row_stride: columns, column_stride: 1 }
    }

    #[inline(always)]
    pub fn transposed(self) -> Self {
        let Self { values, rows, columns, row_stride, column_stride } = self;
        Self {
            values,
            rows: columns,
            columns: rows,
            row_stride: column_stride,
            column_stride: row_stride,
        }
    }

    #[inline(always)]
    pub fn rows(self, first: usize, count: usize) -> Self {
        assert!(first + count <= self.rows);
        Self { values: &self.values[first * self.row_stride..], rows: count, ..self }
    }

    #[inline(always)]
    pub fn columns(self, first: usize, count: usize) -> Self {
        self.transposed().rows(first, count).transposed()
    }

    #[inline(always)]
    pub fn row_range(self, range: &Range<usize>) -> Self {
        self.rows(range.start, range.len())
    }

    /// One row of a row-major view.
    #[inline(always)]
    pub fn row(self, row: usize) -> &'a [f32] {
        debug_assert_eq!(self.column_stride, 1);
        &self.values[row * self.row_stride..][..self.columns]
    }

    /// Panics unless `room` values, with rows `stride` apart, can hold `self` × `right`.
    #[inline(always)]
    pub(super) fn check_product(self, right: Self, room: usize, stride: usize) {
        assert!(self.columns == right.rows && right.columns <= stride);
        assert!(self.rows == 0 || (self.rows - 1) * stride + right.columns <= room);
    }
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
    out.par_chunks_mut(block * stride).enumerate().for_each(|(index, out)| {
        let left = left.rows(index * block, out.len() / stride);
        left.check_product(right, out.len(), stride);
        // SAFETY: `out` holds the product.
        unsafe { multiply(out.as_mut_ptr(), stride, left, right, true) };
    });
}

/// # Safety
///
/// `out` must have passed [`Matrix::check_product`], and be initialised if it is added to.
unsafe fn multiply(out: *mut f32, stride: usize, left: Matrix, right: Matrix, add: bool) {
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
