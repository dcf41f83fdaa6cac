use burn::{cubecl::server::Handle, tensor::Tensor};

use super::Embedding;
use crate::{
    Dropout, Quantity,
    dropout::DropoutParams,
    gpu::{Gpu, Groups, THREADS, shader, shader_struct},
};

shader_struct! {
    /// `offset` is where the table starts in its buffer, in quads.
    struct Params { dropout: DropoutParams, rows: u32, quads: u32, offset: u32, scale: f32 }
}

/// The backward pass has workgroups for each share of the words. A word's share is its id modulo this.
const SHARES: usize = 256;

/// The dropout keys, and the `Params` of both shaders.
fn arguments(embedding: &Embedding, gpu: &Gpu) -> (Handle, Params) {
    let (keys, dropout) = Dropout::launch_arguments(embedding.dropout.as_ref(), gpu);
    let ([rows, width], table) = (embedding.shape(), &embedding.table);
    let [rows, quads, offset] = [rows, width / 4, table.offset / 4].map(|size| size as u32);
    (keys, Params { dropout, rows, quads, offset, scale: embedding.scale() })
}

pub fn forward(embedding: &Embedding) -> Tensor<2> {
    let (gpu, [rows, width]) = (Gpu::of(&embedding.sinusoids), embedding.shape());
    let (keys, params) = arguments(embedding, &gpu);
    let table = embedding.table.buffer(Quantity::Value).handle();
    let (tokens, positions) = (gpu.ids(&embedding.tokens), gpu.ids(&embedding.positions));
    let out = gpu.empty(rows * width);
    gpu.launch(
        shader!("../dropout.wgsl", "shared.wgsl", "forward.wgsl").declaring::<DropoutParams>(),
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
    // Each share looks at every token and every match, and the shares divide the rows between them.
    let ([rows, width], shares) = (embedding.shape(), SHARES.min(embedding.table.shape[0]));
    let floats = rows + (rows.div_ceil(32) + 12 * rows.div_ceil(shares)) * THREADS;
    let shader = shader!("../dropout.wgsl", "shared.wgsl", "backward.wgsl");
    gpu.launch(
        shader.declaring::<DropoutParams>().constant("SHARES", SHARES),
        Groups::moving(shares * width.div_ceil(4 * THREADS), floats),
        &[&table, &gpu.ids(&embedding.tokens), &keys, &gpu.floats(upstream)],
        params,
    );
}
