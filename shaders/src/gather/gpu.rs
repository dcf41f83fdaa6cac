use burn::tensor::Tensor;

use super::{Columns, Lists};
use crate::gpu::{Gpu, Groups, THREADS, shader, shader_struct};

shader_struct! {
    /// The first matrix has `first_rows`, and both are `stride` wide. Columns are counted in quads.
    struct Params { rows: u32, first_rows: u32, stride: u32, source: u32, to: u32, count: u32, width: u32 }
}

pub fn add_rows(matrices: &[&Tensor<2>], lists: &Lists, columns: Columns) -> Tensor<2> {
    let (gpu, [first_rows, stride]) = (Gpu::of(matrices[0]), matrices[0].dims());
    let (Columns { from, to, count, width }, rows) = (columns, lists.rows);
    let second = matrices.get(1).map_or_else(|| gpu.unused(), |it| gpu.floats(it));
    let out = gpu.empty(rows * width);
    let groups = (rows * width / 4).div_ceil(THREADS);
    let floats = 4 * THREADS * (1 + lists.table.dims()[0] / rows);
    let [stride, source, to, count, width] =
        [stride, from, to, count, width].map(|it| it as u32 / 4);
    gpu.launch(
        shader!("add_rows.wgsl"),
        Groups::moving(groups, floats),
        &[&gpu.floats(matrices[0]), &second, &gpu.ids(&lists.table), &out],
        Params {
            rows: rows as u32,
            first_rows: first_rows as u32,
            stride,
            source,
            to,
            count,
            width,
        },
    );
    gpu.tensor(out, [rows, columns.width])
}
