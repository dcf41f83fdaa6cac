use burn::tensor::{Device, Tensor};
use fearless_simd::prelude::*;
use rayon::prelude::*;

use super::{Allowed, Choice, Pick};
use crate::{
    Weight,
    cpu::{
        self, Matrix,
        math::{exponentiate, ln, padded},
        with_simd,
    },
    random::{hash, uniform},
    token::{self, Ids, NONE},
};

/// The most rows whose logits one parallel task holds.
const TASK_ROWS: usize = 200;

/// With `ranked`, each slot has that many tokens, and each token is followed by the bits of its score.
pub fn choose(hidden: &Tensor<2>, table: &Weight, choice: &Choice, ranked: Option<usize>) -> Ids {
    let best = ranked.unwrap_or(1);
    let (vocabulary, width) = (table.shape[0], table.shape[1]);
    let (hidden, words) = (cpu::floats(hidden), table.host());
    let hidden = Matrix::new(&hidden, width);
    let words = table.operand(Matrix::new(&words, width).transposed(), choice.precision);
    let stride = padded(vocabulary);

    let mut found = vec![(f32::NEG_INFINITY, NONE); choice.picks.len() * best];
    let block = cpu::block_rows(choice.picks.len(), TASK_ROWS);
    let tasks = choice.picks.par_chunks(block).zip(found.par_chunks_mut(block * best));
    tasks.enumerate().for_each(|(task, (picks, found))| {
        let rows = picks.iter().map(|pick| hidden.row(pick.row)).collect::<Vec<_>>().concat();
        let mut logits = cpu::build_product(
            Matrix::new(&rows, width),
            &words,
            stride,
            |_, _| (),
        );
        let mut draws = vec![0.0; stride];
        let rows = logits.chunks_exact_mut(stride).zip(found.chunks_exact_mut(best));
        with_simd!(simd => for ((index, pick), (logits, found)) in (task * block..).zip(picks).zip(rows) {
            logits[vocabulary..].fill(f32::NEG_INFINITY);
            choose_row(simd, logits, &mut draws, (pick, choice.bans_of(index)), choice, found);
            if ranked.is_some() {
                let (largest, total) = exponentiate(simd, logits);
                found.iter_mut().for_each(|(score, _)| *score -= largest + total.ln());
            }
        });
    });

    let each = 1 + usize::from(ranked.is_some());
    let mut chosen = vec![NONE; choice.slots * best * each];
    for (pick, found) in choice.picks.iter().zip(found.chunks(best)) {
        for (at, &(score, token)) in (pick.slot * best..).zip(found) {
            chosen[at * each..][..each].copy_from_slice(&[token, score.to_bits()][..each]);
        }
    }
    token::ids(&chosen, &Device::flex())
}

#[inline(always)]
fn choose_row<S: Simd>(
    simd: S,
    logits: &mut [f32],
    draws: &mut [f32],
    (pick, bans): (&Pick, &[u32]),
    choice: &Choice,
    found: &mut [(f32, u32)],
) {
    let (key, noise) = (pick.key, choice.noise);
    let is_banned = |token| token == choice.banned || bans.contains(&token);
    if choice.truncates() && !matches!(pick.allowed, Allowed::Only(_)) {
        let barred =
            (0..pick.allowed.range()[0]).chain([choice.banned]).chain(bans.iter().copied());
        barred.for_each(|token| logits[token as usize] = f32::NEG_INFINITY);
        choice.truncation.apply(simd, logits, draws, noise);
    }
    if noise > 0.0 {
        // Three short loops, because one long chain of dependent steps leaves the processor idle.
        for (token, draw) in draws.iter_mut().enumerate() {
            *draw = uniform(hash(key, token as u32));
        }
        for draws in draws.chunks_exact_mut(S::f32s::LEN) {
            (-ln(simd, S::f32s::from_slice(simd, draws))).store_slice(draws);
        }
        let draws = draws.chunks_exact(S::f32s::LEN);
        for (logits, draws) in logits.chunks_exact_mut(S::f32s::LEN).zip(draws) {
            let minus_gumbel = ln(simd, S::f32s::from_slice(simd, draws));
            minus_gumbel.mul_add(-noise, S::f32s::from_slice(simd, logits)).store_slice(logits);
        }
    }
    match pick.allowed {
        Allowed::Only(token) => found[0] = (logits[token as usize], token),
        allowed => keep_best(simd, logits, allowed.range()[0], is_banned, found),
    }
}

/// Fills `found` with the largest logits from token `lowest` on, in order, except for the banned ones.
#[inline(always)]
fn keep_best<S: Simd>(
    simd: S,
    logits: &[f32],
    lowest: u32,
    is_banned: impl Fn(u32) -> bool,
    found: &mut [(f32, u32)],
) {
    let last = found.len() - 1;
    let mut to_beat = S::f32s::splat(simd, found[last].0);
    for (index, values) in logits.chunks_exact(S::f32s::LEN).enumerate() {
        if S::f32s::from_slice(simd, values).simd_gt(to_beat).any_true() {
            for (token, &logit) in ((index * S::f32s::LEN) as u32..).zip(values) {
                if token >= lowest && logit > found[last].0 && !is_banned(token) {
                    let mut place = last;
                    while place > 0 && logit > found[place - 1].0 {
                        found[place] = found[place - 1];
                        place -= 1;
                    }
                    found[place] = (logit, token);
                }
            }
            to_beat = S::f32s::splat(simd, found[last].0);
        }
    }
}
