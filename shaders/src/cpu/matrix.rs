//! Matrices as strided views of a slice.

use std::{ops::Range, slice};

use fearless_simd::prelude::*;

/// A view whose every element is inside `values`.
#[derive(Clone, Copy)]
pub struct Matrix<'a> {
    pub(super) values: &'a [f32],
    pub(super) rows: usize,
    pub(super) columns: usize,
    pub(super) row_stride: usize,
    pub(super) column_stride: usize,
    /// Whether half or more of its values are expected to be zero.
    pub(super) sparse: bool,
}

impl<'a> Matrix<'a> {
    /// Views `values` as a row-major matrix.
    #[inline(always)]
    pub fn new(values: &'a [f32], columns: usize) -> Self {
        let rows = values.len() / columns;
        Self { values, rows, columns, row_stride: columns, column_stride: 1, sparse: false }
    }

    /// Lets a product skip the zeros.
    pub fn sparse(self, sparse: bool) -> Self {
        Self { sparse, ..self }
    }

    #[inline(always)]
    pub fn transposed(self) -> Self {
        let Self { values, rows, columns, row_stride, column_stride, sparse } = self;
        Self {
            values,
            rows: columns,
            columns: rows,
            row_stride: column_stride,
            column_stride: row_stride,
            sparse,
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

    /// # Safety
    ///
    /// The view must be row-major, and hold a whole vector from `row` and `column` on.
    #[inline(always)]
    pub(super) unsafe fn vector<S: Simd, V: SimdFloat<S, Element = f32>>(
        self,
        simd: S,
        row: usize,
        column: usize,
    ) -> V {
        // SAFETY: the caller vouches for the place.
        let values = unsafe {
            slice::from_raw_parts(self.values.as_ptr().add(row * self.row_stride + column), V::LEN)
        };
        V::from_slice(simd, values)
    }

    /// Panics unless `room` values, with rows `stride` apart, can hold `self` × `right`.
    #[inline(always)]
    pub(super) fn check_product(self, right: Self, room: usize, stride: usize) {
        assert!(self.columns == right.rows && right.columns <= stride);
        assert!(self.rows == 0 || (self.rows - 1) * stride + right.columns <= room);
    }
}
