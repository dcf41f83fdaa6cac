//! A matrix as a product reads it.

use crate::{Weight, gpu::shader_struct};

/// Which of the shader's bindings an operand is in.
#[derive(Clone, Copy)]
pub enum Source {
    Weights = 0,
    Incoming = 1,
    Kept = 2,
}

shader_struct! {
    /// The offset and the width count quads. `form` is twice the [`Source`], plus 1 for a transpose.
    pub struct OperandParams { offset: u32, rows: u32, quads: u32, form: u32 }
}

/// A row-major matrix in a buffer, read as it is or transposed. Its rows are padded to a multiple
/// of 4, with zeros wherever a product sums along them.
#[derive(Clone, Copy)]
pub struct Operand {
    source: Source,
    offset: usize,
    rows: usize,
    columns: usize,
    /// The quads from one row to the next.
    stride: usize,
    transposed: bool,
}

impl Operand {
    pub fn new(source: Source, [rows, columns]: [usize; 2]) -> Self {
        Self { source, offset: 0, rows, columns, stride: columns.div_ceil(4), transposed: false }
    }

    pub fn weight(weight: &Weight) -> Self {
        let whole = Self::new(Source::Weights, [weight.shape[0], weight.shape[1]]);
        Self { offset: weight.offset / 4, ..whole }
    }

    /// A matrix of the same shape, which starts `rows` further on in the buffer.
    pub fn after(self, rows: usize) -> Self {
        Self { offset: self.offset + rows * self.stride, ..self }
    }

    /// Some of its columns, from a multiple of 4 on. A product may then read as far past the end of
    /// the matrix as `first` is into a row.
    pub fn columns(self, first: usize, columns: usize) -> Self {
        Self { offset: self.offset + first / 4, columns, ..self }
    }

    pub fn transposed(self) -> Self {
        Self { transposed: !self.transposed, ..self }
    }

    pub fn shape(&self) -> [usize; 2] {
        if self.transposed { [self.columns, self.rows] } else { [self.rows, self.columns] }
    }

    pub fn params(&self) -> OperandParams {
        let sizes = [self.offset, self.rows, self.stride];
        let [offset, rows, quads] = sizes.map(|size| size as u32);
        let form = 2 * self.source as u32 + u32::from(self.transposed);
        OperandParams { offset, rows, quads, form }
    }
}
