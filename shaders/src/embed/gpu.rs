use burn::{cubecl::server::Handle, tensor::Tensor};

use super::Embedding;
use crate::{
    Dropout, Plane,
    gpu::{Gpu, Params, THREADS, shader},
};

/// The dropout keys, and the `Params` of both shaders.
fn arguments(embedding: &Embedding, gpu: &Gpu) -> (Handle, Params) {
    let (keys, dropout) = Dropout::launch_arguments(embedding.dropout.as_ref(), gpu);
    let ([rows, width], table) = (embedding.shape(), &embedding.table);
    let sizes = [rows, width / 4, table.shape[0], table.offset / 4];
    (keys, Params::after(dropout).sizes(sizes).floats([embedding.scale()]))
}

pub fn forward(embedding: &Embedding) -> Tensor<2> {
    let (gpu, [rows, width]) = (Gpu::of(&embedding.sinusoids), embedding.shape());
    let (keys, params) = arguments(embedding, &gpu);
    let table = embedding.table.buffer(Plane::Value).handle();
    let (tokens, positions) = (gpu.ids(&embedding.tokens), gpu.ids(&embedding.positions));
    let out = gpu.empty(rows * width);
    gpu.launch(
        shader!("params.wgsl", "forward.wgsl"),
        (rows * width / 4).div_ceil(THREADS),
        &[&table, &tokens, &keys, &out, &gpu.floats(&embedding.sinusoids), &positions],
        params,
    );
    gpu.tensor(out, [rows, width])
}

pub fn backward(embedding: &Embedding, upstream: &Tensor<2>) {
    let gpu = Gpu::of(upstream);
    let (keys, params) = arguments(embedding, &gpu);
    let table = embedding.table.buffer(Plane::Gradient).handle();
    gpu.launch(
        shader!("params.wgsl", "backward.wgsl"),
        embedding.table.shape[0],
        &[&table, &gpu.ids(&embedding.tokens), &keys, &gpu.floats(upstream)],
        params,
    );
}
