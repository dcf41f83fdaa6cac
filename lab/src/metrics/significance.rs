//! Paired randomisation. A bootstrap would duplicate replies, which lowers Distinct by itself.

use super::{
    TextScores,
    tally::{Scorer, Tally},
};
use crate::{
    experiment::Tokenize,
    random::{Key, Purpose},
};

pub const DRAWS: u32 = 1000;
/// Sums taken in another order differ by rounding, and a tie must count as a hit.
const TIE: f64 = 1e-9;

/// For each metric, how often swapping the two systems' replies at random, a context at a time,
/// parts their scores at least as far as they are: (hits + 1) / (draws + 1).
pub fn p_values(
    a: &[String],
    b: &[String],
    references: &[Vec<String>],
    tokenize: Tokenize,
) -> TextScores {
    p_values_across_seeds(&[[a, b]], references, tokenize)
}

/// [`p_values`] for the mean difference over several seeds, each with both systems' replies. A
/// context swaps in every seed at once, since its replies are not independent of each other.
pub fn p_values_across_seeds(
    seeds: &[[&[String]; 2]],
    references: &[Vec<String>],
    tokenize: Tokenize,
) -> TextScores {
    let mut scorer = Scorer::new(references, tokenize);
    let seeds: Vec<[Vec<Tally>; 2]> =
        seeds.iter().map(|systems| systems.map(|replies| scorer.tally(replies))).collect();
    let gaps = |swapped: &[bool]| {
        let mut gaps = [0.0; 6];
        for [a, b] in &seeds {
            let [first, second] = [false, true].map(|side| {
                let pairs = a.iter().zip(b).zip(swapped);
                scorer
                    .total(pairs.map(|((a, b), &swap)| if swap == side { a } else { b }))
                    .to_array()
            });
            gaps = std::array::from_fn(|metric| gaps[metric] + first[metric] - second[metric]);
        }
        gaps.map(f64::abs)
    };

    let observed = gaps(&vec![false; references.len()]);
    let mut hits = [0_u32; 6];
    for draw in 0..DRAWS {
        let key = Key::new(0, Purpose::Significance).with(draw);
        let swapped: Vec<_> = (0..references.len()).map(|i| key.with(i as u32).coin(0.5)).collect();
        for (metric, gap) in gaps(&swapped).into_iter().enumerate() {
            hits[metric] += u32::from(gap >= observed[metric] - TIE);
        }
    }
    TextScores::from_array(hits.map(|hits| f64::from(hits + 1) / f64::from(DRAWS + 1)))
}
