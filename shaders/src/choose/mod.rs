//! The vocabulary projection and the choice of next tokens: argmax, sampling and a beam's best few.

mod cpu;
mod gpu;

use adapbridge_lab::random::Key;
use burn::tensor::Tensor;

use crate::{Weight, token::Ids};

/// Whether the end token may be chosen. Padding and the start token never may.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Ending {
    Banned = 0,
    Allowed = 1,
    Forced = 2,
}

/// One row of hidden states to choose from.
#[derive(Debug, Clone, Copy)]
pub struct Pick {
    pub row: usize,
    /// The row of the result that takes the choice.
    pub slot: usize,
    /// Seeds the noise.
    pub key: Key,
    pub ending: Ending,
}

pub struct Choice<'a> {
    /// In the order of their rows, and not empty.
    pub picks: &'a [Pick],
    /// Rows in the result. Those that no pick names hold [`NONE`](crate::token::NONE).
    pub slots: usize,
    /// Tokens for each pick. Where fewer may be chosen, the rest are `NONE`.
    pub best: usize,
    /// The scale of the Gumbel noise added to the logits. The best token is then a sample at this
    /// temperature; 0 gives the argmax.
    pub noise: f32,
    /// Whether log-probabilities are wanted, which costs a softmax.
    pub scored: bool,
}

/// Both are `[slots × best]`, the best first and ties to the lower id.
pub struct Chosen {
    pub tokens: Ids,
    /// The log-softmax of the noisy logits over the whole vocabulary, if it was asked for.
    pub scores: Tensor<1>,
}

/// Chooses tokens under the logits `hidden` × `table`ᵀ.
pub fn choose(hidden: &Tensor<2>, table: &Weight, choice: &Choice) -> Chosen {
    kernel!(hidden.device(), choose(hidden, table, choice))
}
