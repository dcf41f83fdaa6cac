//! What an arrangement of layers must provide. The rest of the crate works with any that does.

use std::sync::Arc;

use adapbridge_shaders::{Ancestry, Cache, Spans, attention, cached_attention, token::Ids};
use burn::tensor::Tensor;

use super::pass::Pass;
use crate::batch::Packed;

/// The layers between token ids and hidden states. A context is read once for all of its replies.
pub trait Architecture: Send + Sync {
    /// Returns the keys and values through which each decoder layer reads the contexts. Each tensor
    /// is `[context rows, 2 × width]`.
    fn encode(&self, contexts: &Packed, pass: &mut Pass) -> Vec<Tensor<2>>;

    /// Returns the hidden states of the replies' rows, `[rows, width]`.
    fn decode(&self, inputs: DecoderInputs, pass: &mut Pass) -> Tensor<2>;
}

/// The rows to decode: whole replies in training, and one token of each hypothesis in a search.
pub struct DecoderInputs<'a> {
    pub tokens: Ids,
    /// Each token's place in its reply.
    pub positions: &'a [u32],
    pub past: Past<'a>,
    /// What [`Architecture::encode`] returned.
    pub memory: &'a [Tensor<2>],
    /// Which rows of the memory each row attends to.
    pub memory_spans: Arc<Spans>,
}

/// Where a row finds the earlier tokens of its reply.
pub enum Past<'a> {
    /// They are earlier rows of this same pass.
    Rows(Arc<Spans>),
    /// Their keys and values are in a cache for each layer.
    Cached(&'a [Cache], &'a Ancestry),
}

impl Past<'_> {
    /// Applies the causal self-attention of `layer` to its queries, keys and values.
    pub fn attend(&self, layer: usize, qkv: &Tensor<2>, heads: usize) -> Tensor<2> {
        match self {
            Self::Rows(spans) => attention(qkv, None, spans, heads),
            Self::Cached(caches, ancestry) => {
                cached_attention(qkv, &caches[layer], ancestry, heads)
            }
        }
    }
}
