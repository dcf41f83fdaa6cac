use burn::{cubecl::server::Handle, tensor::Tensor};

use super::Lookup;
use crate::{
    Dropout, Quantity, Weight,
    dropout::DropoutParams,
    gpu::{Gpu, Groups, THREADS, shader, shader_struct},
    token::Ids,
};

shader_struct! {
    /// A dispatch takes one piece of the table. It has `words` rows from `first_word` on, and starts
    /// at quad `offset` of its buffer.
    struct Params {
        dropout: DropoutParams, rows: u32, quads: u32,
        offset: u32, first_word: u32, words: u32, scale: f32, adds: u32,
    }
}

/// The backward pass has workgroups for each share of the words. A word's share is its id modulo this.
const SHARES: usize = 256;

/// The dropout keys, and the `Params` of both shaders.
fn arguments(lookup: &Lookup, (first, piece): (usize, &Weight), gpu: &Gpu) -> (Handle, Params) {
    let (keys, dropout) = Dropout::launch_arguments(lookup.dropout, gpu);
    let ([rows, width], scale) = (lookup.shape(), lookup.scale);
    let sizes = [rows, width / 4, piece.offset / 4, first, piece.shape[0]];
    let [rows, quads, offset, first_word, words] = sizes.map(|size| size as u32);
    (keys, Params { dropout, rows, quads, offset, first_word, words, scale, adds: 0 })
}

pub fn forward(lookup: &Lookup, added: Option<(Tensor<2>, Ids)>) -> Tensor<2> {
    let (gpu, [rows, width]) =
        (Gpu::of(&lookup.table.buffer(Quantity::Value).tensor()), lookup.shape());
    let out = gpu.empty(rows * width);
    for (first, piece) in lookup.table.pieces() {
        let (keys, params) = arguments(lookup, (first, piece), &gpu);
        let table = piece.buffer(Quantity::Value).handle();
        let (matrix, its_rows) = match &added {
            Some((matrix, rows)) => (gpu.floats(matrix), gpu.ids(rows)),
            None => (gpu.unused(), gpu.unused()),
        };
        gpu.launch(
            shader!("../dropout.wgsl", "shared.wgsl", "forward.wgsl").declaring::<DropoutParams>(),
            Groups::moving((rows * width / 4).div_ceil(THREADS), 4 * 4 * THREADS),
            &[&table, &gpu.ids(lookup.tokens), &keys, &out, &matrix, &its_rows],
            Params { adds: added.is_some().into(), ..params },
        );
    }
    gpu.tensor(out, [rows, width])
}

pub fn backward(lookup: &Lookup, upstream: &Tensor<2>) {
    let (gpu, [rows, width]) = (Gpu::of(upstream), lookup.shape());
    for (first, piece) in lookup.table.pieces() {
        let (keys, params) = arguments(lookup, (first, piece), &gpu);
        let table = piece.buffer(Quantity::Gradient).handle();
        // Each share looks at every token and every match, and the shares divide the rows between them.
        let shares = SHARES.min(piece.shape[0]);
        let floats = rows + (rows.div_ceil(32) + 12 * rows.div_ceil(shares)) * THREADS;
        let shader = shader!("../dropout.wgsl", "shared.wgsl", "backward.wgsl");
        gpu.launch(
            shader.declaring::<DropoutParams>().constant("SHARES", SHARES),
            Groups::moving(shares * width.div_ceil(4 * THREADS), floats),
            &[&table, &gpu.ids(lookup.tokens), &keys, &gpu.floats(upstream)],
            params,
        );
    }
}
