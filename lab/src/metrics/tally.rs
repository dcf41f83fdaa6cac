//! Counts for each reply, from which any mixture of systems is scored without reading text again.

use std::hash::Hash;

use rustc_hash::FxHashMap;

use super::{
    TextScores,
    bleu::{Counts, sentence_bleu},
    tokens::{sacrebleu_tokenizer, tokens},
};
use crate::experiment::Tokenize;

/// One reply's part in every score.
pub(super) struct Tally {
    nltk: Counts,
    sacrebleu: Counts,
    best_bleu2: f64,
    words: Vec<u32>,
    bigrams: Vec<u32>,
}

pub(super) struct Scorer<'a> {
    references: &'a [Vec<String>],
    tokenize: Tokenize,
    words: FxHashMap<String, u32>,
    bigrams: FxHashMap<[u32; 2], u32>,
}

impl<'a> Scorer<'a> {
    pub fn new(references: &'a [Vec<String>], tokenize: Tokenize) -> Self {
        Self { references, tokenize, words: FxHashMap::default(), bigrams: FxHashMap::default() }
    }

    /// One tally for each context.
    pub fn tally(&mut self, hypotheses: &[String]) -> Vec<Tally> {
        let (tokenize, sacrebleu_tokens) = (self.tokenize, sacrebleu_tokenizer(self.references));
        let pairs = hypotheses.iter().zip(self.references);
        let tallies = pairs.map(|(hypothesis, references)| {
            let (words, theirs) = self.encode(hypothesis, references, sacrebleu_tokens);
            let sacrebleu = Counts::new(&words, &theirs);
            let (words, ours) = self.encode(hypothesis, references, |text| tokens(text, tokenize));
            Tally {
                nltk: Counts::new(&words, &ours),
                sacrebleu,
                best_bleu2: ours.iter().map(|r| sentence_bleu(&words, r, 2)).fold(0.0, f64::max),
                bigrams: words
                    .windows(2)
                    .map(|w| intern(&mut self.bigrams, [w[0], w[1]]))
                    .collect(),
                words,
            }
        });
        tallies.collect()
    }

    /// The scores of a corpus, given a tally from this scorer for each of its contexts.
    pub fn total<'t>(&self, tallies: impl IntoIterator<Item = &'t Tally>) -> TextScores {
        let (mut nltk, mut sacrebleu) = (Counts::default(), Counts::default());
        let (mut replies, mut length, mut best_bleu2) = (0_usize, 0_usize, 0.0);
        let mut words = vec![false; self.words.len()];
        let mut bigrams = vec![false; self.bigrams.len()];
        for tally in tallies {
            nltk += &tally.nltk;
            sacrebleu += &tally.sacrebleu;
            replies += 1;
            length += tally.words.len();
            best_bleu2 += tally.best_bleu2;
            tally.words.iter().for_each(|&id| words[id as usize] = true);
            tally.bigrams.iter().for_each(|&id| bigrams[id as usize] = true);
        }
        let distinct =
            |seen: &[bool]| seen.iter().filter(|&&seen| seen).count() as f64 / length.max(1) as f64;
        TextScores {
            bleu2: 100.0 * nltk.nltk(2),
            bleu4: 100.0 * nltk.nltk(4),
            dist1: 100.0 * distinct(&words),
            dist2: 100.0 * distinct(&bigrams),
            ah_bleu2: 100.0 * best_bleu2 / replies.max(1) as f64,
            sacrebleu: 100.0 * sacrebleu.sacrebleu(),
        }
    }

    fn encode(
        &mut self,
        hypothesis: &str,
        references: &[String],
        split: impl Fn(&str) -> Vec<String>,
    ) -> (Vec<u32>, Vec<Vec<u32>>) {
        let mut ids = |text: &str| -> Vec<u32> {
            split(text).into_iter().map(|word| intern(&mut self.words, word)).collect()
        };
        let hypothesis = ids(hypothesis);
        (hypothesis, references.iter().map(|text| ids(text)).filter(|r| !r.is_empty()).collect())
    }
}

fn intern<T: Eq + Hash>(ids: &mut FxHashMap<T, u32>, item: T) -> u32 {
    let next = ids.len() as u32;
    *ids.entry(item).or_insert(next)
}
