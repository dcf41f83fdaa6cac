//! BLEU (Papineni et al. 2002) in NLTK's and sacreBLEU's variants.

use std::{
    hash::Hash,
    ops::{AddAssign, SubAssign},
};

use super::ngrams::{Ngrams, ORDER};

/// What corpus BLEU needs of a sentence. A corpus's counts are the sum of its sentences', and a
/// difference of counts may be negative.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(super) struct Counts {
    matches: [i64; ORDER],
    ngrams: [i64; ORDER],
    /// Sentences too short for an n-gram, to each of which NLTK gives a denominator of 1.
    too_short: [i64; ORDER],
    reference_length: i64,
}

impl Counts {
    pub fn new(
        length: usize,
        matches: [usize; ORDER],
        reference_lengths: impl IntoIterator<Item = usize>,
    ) -> Self {
        let ngrams = std::array::from_fn(|n| length.saturating_sub(n) as i64);
        let closest = reference_lengths.into_iter().min_by_key(|&r| (r.abs_diff(length), r));
        Self {
            matches: matches.map(|count| count as i64),
            ngrams,
            too_short: ngrams.map(|count| i64::from(count == 0)),
            reference_length: closest.unwrap_or(0) as i64,
        }
    }

    /// The hypotheses' tokens.
    pub fn length(&self) -> i64 {
        self.ngrams[0]
    }

    /// NLTK's `corpus_bleu` without smoothing.
    pub fn nltk(&self, order: usize) -> f64 {
        self.combine((0..order).map(|n| self.matches[n] as f64 / self.denominator(n)))
    }

    /// NLTK's smoothing method 1 counts a tenth of a match for an order that has none, unless no
    /// word matches at all.
    pub fn nltk_smoothed(&self, order: usize) -> f64 {
        let least = |n: usize| if n == 0 { 0.0 } else { 0.1 };
        self.combine(
            (0..order).map(|n| (self.matches[n] as f64).max(least(n)) / self.denominator(n)),
        )
    }

    /// sacreBLEU's `exp` smoothing: the k-th order without a match counts 1/2ᵏ of one.
    pub fn sacrebleu(&self) -> f64 {
        if self.matches[0] == 0 || self.ngrams.contains(&0) {
            return 0.0;
        }
        let mut credit = 1.0;
        self.combine((0..ORDER).map(|n| {
            if self.matches[n] == 0 {
                credit /= 2.0;
            }
            (self.matches[n] as f64).max(credit) / self.ngrams[n] as f64
        }))
    }

    fn denominator(&self, n: usize) -> f64 {
        (self.ngrams[n] + self.too_short[n]).max(1) as f64
    }

    /// The precisions' geometric mean, times the brevity penalty.
    fn combine(&self, precisions: impl ExactSizeIterator<Item = f64>) -> f64 {
        let order = precisions.len();
        if self.length() == 0 || order == 0 {
            return 0.0;
        }
        let brevity = (1.0 - self.reference_length as f64 / self.length() as f64).min(0.0);
        (brevity + precisions.product::<f64>().ln() / order as f64).exp()
    }

    #[inline]
    fn update(&mut self, other: &Self, change: impl Fn(&mut i64, i64)) {
        for n in 0..ORDER {
            change(&mut self.matches[n], other.matches[n]);
            change(&mut self.ngrams[n], other.ngrams[n]);
            change(&mut self.too_short[n], other.too_short[n]);
        }
        change(&mut self.reference_length, other.reference_length);
    }
}

impl AddAssign<&Self> for Counts {
    #[inline]
    fn add_assign(&mut self, other: &Self) {
        self.update(other, i64::add_assign);
    }
}

impl SubAssign<&Self> for Counts {
    fn sub_assign(&mut self, other: &Self) {
        self.update(other, i64::sub_assign);
    }
}

/// NLTK's `sentence_bleu`, from 0 to 1, with smoothing method 1 and equal weights up to `order`,
/// which is at most 4.
pub fn sentence_bleu<T: Copy + Eq + Hash>(hypothesis: &[T], reference: &[T], order: usize) -> f64 {
    let mut ngrams = Ngrams::default();
    ngrams.load(hypothesis);
    bleu_of_loaded(&mut ngrams, hypothesis.len(), reference, order)
}

/// [`sentence_bleu`] of the hypothesis of `length` tokens that `ngrams` holds.
pub(super) fn bleu_of_loaded<T: Copy + Eq + Hash>(
    ngrams: &mut Ngrams<T>,
    length: usize,
    reference: &[T],
    order: usize,
) -> f64 {
    Counts::new(length, ngrams.match_reference(reference), [reference.len()]).nltk_smoothed(order)
}

/// For each of `hypotheses`, its best [`sentence_bleu`] within each of the `groups` of references.
pub fn best_bleu_in_groups<T: Copy + Eq + Hash>(
    hypotheses: &[Vec<T>],
    groups: &[&[Vec<T>]],
    order: usize,
) -> Vec<Vec<f64>> {
    let mut ngrams = Ngrams::default();
    let of_hypothesis = |words: &Vec<T>| {
        ngrams.load(words);
        let best = |group: &&[Vec<T>]| {
            group
                .iter()
                .map(|it| bleu_of_loaded(&mut ngrams, words.len(), it, order))
                .fold(0.0, f64::max)
        };
        groups.iter().map(best).collect()
    };
    hypotheses.iter().map(of_hypothesis).collect()
}

/// Each text's mean [`sentence_bleu`] against all the others.
pub fn mean_bleu_against_others<T: Copy + Eq + Hash>(texts: &[&[T]], order: usize) -> Vec<f64> {
    let mut ngrams = Ngrams::default();
    let of_text = |(place, text): (usize, &&[T])| {
        ngrams.load(text);
        let others = texts[..place].iter().chain(&texts[place + 1..]);
        let sum: f64 = others.map(|it| bleu_of_loaded(&mut ngrams, text.len(), it, order)).sum();
        sum / (texts.len() - 1).max(1) as f64
    };
    texts.iter().enumerate().map(of_text).collect()
}
