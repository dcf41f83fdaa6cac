use burn::{cubecl::server::Handle, tensor::Tensor};

use super::Embedding;
use crate::{
    Dropout, Quantity,
    gpu::{Gpu, Groups, Params, THREADS, shader},
};

/// The dropout keys, and the `Params` of both shaders.
fn arguments(embedding: &Embedding, gpu: &Gpu) -> (Handle, Params) {
    let (keys, dropout) = Dropout::launch_arguments(embedding.dropout.as_ref(), gpu);
    let ([rows, width], table) = (embedding.shape(), &embedding.table);
    let sizes = [rows, width / 4, table.offset / 4];
    (keys, Params::after(dropout).sizes(sizes).floats([embedding.scale()]))
}

pub fn forward(embedding: &Embedding) -> Tensor<2> {
    let (gpu, [rows, width]) = (Gpu::of(&embedding.sinusoids), embedding.shape());
    let (keys, params) = arguments(embedding, &gpu);
    let table = embedding.table.buffer(Quantity::Value).handle();
    let (tokens, positions) = (gpu.ids(&embedding.tokens), gpu.ids(&embedding.positions));
    let out = gpu.empty(rows * width);
    gpu.launch(
        shader!("params.wgsl", "forward.wgsl"),
        Groups::moving((rows * width / 4).div_ceil(THREADS), 4 * 4 * THREADS),
        &[&table, &tokens, &keys, &out, &gpu.floats(&embedding.sinusoids), &positions],
        params,
    );
    gpu.tensor(out, [rows, width])
}

pub fn backward(embedding: &Embedding, upstream: &Tensor<2>) {
    let gpu = Gpu::of(upstream);
    let (keys, params) = arguments(embedding, &gpu);
    let table = embedding.table.buffer(Quantity::Gradient).handle();
    // Each word looks at every token and every match, and the words share the rows between them.
    let ([rows, width], words) = (embedding.shape(), embedding.table.shape[0]);
    let floats = rows + (rows.div_ceil(32 * THREADS) * THREADS + rows.div_ceil(words)) * width;
    gpu.launch(
        shader!("params.wgsl", "backward.wgsl"),
        Groups::moving(words, floats),
        &[&table, &gpu.ids(&embedding.tokens), &keys, &gpu.floats(upstream)],
        params,
    );
}
