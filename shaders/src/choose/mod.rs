//! The vocabulary projection and the choice of next tokens: argmax, sampling and a beam's best few.

mod cpu;
mod gpu;

use burn::tensor::Tensor;

use crate::{
    Precision, Weight,
    token::{Ids, NONE},
};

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
    /// The key that the noise is [hashed](crate::random) from.
    pub key: u32,
    pub ending: Ending,
}

/// Which rows to choose tokens for, and how.
pub struct Choice<'a> {
    /// There must be at least one, and they must be in the order of their rows.
    pub picks: &'a [Pick],
    /// The number of rows in the result. Those that no pick names hold [`NONE`].
    pub slots: usize,
    /// The number of tokens for each pick. Where fewer may be chosen, the rest are `NONE`.
    pub best: usize,
    /// The scale of the Gumbel noise added to the logits. The best token is then a sample at this
    /// temperature; 0 gives the argmax.
    pub noise: f32,
    /// Whether log-probabilities are wanted, which costs a softmax.
    pub scored: bool,
    /// One more token that is never chosen, or `NONE`. It still counts in the softmax.
    pub banned: u32,
    pub precision: Precision,
}

impl<'a> Choice<'a> {
    /// Asks for the likeliest token of each pick, with a row in the result for each.
    pub fn greedy(picks: &'a [Pick]) -> Self {
        let (slots, precision) = (picks.len(), Precision::F32);
        Self { picks, slots, best: 1, noise: 0.0, scored: false, banned: NONE, precision }
    }
}

/// Tokens and scores, each `[slots × best]`. The best comes first, and a tie goes to the lower id.
pub struct Chosen {
    pub tokens: Ids,
    /// The log-softmax of the noisy logits over the whole vocabulary, if it was asked for.
    pub scores: Tensor<1>,
}

/// Chooses tokens under the logits `hidden` × `table`ᵀ.
pub fn choose(hidden: &Tensor<2>, table: &Weight, choice: &Choice) -> Chosen {
    kernel!(hidden.device(), choose(hidden, table, choice))
}
