use burn::tensor::Device;
use fearless_simd::Simd;

use super::{Inputs, Masked};
use crate::{
    cpu::{self, Matrix, math::dot, with_simd},
    token::{self, FIRST_WORD, NONE},
};

pub fn mask(inputs: &Inputs) -> Masked {
    let (table, predicted) = (inputs.table.host(), cpu::integers(inputs.predicted));
    let table = Matrix::new(&table, inputs.table.shape[1]);
    let mut mixed = cpu::integers(inputs.gold).to_vec();
    let rows = mixed.len();
    let (mut accepted, mut similarity) = (vec![0; rows], vec![-1.0; rows]);
    with_simd!(simd => for (row, (&guess, &[first, end])) in predicted.iter().zip(&inputs.ranges).enumerate() {
        if guess == NONE {
            continue;
        }
        let words = &inputs.words[first as usize..end as usize];
        let exact = guess >= FIRST_WORD && words.contains(&guess);
        similarity[row] = if exact { 1.0 } else { best_cosine(simd, table, guess, words) };
        if exact || similarity[row] > inputs.threshold {
            (mixed[row], accepted[row]) = (guess, 1);
        }
    });
    Masked {
        inputs: token::ids(&mixed, &Device::flex()),
        accepted: token::ids(&accepted, &Device::flex()),
        similarity: cpu::tensor(similarity, [rows]),
    }
}

#[inline(always)]
fn best_cosine<S: Simd>(simd: S, table: Matrix, guess: u32, words: &[u32]) -> f32 {
    let guess = table.row(guess as usize);
    let guess_length = dot(simd, guess, guess).sqrt();
    let mut best = -1f32;
    for &word in words {
        if word >= FIRST_WORD {
            let word = table.row(word as usize);
            let lengths = guess_length * dot(simd, word, word).sqrt();
            best = best.max(if lengths > 0.0 { dot(simd, guess, word) / lengths } else { 0.0 });
        }
    }
    best.min(1.0)
}
