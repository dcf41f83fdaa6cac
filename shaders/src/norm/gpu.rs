use burn::tensor::Tensor;

use super::Norm;
use crate::{
    Quantity,
    gpu::{Gpu, Groups, Shader, shader, shader_struct},
};

shader_struct! {
    /// `gain` and `bias` are offsets into the weights, in quads.
    struct Params { rows: u32, quads: u32, gain: u32, bias: u32, has_bias: u32, epsilon: f32, has_addend: u32 }
}

/// The threads along each row.
const LANES: usize = 16;
/// The rows that a workgroup takes. Going backward it has more threads, to share the long sums down columns.
const FORWARD_ROWS: usize = 4;
const BACKWARD_ROWS: usize = 16;
/// The quads of columns that a workgroup sums: `COLUMN_QUADS` of `backward.wgsl`.
const COLUMN_QUADS: usize = 2;

fn params([rows, width]: [usize; 2], norm: &Norm) -> Params {
    let sizes =
        [rows, width / 4, norm.gain.offset / 4, norm.bias.as_ref().map_or(0, |it| it.offset / 4)];
    let [rows, quads, gain, bias] = sizes.map(|size| size as u32);
    let (has_bias, epsilon) = (norm.bias.is_some().into(), norm.epsilon);
    Params { rows, quads, gain, bias, has_bias, epsilon, has_addend: 0 }
}

fn taking(rows: usize, shader: Shader) -> Shader {
    shader.constant("ROWS", rows).threads(rows * LANES)
}

pub fn forward(x: &Tensor<2>, norm: &Norm) -> (Tensor<2>, Tensor<2>) {
    let (gpu, [rows, width]) = (Gpu::of(x), x.dims());
    let (out, moments) = (gpu.empty(rows * width), gpu.empty(rows * 4));
    gpu.launch(
        taking(FORWARD_ROWS, shader!("shared.wgsl", "forward.wgsl")),
        Groups::moving(rows.div_ceil(FORWARD_ROWS), 6 * FORWARD_ROWS * width),
        &[&gpu.floats(x), &norm.gain.buffer(Quantity::Value).handle(), &moments, &out],
        params(x.dims(), norm),
    );
    (gpu.tensor(out, [rows, width]), gpu.tensor(moments, [rows, 4]))
}

pub fn backward(
    x: &Tensor<2>,
    norm: &Norm,
    moments: &Tensor<2>,
    upstream: &Tensor<2>,
    addend: Option<Tensor<2>>,
) -> Tensor<2> {
    let (gpu, [rows, width]) = (Gpu::of(x), x.dims());
    let [weights, gradient] =
        [Quantity::Value, Quantity::Gradient].map(|p| norm.gain.buffer(p).handle());
    let out = gpu.empty(rows * width);
    let params = Params { has_addend: addend.is_some().into(), ..params(x.dims(), norm) };
    let addend = addend.map_or_else(|| gpu.unused(), |addend| gpu.floats(&addend));
    let [x, moments, upstream] = [x, moments, upstream].map(|it| gpu.floats(it));
    // The columns' groups read less than the rows' do in all, so their work is spread over these.
    let groups = (width / 4).div_ceil(COLUMN_QUADS) + rows.div_ceil(BACKWARD_ROWS);
    gpu.launch(
        taking(BACKWARD_ROWS, shader!("shared.wgsl", "backward.wgsl")),
        Groups::moving(groups, 12 * BACKWARD_ROWS * width),
        &[&x, &weights, &moments, &out, &upstream, &gradient, &addend],
        params,
    );
    gpu.tensor(out, [rows, width])
}
