//! The vocabulary projection and the choice of next tokens: argmax, sampling and a beam's best few.

mod cpu;
mod gpu;
mod truncate;

use burn::tensor::Tensor;

use crate::{
    Precision, Weight,
    error::DeviceError,
    token::{self, END, Ids, NONE},
};

/// Which tokens may be chosen. Padding and the start token are never among the first two kinds.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Allowed {
    Words,
    WordsAndEnd,
    /// This token is taken even if it is banned.
    Only(u32),
}

impl Allowed {
    /// The lowest token and the highest.
    fn range(self) -> [u32; 2] {
        match self {
            Self::Words => [END + 1, u32::MAX],
            Self::WordsAndEnd => [END, u32::MAX],
            Self::Only(token) => [token; 2],
        }
    }
}

/// One row of hidden states to choose from.
#[derive(Debug, Clone, Copy)]
pub struct Pick {
    pub row: usize,
    /// The row of the result that takes the choice.
    pub slot: usize,
    /// The key that the noise is [hashed](crate::random) from.
    pub key: u32,
    pub allowed: Allowed,
}

/// Which of the allowed tokens a sample is drawn from, by their probabilities at its temperature.
/// A token must pass all three tests, and the likeliest always does. Tokens that tie pass together.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Truncation {
    /// It must be one of this many likeliest, unless this is 0.
    pub top_k: usize,
    /// It must be one of the fewest that have this share of those tokens' probability.
    pub top_p: f32,
    /// It must have at least this probability.
    pub least: f32,
}

impl Default for Truncation {
    /// Every token passes.
    fn default() -> Self {
        Self { top_k: 0, top_p: 1.0, least: 0.0 }
    }
}

/// Which rows to choose tokens for, and how.
pub struct Choice<'a> {
    /// There must be at least one, and they must be in the order of their rows.
    pub picks: &'a [Pick],
    /// The number of rows in the result. Those that no pick names hold [`NONE`].
    pub slots: usize,
    /// The scale of the Gumbel noise added to the logits. The best token is then a sample at this
    /// temperature; 0 gives the argmax.
    pub noise: f32,
    /// One more token that is never chosen, or `NONE`. It still counts in the softmax.
    pub banned: u32,
    /// For each pick, further tokens like `banned`. It may be empty.
    pub bans: &'a [Vec<u32>],
    /// It applies only where there is noise.
    pub truncation: Truncation,
    pub precision: Precision,
}

impl<'a> Choice<'a> {
    /// Asks for the likeliest token of each pick, with a row in the result for each.
    pub fn greedy(picks: &'a [Pick]) -> Self {
        let (slots, precision) = (picks.len(), Precision::F32);
        Self {
            picks,
            slots,
            noise: 0.0,
            banned: NONE,
            bans: &[],
            truncation: Truncation::default(),
            precision,
        }
    }

    fn truncates(&self) -> bool {
        self.noise > 0.0 && self.truncation != Truncation::default()
    }

    fn bans_of(&self, pick: usize) -> &[u32] {
        self.bans.get(pick).map_or(&[], Vec::as_slice)
    }
}

/// Chooses the best token for each slot under the logits `hidden` × `table`ᵀ. A tie goes to the lower id.
pub fn choose(hidden: &Tensor<2>, table: &Weight, choice: &Choice) -> Ids {
    kernel!(hidden.device(), choose(hidden, table, choice, None))
}

/// Like [`choose`] for the `best` tokens of each slot, in order, which it brings to the host in one
/// read. Each has its log-softmax of the noisy logits over the whole vocabulary. Where fewer tokens
/// may be chosen, the rest are [`NONE`].
pub async fn rank(
    hidden: &Tensor<2>,
    table: &Weight,
    choice: &Choice<'_>,
    best: usize,
) -> Result<Vec<(u32, f32)>, DeviceError> {
    let ranked = kernel!(hidden.device(), choose(hidden, table, choice, Some(best)));
    let ranked = token::read_ids(ranked).await?;
    Ok(ranked.as_chunks().0.iter().map(|&[token, bits]| (token, f32::from_bits(bits))).collect())
}
