//! Matrix products by Burn's own kernels, which reach tensor cores through SPIR-V and Metal.

use burn::{
    backend::wgpu::CubeTensor,
    cubecl::{server::Handle, zspace::metadata::Metadata},
    tensor::DType,
};
use burn_cubecl::kernel::matmul::{MatmulStrategy, matmul};

use super::{Matmul, Operand, OperandParams, part_rows};
use crate::gpu::{Groups, THREADS, shader, shader_struct};

shader_struct! {
    struct Params { operand: OperandParams, out_rows: u32, out_quads: u32 }
}

impl Matmul<'_> {
    /// Writes `left` × `right` from row `first_row` of `out` on, in f32. The parts of its sum, which
    /// `product.wgsl` describes, are one batch.
    pub(super) fn multiply_on_tensor_cores(
        &self,
        out: &Handle,
        first_row: usize,
        [left, right]: [&Operand; 2],
        part: usize,
    ) {
        let ([rows, inner], [_, columns]) = (left.shape(), right.shape());
        // Zeros make the parts equal, and every stored row a whole number of vectors.
        let (count, part) = (inner.div_ceil(part), part.next_multiple_of(8));
        let (out_part, columns) = (part_rows(rows), columns.next_multiple_of(4));
        let rows = if left.transposed { rows.next_multiple_of(4) } else { rows };

        let (left, [row, step]) = self.copy_as_f16(left, [rows, count * part]);
        let apart = if count > 1 { part * step } else { rows * part };
        let left = self.view(left, DType::F16, [count, rows, part], [apart, row, step]);
        let (right, [step, column]) = self.copy_as_f16(right, [count * part, columns]);
        let apart = if count > 1 { part * step } else { part * columns };
        let right = self.view(right, DType::F16, [count, part, columns], [apart, step, column]);
        let out = out.clone().offset_start(4 * (first_row * columns) as u64);
        let out =
            self.view(out, DType::F32, [count, rows, columns], [out_part * columns, columns, 1]);
        if let Err(error) = matmul(left, right, Some(out), MatmulStrategy::Cube, DType::F32) {
            self.gpu.context.failure.raise(&format!("a product on tensor cores failed: {error:?}"));
        }
    }

    /// Returns `operand` as f16, padded to `shape`, and its strides. It stays transposed if it is.
    fn copy_as_f16(&self, operand: &Operand, shape: [usize; 2]) -> (Handle, [usize; 2]) {
        let [rows, columns] = if operand.transposed { [shape[1], shape[0]] } else { shape };
        let out = self.gpu.empty(rows * columns / 2);
        self.gpu.launch(
            shader!("to_f16.wgsl").declaring::<OperandParams>().half(true),
            Groups::moving((rows * columns / 4).div_ceil(THREADS), 6 * THREADS),
            &[&operand.handle, &out],
            Params {
                operand: operand.params(),
                out_rows: rows as u32,
                out_quads: columns as u32 / 4,
            },
        );
        (out, if operand.transposed { [1, columns] } else { [columns, 1] })
    }

    fn view(
        &self,
        handle: Handle,
        dtype: DType,
        shape: [usize; 3],
        strides: [usize; 3],
    ) -> CubeTensor {
        let layout = Metadata::new(shape, strides);
        CubeTensor::new(self.gpu.client.clone(), handle, layout, self.gpu.device.clone(), dtype)
    }
}
