use burn::tensor::Tensor;

use super::Ancestry;
use crate::{
    buffer::Buffer,
    gpu::{Gpu, Groups, Params, THREADS, shader},
};

pub fn attend(
    projected: &Tensor<2>,
    cache: &Buffer,
    ancestry: &Ancestry,
    heads: usize,
    scale: f32,
) -> Tensor<2> {
    let (gpu, rows, width) = (Gpu::of(projected), projected.dims()[0], projected.dims()[1] / 3);
    let out = gpu.empty(rows * width);
    let sizes = [heads, width / heads / 4, ancestry.length, ancestry.first_slot];
    gpu.launch(
        shader!("attend.wgsl"),
        Groups::moving(rows * heads, 4 * (ancestry.length + THREADS) * width / heads),
        &[&gpu.floats(projected), &cache.handle(), &gpu.ids(&ancestry.slots), &out],
        Params::default().sizes(sizes).floats([scale]),
    );
    gpu.tensor(out, [rows, width])
}
