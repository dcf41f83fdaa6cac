//! Paired randomisation. A bootstrap would duplicate replies, which lowers Distinct by itself.
//!
//! All draws are made at once, a bit each, so the replies are walked once and not once a draw.

use serde::{Deserialize, Serialize};

use super::tally::{Scorer, Sums, Tally};
use crate::{
    experiment::Tokenize,
    random::{Key, Purpose},
};

pub const DRAWS: usize = 1000;
/// Sums taken in another order differ by rounding, and a tie must count as a hit.
const TIE: f64 = 1e-9;
/// The place after the draws', where nothing is swapped.
const OBSERVED: usize = DRAWS;
const BITS: usize = u32::BITS as usize;

/// A bit for each draw, and for [`OBSERVED`].
type Draws = [u32; OBSERVED / BITS + 1];

/// For each score, how often swapping two systems' replies at random, a context at a time, parts
/// them at least as far as they are: (hits + 1) / (draws + 1).
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct PValues {
    pub bleu2: f64,
    pub bleu4: f64,
    pub dist1: f64,
    pub dist2: f64,
    pub ah_bleu2: f64,
    pub sacrebleu: f64,
}

impl PValues {
    /// In the order of [`super::TextScores::NAMES`].
    pub fn to_array(self) -> [f64; 6] {
        [self.bleu2, self.bleu4, self.dist1, self.dist2, self.ah_bleu2, self.sacrebleu]
    }
}

pub fn p_values(
    a: &[String],
    b: &[String],
    references: &[Vec<String>],
    tokenize: Tokenize,
) -> PValues {
    Scorer::new(references, tokenize).p_values(&[[a, b]])
}

/// The same test of a mean, given the two systems' difference on each context.
pub fn p_value_of_differences(differences: &[f64]) -> f64 {
    let mut gaps = vec![differences.iter().sum::<f64>(); OBSERVED + 1];
    for (context, difference) in differences.iter().enumerate() {
        each_draw(&swaps(context), |draw| gaps[draw] -= 2.0 * difference);
    }
    p_value(|draw| gaps[draw])
}

impl Scorer {
    /// Tests the mean difference over seeds, each with both systems' replies. A context swaps in
    /// every seed at once, since its replies are not independent of each other.
    pub fn p_values<S: AsRef<str>>(&mut self, seeds: &[[&[S]; 2]]) -> PValues {
        let mut gaps = vec![[0.0; 6]; OBSERVED + 1];
        for systems in seeds {
            let [a, b] = systems.map(|replies| self.tally(replies).tallies);
            let swaps: Vec<Draws> = (0..a.len()).map(swaps).collect();
            let (totals, moved) = ([&a, &b].map(|tallies| total(tallies)), moved(&a, &b, &swaps));
            let [first, second] = [[&a, &b], [&b, &a]].map(|[kept, taken]| {
                [0, 1].map(|order| distinct(kept, taken, &swaps, order, self.ids()[order]))
            });
            for (draw, gaps) in gaps.iter_mut().enumerate() {
                let [mut ours, mut theirs] = totals;
                ours += &moved[draw];
                theirs -= &moved[draw];
                let ours = ours.scores(a.len(), [first[0][draw], first[1][draw]]);
                let theirs = theirs.scores(a.len(), [second[0][draw], second[1][draw]]);
                *gaps = std::array::from_fn(|score| gaps[score] + ours[score] - theirs[score]);
            }
        }
        let [bleu2, bleu4, dist1, dist2, ah_bleu2, sacrebleu] =
            std::array::from_fn(|score| p_value(|draw| gaps[draw][score]));
        PValues { bleu2, bleu4, dist1, dist2, ah_bleu2, sacrebleu }
    }
}

fn p_value(gap: impl Fn(usize) -> f64) -> f64 {
    let hits = (0..DRAWS).filter(|&draw| gap(draw).abs() >= gap(OBSERVED).abs() - TIE).count();
    (hits + 1) as f64 / (DRAWS + 1) as f64
}

/// The draws in which a context's replies change sides.
fn swaps(context: usize) -> Draws {
    let key = Key::new(0, Purpose::Significance).with(context as u32);
    let mut draws: Draws = std::array::from_fn(|word| key.with(word as u32).0);
    draws[OBSERVED / BITS] &= (1 << (OBSERVED % BITS)) - 1;
    draws
}

fn each_draw(draws: &Draws, mut visit: impl FnMut(usize)) {
    for (word, mut bits) in draws.iter().copied().enumerate() {
        while bits != 0 {
            visit(word * BITS + bits.trailing_zeros() as usize);
            bits &= bits - 1;
        }
    }
}

fn total(tallies: &[Tally]) -> Sums {
    let mut total = Sums::default();
    tallies.iter().for_each(|tally| total += &tally.sums);
    total
}

/// What the first system's sums gain in each draw, which the second's lose.
fn moved(a: &[Tally], b: &[Tally], swaps: &[Draws]) -> Vec<Sums> {
    let mut moved = vec![Sums::default(); OBSERVED + 1];
    for ((a, b), swaps) in a.iter().zip(b).zip(swaps).filter(|((a, b), _)| a.sums != b.sums) {
        let mut gain = b.sums;
        gain -= &a.sums;
        each_draw(swaps, |draw| moved[draw] += &gain);
    }
    moved
}

/// In each draw, the distinct n-grams of a side that holds `taken`'s reply where it swaps.
fn distinct(
    kept: &[Tally],
    taken: &[Tally],
    swaps: &[Draws],
    order: usize,
    ids: usize,
) -> Vec<usize> {
    // Only the ids that these two use get a place, which bounds the memory by their text.
    let (mut places, mut absent) = (vec![None; ids], Vec::<Draws>::new());
    for ((kept, taken), swaps) in kept.iter().zip(taken).zip(swaps) {
        for (tally, away) in [(kept, *swaps), (taken, swaps.map(|bits| !bits))] {
            for &id in &tally.ngrams[order] {
                let place = *places[id as usize].get_or_insert_with(|| {
                    absent.push(away);
                    absent.len() - 1
                });
                absent[place].iter_mut().zip(away).for_each(|(bits, away)| *bits &= away);
            }
        }
    }
    let mut counts = vec![absent.len(); size_of::<Draws>() * 8];
    absent.iter().for_each(|draws| each_draw(draws, |draw| counts[draw] -= 1));
    counts
}
