//! What an arrangement of layers must provide. The rest of the crate works with any that does.

use adapbridge_shaders::{Ancestry, Cache, Span, token::Ids};
use burn::tensor::Tensor;

use super::pass::Pass;
use crate::batch::Packed;

/// The layers between token ids and hidden states. A context is read once for all of its replies.
pub trait Architecture: Send + Sync {
    /// Returns a tensor for each decoder layer, through which it reads the contexts. It has a row
    /// for each of theirs.
    fn encode(&self, contexts: &Packed, pass: &mut Pass) -> Vec<Tensor<2>>;

    /// Returns the hidden states of the replies' rows, `[rows, width]`.
    fn decode(&self, inputs: DecoderInputs, pass: &mut Pass) -> Tensor<2>;
}

/// The rows to decode: whole replies in training, and one token of each hypothesis in a search.
pub struct DecoderInputs<'a> {
    pub tokens: Ids,
    /// Each token's place in its reply.
    pub positions: &'a [u32],
    /// Each reply's rows, and those of the memory that it reads.
    pub replies: Vec<Span>,
    /// What [`Architecture::encode`] returned.
    pub memory: &'a [Tensor<2>],
    /// In a search, each layer's keys and values of the earlier tokens. Otherwise those tokens are
    /// earlier rows of this same pass.
    pub cached: Option<(&'a [Cache], &'a Ancestry)>,
}
