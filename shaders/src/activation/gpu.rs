use burn::tensor::Tensor;

use super::Smooth;
use crate::gpu::{Gpu, Groups, THREADS, shader, shader_struct};

shader_struct! {
    /// `quads` are those of a row of the activation.
    struct Params { rows: u32, quads: u32, kind: u32, backward: u32 }
}

pub fn apply(x: &Tensor<2>, kind: Smooth, upstream: Option<&Tensor<2>>) -> Tensor<2> {
    let (gpu, [rows, inputs], backward) = (Gpu::of(x), x.dims(), upstream.is_some());
    let width = inputs / kind.inputs();
    let columns = if backward { inputs } else { width };
    let upstream = upstream.map_or_else(|| gpu.unused(), |it| gpu.floats(it));
    let out = gpu.empty(rows * columns);
    let [rows_count, quads] = [rows, width / 4].map(|it| it as u32);
    gpu.launch(
        shader!("activate.wgsl"),
        Groups::moving((rows * width / 4).div_ceil(THREADS), 5 * 4 * THREADS),
        &[&gpu.floats(x), &upstream, &out],
        Params { rows: rows_count, quads, kind: kind as u32, backward: backward.into() },
    );
    gpu.tensor(out, [rows, columns])
}
