//! BLEU (Papineni et al. 2002) in NLTK's and sacreBLEU's variants.

use std::{hash::Hash, ops::AddAssign};

use rustc_hash::{FxBuildHasher, FxHashMap};

const ORDER: usize = 4;

/// What corpus BLEU needs of a sentence. A corpus's counts are the sum of its sentences'.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Counts {
    matches: [usize; ORDER],
    ngrams: [usize; ORDER],
    /// Sentences too short for an n-gram, to each of which NLTK gives a denominator of 1.
    too_short: [usize; ORDER],
    reference_length: usize,
}

impl Counts {
    pub fn new(hypothesis: &[u32], references: &[Vec<u32>]) -> Self {
        let ngrams = std::array::from_fn(|n| hypothesis.len().saturating_sub(n));
        let lengths = references.iter().map(Vec::len);
        let closest = lengths.min_by_key(|&length| (length.abs_diff(hypothesis.len()), length));
        Self {
            matches: std::array::from_fn(|n| clipped_matches(hypothesis, references, n + 1)),
            ngrams,
            too_short: ngrams.map(|count| usize::from(count == 0)),
            reference_length: closest.unwrap_or(0),
        }
    }

    /// NLTK's `corpus_bleu` without smoothing.
    pub fn nltk(&self, order: usize) -> f64 {
        self.combine(
            (0..order).map(|n| {
                self.matches[n] as f64 / (self.ngrams[n] + self.too_short[n]).max(1) as f64
            }),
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

    fn combine(&self, precisions: impl ExactSizeIterator<Item = f64>) -> f64 {
        bleu(precisions, self.ngrams[0], self.reference_length)
    }
}

impl AddAssign<&Self> for Counts {
    fn add_assign(&mut self, other: &Self) {
        for n in 0..ORDER {
            self.matches[n] += other.matches[n];
            self.ngrams[n] += other.ngrams[n];
            self.too_short[n] += other.too_short[n];
        }
        self.reference_length += other.reference_length;
    }
}

/// NLTK's `sentence_bleu` with equal weights up to `order`, from 0 to 1. Smoothing method 1 counts
/// a tenth of a match for an order that has none, unless no word matches at all.
pub fn sentence_bleu<T: Eq + Hash>(hypothesis: &[T], reference: &[T], order: usize) -> f64 {
    let mut matches = usize::MAX;
    let precisions = (0..order).map(|n| {
        // A longer n-gram cannot match where no shorter one does.
        if matches > 0 {
            matches = clipped_matches(hypothesis, &[reference], n + 1);
        }
        let least = if n == 0 { 0.0 } else { 0.1 };
        (matches as f64).max(least) / hypothesis.len().saturating_sub(n).max(1) as f64
    });
    bleu(precisions, hypothesis.len(), reference.len())
}

/// The precisions' geometric mean, times the brevity penalty.
fn bleu(precisions: impl ExactSizeIterator<Item = f64>, length: usize, reference: usize) -> f64 {
    let order = precisions.len();
    if length == 0 || order == 0 {
        return 0.0;
    }
    let brevity = (1.0 - reference as f64 / length as f64).min(0.0);
    (brevity + precisions.map(f64::ln).sum::<f64>() / order as f64).exp()
}

/// The hypothesis's n-grams, each counted at most as often as any one reference holds it.
fn clipped_matches<T: Eq + Hash>(
    hypothesis: &[T],
    references: &[impl AsRef<[T]>],
    n: usize,
) -> usize {
    #[derive(Default)]
    struct Seen {
        in_hypothesis: usize,
        in_this_reference: usize,
        in_any_reference: usize,
    }
    let mut ngrams =
        FxHashMap::<_, Seen>::with_capacity_and_hasher(hypothesis.len(), FxBuildHasher);
    for ngram in hypothesis.windows(n) {
        ngrams.entry(ngram).or_default().in_hypothesis += 1;
    }
    for reference in references {
        ngrams.values_mut().for_each(|seen| seen.in_this_reference = 0);
        for ngram in reference.as_ref().windows(n) {
            if let Some(seen) = ngrams.get_mut(ngram) {
                seen.in_this_reference += 1;
                seen.in_any_reference = seen.in_any_reference.max(seen.in_this_reference);
            }
        }
    }
    ngrams.values().map(|seen| seen.in_hypothesis.min(seen.in_any_reference)).sum()
}
