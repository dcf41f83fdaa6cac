//! The mask in plain tensor code: each prediction's cosine with each word in its scope.

use burn::tensor::Tensor;

use super::{Inputs, Masked};
use crate::{
    Quantity,
    token::{self, FIRST_WORD, Ids, NONE},
};

/// The most floats in the embeddings that one slab of rows gathers.
const SLAB_FLOATS: usize = 16 << 20;
/// This is above every cosine, so that a prediction that is in the reference passes even when β is 1.
const SAME_WORD: f32 = 2.0;

pub fn mask(inputs: &Inputs) -> Masked {
    let table = inputs.table.tensor::<2>(Quantity::Value);
    let distinct = |&[first, end]: &[u32; 2]| {
        let mut words = inputs.words[first as usize..end as usize].to_vec();
        words.retain(|&word| word >= FIRST_WORD);
        words.sort_unstable();
        words.dedup();
        words
    };
    let scopes: Vec<Vec<u32>> = inputs.ranges.iter().map(distinct).collect();
    let most = scopes.iter().map(Vec::len).max().unwrap_or(0).max(1);
    let slab = (SLAB_FLOATS / (most * table.dims()[1])).max(1);
    let best = (0..).step_by(slab).zip(scopes.chunks(slab)).map(|(first, scopes)| {
        let padded = |scope: &Vec<u32>| [scope, &vec![NONE; most - scope.len()][..]].concat();
        let words =
            token::ids(&scopes.iter().flat_map(padded).collect::<Vec<_>>(), &table.device());
        best_cosines(&table, inputs.predicted.clone().narrow(0, first, scopes.len()), words)
    });
    let unasked = inputs.predicted.clone().equal_elem(NONE);
    let best = Tensor::cat(best.collect(), 0).mask_fill(unasked.clone(), -1.0);
    let passes = best.clone().greater_elem(inputs.threshold.min(1.0)).bool_and(unasked.bool_not());
    Masked {
        inputs: inputs.gold.clone().mask_where(passes.clone(), inputs.predicted.clone()),
        accepted: passes.int(),
        similarity: best.clamp_max(1.0),
    }
}

/// `words` has as many for each of the `guesses`, of which some may be [`NONE`].
fn best_cosines(table: &Tensor<2>, guesses: Ids, words: Ids) -> Tensor<1> {
    let (rows, width) = (guesses.dims()[0], table.dims()[1]);
    let shape = [rows, words.dims()[0] / rows];
    let directions = |ids: &Ids, count: usize| {
        let vectors = table.clone().select(0, ids.clone());
        let lengths = vectors.clone().square().sum_dim(1).sqrt().clamp_min(1e-30);
        (vectors / lengths).reshape([rows, count, width])
    };
    let cosines = (directions(&guesses, 1) * directions(&words, shape[1])).sum_dim(2);
    let (guesses, words) = (guesses.reshape([rows, 1]).expand(shape), words.reshape(shape));
    let cosines =
        cosines.reshape(shape).clamp(-1.0, 1.0).mask_fill(guesses.equal(words.clone()), SAME_WORD);
    cosines.mask_fill(words.equal_elem(NONE), -1.0).max_dim(1).reshape([rows])
}
