//! Token embedding with scale, positions and dropout.

mod cpu;
mod gpu;

use burn::tensor::Tensor;

use crate::{Dropout, Weight, token::Ids, track::track};

/// The inputs of one embedding pass.
#[derive(Clone)]
pub struct Embedding {
    /// The embedding of each token, `[vocabulary, width]`.
    pub table: Weight,
    /// The encoding of each position, `[longest sentence or more, width]`. It takes no gradient.
    pub sinusoids: Tensor<2>,
    pub tokens: Ids,
    pub positions: Ids,
    pub dropout: Option<Dropout>,
}

impl Embedding {
    fn shape(&self) -> [usize; 2] {
        [self.tokens.dims()[0], self.table.shape[1]]
    }

    fn scale(&self) -> f32 {
        (self.table.shape[1] as f32).sqrt()
    }
}

/// Makes a row for each token: `table[token]` × √width + `sinusoids[position]`, after dropout. With
/// `learn` the result starts an autodiff graph.
pub fn embed(embedding: Embedding, learn: bool) -> Tensor<2> {
    let device = embedding.sinusoids.device();
    let output = kernel!(device, forward(&embedding));
    if !learn {
        return output;
    }
    // Burn runs a backward pass only towards a leaf that wants one, and the table is outside it.
    let leaf = output.clone().autodiff().require_grad();
    track([&leaf], output, move |gradient| {
        kernel!(device, backward(&embedding, &gradient));
        [None]
    })
}
