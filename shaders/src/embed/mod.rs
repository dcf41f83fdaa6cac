//! Token embedding with scale, positions and dropout.

mod cpu;
mod gpu;

use burn::tensor::Tensor;

use crate::{
    Dropout, Weight,
    token::{self, Ids},
    track::track,
};

/// The inputs of one embedding pass.
#[derive(Clone)]
pub struct Embedding {
    /// The embedding of each token, `[vocabulary, width]`.
    pub table: Weight,
    pub scale: f32,
    pub tokens: Ids,
    /// The encoding of positions, and each row's position.
    pub positions: Option<(Positions, Ids)>,
    pub dropout: Option<Dropout>,
}

/// The encoding of each position, `[longest sentence or more, width]`.
#[derive(Clone)]
#[allow(clippy::large_enum_variant, reason = "a model has only two")]
pub enum Positions {
    Fixed(Tensor<2>),
    Learned(Weight),
}

/// Rows of a table, as the kernels take them.
struct Lookup<'a> {
    table: &'a Weight,
    scale: f32,
    tokens: &'a Ids,
    dropout: Option<&'a Dropout>,
}

impl Lookup<'_> {
    fn shape(&self) -> [usize; 2] {
        [self.tokens.dims()[0], self.table.shape[1]]
    }
}

impl Embedding {
    fn words(&self) -> Lookup<'_> {
        let Self { table, scale, tokens, dropout, .. } = self;
        Lookup { table, scale: *scale, tokens, dropout: dropout.as_ref() }
    }
}

/// Makes a row for each token: `table[token]` × `scale` + its position's encoding, after dropout.
/// With `learn` the result starts an autodiff graph.
pub fn embed(embedding: Embedding, learn: bool) -> Tensor<2> {
    let device = embedding.tokens.device();
    let added = embedding.positions.as_ref().map(|(encoding, positions)| match encoding {
        Positions::Fixed(encodings) => (encodings.clone(), positions.clone()),
        // They may share a buffer with the table, which a GPU cannot bind twice.
        Positions::Learned(table) => {
            let rows = Vec::from_iter(0..positions.dims()[0] as u32);
            let lookup = Lookup { table, scale: 1.0, tokens: positions, dropout: None };
            (kernel!(device, forward(&lookup, None)), token::ids(&rows, &device))
        }
    });
    let output = kernel!(device, forward(&embedding.words(), added));
    if !learn {
        return output;
    }
    // Burn runs a backward pass only towards a leaf that wants one, and the table is outside it.
    let leaf = output.clone().autodiff().require_grad();
    track([&leaf], output, move |gradient| {
        kernel!(device, backward(&embedding.words(), &gradient));
        if let Some((Positions::Learned(table), tokens)) = &embedding.positions {
            let lookup = Lookup { table, scale: 1.0, tokens, ..embedding.words() };
            kernel!(device, backward(&lookup, &gradient));
        }
        [None]
    })
}
