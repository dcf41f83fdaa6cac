use burn::tensor::Tensor;

use super::{Ancestry, PromptRows};
use crate::{
    buffer::Buffer,
    gpu::{Gpu, Groups, THREADS, shader, shader_struct},
};

shader_struct! {
    struct Params { heads: u32, head_quads: u32, length: u32, longest_prompt: u32, first_slot: u32, scale: f32 }
}

pub fn attend(
    projected: &Tensor<2>,
    cache: &Buffer,
    ancestry: &Ancestry,
    prompts: Option<(&Tensor<2>, &PromptRows)>,
    heads: usize,
    scale: f32,
) -> Tensor<2> {
    let (gpu, rows, width) = (Gpu::of(projected), projected.dims()[0], projected.dims()[1] / 3);
    let out = gpu.empty(rows * width);
    let (prompts, prompt_rows, longest) = match prompts {
        Some((values, it)) => (gpu.floats(values), gpu.ids(&it.rows), it.longest),
        None => (gpu.unused(), gpu.unused(), 0),
    };
    let params = Params {
        heads: heads as u32,
        head_quads: (width / heads / 4) as u32,
        length: ancestry.length as u32,
        longest_prompt: longest as u32,
        first_slot: ancestry.first_slot as u32,
        scale,
    };
    gpu.launch(
        shader!("attend.wgsl"),
        Groups::moving(rows * heads, 4 * (ancestry.length + longest + THREADS) * width / heads),
        &[
            &gpu.floats(projected),
            &cache.handle(),
            &gpu.ids(&ancestry.slots),
            &prompts,
            &prompt_rows,
            &out,
        ],
        params,
    );
    gpu.tensor(out, [rows, width])
}
