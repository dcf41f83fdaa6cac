//! AdapBridge's similarity mask: from gold and predicted ids to the decoder's mixed input.

mod cpu;
mod gpu;

use std::ops::Range;

use burn::tensor::Tensor;
use serde::{Deserialize, Serialize};

use crate::{Weight, token::Ids};

/// Which gold words a prediction is compared with.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Scope {
    /// This pair's whole reply.
    Reference,
    /// Its words up to and including this position.
    Prefix,
    /// Every training reply to the context.
    AllReferences,
    /// The word at this position alone.
    Aligned,
}

/// One reply. Its rows are the start token and then its words.
#[derive(Debug, Clone)]
pub struct Sentence {
    /// Its words, in [`References::words`].
    pub own: Range<usize>,
    /// The words of all the replies to its context, in [`References::words`] too.
    pub all: Range<usize>,
}

/// The gold words of a batch.
#[derive(Debug, Clone, Default)]
pub struct References {
    pub words: Vec<u32>,
    /// The replies, in the order of their rows.
    pub sentences: Vec<Sentence>,
}

impl References {
    /// For each row, the first and one past the last of the words in its scope.
    fn in_scope(&self, scope: Scope) -> Vec<[u32; 2]> {
        let mut ranges = Vec::new();
        for Sentence { own, all } in &self.sentences {
            ranges.push([0, 0]);
            ranges.extend(own.clone().map(|word| {
                let range = match scope {
                    Scope::Reference => own.clone(),
                    Scope::Prefix => own.start..word + 1,
                    Scope::AllReferences => all.clone(),
                    Scope::Aligned => word..word + 1,
                };
                [range.start as u32, range.end as u32]
            }));
        }
        ranges
    }
}

/// What the mask decided. Each tensor has a value for each row.
pub struct Masked {
    pub inputs: Ids,
    /// 1 where the input is the prediction, and otherwise 0.
    pub accepted: Ids,
    /// The best cosine, or −1 with no prediction or no word in scope.
    pub similarity: Tensor<1>,
}

struct Inputs<'a> {
    table: &'a Weight,
    gold: &'a Ids,
    predicted: &'a Ids,
    words: &'a [u32],
    ranges: Vec<[u32; 2]>,
    threshold: f32,
}

/// Takes `predicted` in place of `gold` wherever it is one of the words in scope, or its embedding's
/// best cosine with theirs is strictly above `threshold` (the paper's β).
///
/// Special tokens are no part of a reference, a zero vector has cosine 0, and a row whose prediction
/// is [`NONE`](crate::token::NONE) keeps its gold token.
pub fn similarity_mask(
    table: &Weight,
    gold: &Ids,
    predicted: &Ids,
    references: &References,
    scope: Scope,
    threshold: f32,
) -> Masked {
    let ranges = references.in_scope(scope);
    assert_eq!([ranges.len(); 2], [gold.dims()[0], predicted.dims()[0]]);
    let inputs = Inputs { table, gold, predicted, words: &references.words, ranges, threshold };
    kernel!(gold.device(), mask(&inputs))
}
