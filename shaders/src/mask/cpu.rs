use burn::tensor::Device;
use fearless_simd::Simd;
use rayon::prelude::*;

use super::{Inputs, Masked};
use crate::{
    cpu::{self, Matrix, math::dot, with_simd},
    token::{self, FIRST_WORD, NONE},
};

/// The rows of one parallel task.
const TASK_ROWS: usize = 1024;

pub fn mask(inputs: &Inputs) -> Masked {
    let Inputs { words, threshold, .. } = *inputs;
    let (table, predicted) = (inputs.table.host(), cpu::integers(inputs.predicted));
    let table = Matrix::new(&table, inputs.table.shape[1]);
    let mut lengths = Vec::new();
    with_simd!(simd => for &word in words {
        let word = table.row(word as usize);
        lengths.push(dot(simd, word, word).sqrt());
    });

    let mut found = vec![(-1.0, 0); predicted.len()];
    let tasks = predicted.par_chunks(TASK_ROWS).zip(inputs.ranges.par_chunks(TASK_ROWS));
    tasks.zip(found.par_chunks_mut(TASK_ROWS)).for_each(|((predicted, ranges), found)| {
        with_simd!(simd => for ((&guess, &[first, end]), found) in predicted.iter().zip(ranges).zip(found) {
            if guess == NONE {
                continue;
            }
            let scope = first as usize..end as usize;
            let exact = guess >= FIRST_WORD && words[scope.clone()].contains(&guess);
            let best = if exact { 1.0 } else { best_cosine(simd, table, guess, &words[scope.clone()], &lengths[scope]) };
            *found = (best, u32::from(exact || best > threshold));
        });
    });

    let (similarity, accepted): (Vec<f32>, Vec<u32>) = found.into_iter().unzip();
    let gold = cpu::integers(inputs.gold);
    let input = |row: usize| if accepted[row] == 1 { predicted[row] } else { gold[row] };
    Masked {
        inputs: token::ids(&(0..gold.len()).map(input).collect::<Vec<_>>(), &Device::flex()),
        accepted: token::ids(&accepted, &Device::flex()),
        similarity: cpu::tensor(similarity, [gold.len()]),
    }
}

/// `lengths` are those of the embeddings of `words`.
#[inline(always)]
fn best_cosine<S: Simd>(simd: S, table: Matrix, guess: u32, words: &[u32], lengths: &[f32]) -> f32 {
    let guess = table.row(guess as usize);
    let guess_length = dot(simd, guess, guess).sqrt();
    let mut best = -1f32;
    for (&word, length) in words.iter().zip(lengths) {
        if word >= FIRST_WORD {
            let (word, lengths) = (table.row(word as usize), guess_length * length);
            best = best.max(if lengths > 0.0 { dot(simd, guess, word) / lengths } else { 0.0 });
        }
    }
    best.min(1.0)
}
