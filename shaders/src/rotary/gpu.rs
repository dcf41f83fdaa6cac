use burn::tensor::Tensor;

use super::Rotation;
use crate::gpu::{Gpu, Groups, THREADS, shader, shader_struct};

shader_struct! {
    struct Params { rows: u32, pairs: u32, heads: u32, group: u32, heads_in: u32, heads_out: u32, backward: u32 }
}

pub fn turn(x: &Tensor<2>, rotation: &Rotation, backward: bool) -> Tensor<2> {
    let (gpu, [rows, size]) = (Gpu::of(x), rotation.turns.dims());
    let [heads_in, heads_out] = [!backward, backward].map(|it| rotation.heads_out(it));
    let (shape, floats) = ([rows, heads_out * size], 2 * THREADS * (2 + rotation.group));
    let out = gpu.empty(rows * shape[1]);
    let sizes = [rows, size / 2, rotation.heads, rotation.group, heads_in, heads_out];
    let [rows, pairs, heads, group, heads_in, heads_out] = sizes.map(|it| it as u32);
    gpu.launch(
        shader!("turn.wgsl"),
        Groups::moving((shape[0] * shape[1] / 2).div_ceil(THREADS), floats),
        &[&gpu.floats(x), &gpu.floats(&rotation.turns), &out],
        Params { rows, pairs, heads, group, heads_in, heads_out, backward: backward.into() },
    );
    gpu.tensor(out, shape)
}
