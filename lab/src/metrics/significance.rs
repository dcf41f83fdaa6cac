//! Tests whether two systems differ, by paired randomisation. A bootstrap would not do, because it
//! duplicates replies, which lowers Distinct by itself.
//!
//! Each random draw is one bit of a bit set, so one walk over the replies serves all the draws.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{
    measure::Measure,
    scores::TextScores,
    tally::{Scorer, Sums, Tally},
};
use crate::experiment::{
    Tokenize,
    random::{Key, Purpose},
};

/// The number of random swaps that a test makes.
pub const DRAWS: usize = 1000;
/// Sums taken in another order differ by rounding, and a tie must count as a hit.
const TIE: f64 = 1e-9;
/// The index of an extra draw that swaps nothing, and so gives the observed scores.
const OBSERVED: usize = DRAWS;
const BITS: usize = u32::BITS as usize;

/// A bit for each draw, and for [`OBSERVED`].
type Draws = [u32; OBSERVED / BITS + 1];

/// A p-value for each tested measure, under the measure's key.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct PValues(pub(super) BTreeMap<String, f64>);

impl PValues {
    /// Returns `None` for a measure that is not tested.
    pub fn of(&self, measure: &Measure) -> Option<f64> {
        self.0.get(measure.key).copied()
    }
}

/// Tests the difference between two systems' replies to the same contexts.
pub fn p_values(
    a: &[String],
    b: &[String],
    references: &[Vec<String>],
    tokenize: Tokenize,
) -> PValues {
    Scorer::new(references, tokenize).p_values([a, b])
}

/// Tests a mean by paired randomisation, given the two systems' difference on each context.
pub fn p_value_of_differences(differences: &[f64]) -> f64 {
    let mut gaps = vec![differences.iter().sum::<f64>(); OBSERVED + 1];
    for (context, difference) in differences.iter().enumerate() {
        each_draw(&swaps(context), |draw| gaps[draw] -= 2.0 * difference);
    }
    p_value(|draw| gaps[draw])
}

impl Scorer {
    /// A p-value is how often swapping two systems' replies at random, a context at a time, parts
    /// their scores at least as far as they really are: (hits + 1) / (draws + 1).
    pub fn p_values<S: AsRef<str>>(&mut self, systems: [&[S]; 2]) -> PValues {
        let [a, b] = systems.map(|replies| self.tally(replies).tallies);
        let swaps: Vec<Draws> = (0..a.len()).map(swaps).collect();
        let totals = [&a, &b].map(|tallies| total(tallies));
        let [first, second] = [[&a, &b], [&b, &a]].map(|[kept, taken]| {
            [0, 1].map(|order| distinct(kept, taken, &swaps, order, self.ids()[order]))
        });
        let scores = |(draw, moved): (usize, &Sums)| {
            let [mut ours, mut theirs] = totals;
            ours += moved;
            theirs -= moved;
            let sides = [(ours, &first), (theirs, &second)];
            sides.map(|(sums, distinct)| {
                sums.scores(a.len(), [distinct[0][draw], distinct[1][draw]])
            })
        };
        let scores: Vec<[TextScores; 2]> =
            moved(&a, &b, &swaps).iter().enumerate().map(scores).collect();
        let test = |measure: &Measure| {
            let score =
                |draw: usize, side: usize| measure.of_text(&scores[draw][side]).unwrap_or_default();
            (measure.key.into(), p_value(|draw| score(draw, 0) - score(draw, 1)))
        };
        PValues(Measure::with_p_values().map(test).collect())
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

/// Counts, for each draw, the distinct n-grams of a system that has `taken`'s reply for each
/// swapped context and `kept`'s for the others.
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
