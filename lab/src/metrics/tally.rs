//! Counts for each reply, from which any mixture of systems is scored without reading text again.

use std::ops::{AddAssign, SubAssign};

use rustc_hash::FxHashMap;

use super::{
    bleu::{Counts, bleu_of_loaded},
    interval::estimate,
    ngrams::Ngrams,
    others::Others,
    scores::TextScores,
    tokens::{Splitter, words},
};
use crate::experiment::Tokenize;

/// The number of commonest replies whose share is reported.
const COMMONEST: usize = 10;

/// The counts that can be summed over replies to give a corpus's scores.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Sums {
    nltk: Counts,
    sacrebleu: Counts,
    best_bleu2: f64,
    relevance: f64,
}

impl Sums {
    /// The scores that follow from these sums and from the numbers of distinct words and bigrams.
    /// Only these can have p-values. The other scores are left at 0.
    pub fn scores(&self, replies: usize, distinct: [usize; 2]) -> TextScores {
        let [dist1, dist2] = distinct.map(|count| count as f64 / self.nltk.length().max(1) as f64);
        TextScores {
            bleu2: 100.0 * self.nltk.nltk(2),
            bleu4: 100.0 * self.nltk.nltk(4),
            dist1: 100.0 * dist1,
            dist2: 100.0 * dist2,
            ah_bleu2: 100.0 * (self.best_bleu2 / replies.max(1) as f64),
            relevance: (replies > 1).then(|| 100.0 * (self.relevance / replies as f64)),
            sacrebleu: 100.0 * self.sacrebleu.sacrebleu(),
            ..TextScores::default()
        }
    }
}

impl AddAssign<&Self> for Sums {
    #[inline]
    fn add_assign(&mut self, other: &Self) {
        self.nltk += &other.nltk;
        self.sacrebleu += &other.sacrebleu;
        self.best_bleu2 += other.best_bleu2;
        self.relevance += other.relevance;
    }
}

impl SubAssign<&Self> for Sums {
    fn sub_assign(&mut self, other: &Self) {
        self.nltk -= &other.nltk;
        self.sacrebleu -= &other.sacrebleu;
        self.best_bleu2 -= other.best_bleu2;
        self.relevance -= other.relevance;
    }
}

/// One reply's part in every score.
pub(super) struct Tally {
    pub sums: Sums,
    /// The ids of its words, and of its bigrams.
    pub ngrams: [Vec<u32>; 2],
}

/// A system's tallies, one for each context, and its scores.
pub(super) struct Tallied {
    pub tallies: Vec<Tally>,
    pub scores: TextScores,
}

/// Gives each different word a number.
#[derive(Default)]
struct WordIds(FxHashMap<String, u32>);

impl WordIds {
    fn encode(&mut self, text: &str, splitter: Splitter) -> Vec<u32> {
        let id = |word: &str| match self.0.get(word) {
            Some(&id) => id,
            None => {
                let next = self.0.len() as u32;
                *self.0.entry(word.into()).or_insert(next)
            }
        };
        words(&splitter.spaced(text)).map(id).collect()
    }
}

/// One context's references as word ids.
struct References {
    ours: Vec<Vec<u32>>,
    /// The same references as sacreBLEU splits them, if that may differ from our splitting.
    theirs: Option<Vec<Vec<u32>>>,
}

/// A reply's n-gram matches against all of its references at once, and against each alone.
#[derive(Clone, Copy, Default)]
struct Matches {
    together: Counts,
    pair_by_pair: Counts,
    best_bleu2: f64,
}

/// Scores any number of systems against references that it splits once.
pub struct Scorer {
    references: Vec<References>,
    others: Others,
    splitters: [Splitter; 2],
    words: WordIds,
    bigrams: FxHashMap<[u32; 2], u32>,
    ngrams: Ngrams<u32>,
}

impl Scorer {
    /// `references[i]` are all the references of context i. A blank one is no reference.
    pub fn new(references: &[Vec<String>], tokenize: Tokenize) -> Self {
        let tokenize = tokenize.for_references(references);
        let (ours, theirs) = (Splitter::ours(tokenize), Splitter::sacrebleu(references, tokenize));
        let mut ids = WordIds::default();
        let encode = |texts: &Vec<String>| {
            let given = || texts.iter().filter(|text| words(text).next().is_some());
            let mut split = |splitter| given().map(|text| ids.encode(text, splitter)).collect();
            let alike = given().all(|text| ours.agrees(theirs, text));
            References { ours: split(ours), theirs: (!alike).then(|| split(theirs)) }
        };
        Self {
            references: references.iter().map(encode).collect(),
            others: Others::new(references.len(), references.iter().map(Vec::len).sum()),
            splitters: [ours, theirs],
            words: ids,
            bigrams: FxHashMap::default(),
            ngrams: Ngrams::default(),
        }
    }

    /// Takes a sixth of the time over relevance, which is then steady to about 0.2.
    pub fn rough(mut self) -> Self {
        self.others.count = self.others.count.div_ceil(6);
        self
    }

    /// The AH-BLEU-2 of giving `reply` to every context.
    pub fn constant(&mut self, reply: &str) -> f64 {
        let words = self.words.encode(reply, self.splitters[0]);
        self.ngrams.load(&words);
        let each = self.references.iter().map(|it| best_bleu2(&mut self.ngrams, &words, &it.ours));
        100.0 * each.sum::<f64>() / self.references.len().max(1) as f64
    }

    /// [`TextScores::loops`] of the references themselves.
    pub fn loops_in_references(&mut self) -> f64 {
        let mut loops = [0; 2];
        for reference in self.references.iter().flat_map(|it| &it.ours) {
            self.ngrams.load(reference);
            add(&mut loops, self.ngrams.loops());
        }
        percent(loops[0], loops[1])
    }

    /// Scores one reply for each context.
    pub fn score(&mut self, replies: &[impl AsRef<str>]) -> TextScores {
        self.tally(replies).scores
    }

    /// How many words and bigrams have an id.
    pub(super) fn ids(&self) -> [usize; 2] {
        [self.words.0.len(), self.bigrams.len()]
    }

    pub(super) fn tally(&mut self, replies: &[impl AsRef<str>]) -> Tallied {
        let [ours, theirs] = self.splitters;
        let (mut total, mut pair_by_pair) = (Sums::default(), Counts::default());
        let (mut tallies, mut length_by_pair, mut repeats) = (Vec::new(), 0, 0);
        let mut loops = [0; 2];
        for (reply, references) in replies.iter().map(AsRef::as_ref).zip(&self.references) {
            let words = self.words.encode(reply, ours);
            let nltk = match_references(&mut self.ngrams, &words, &references.ours);
            repeats += usize::from(self.ngrams.repeats_a_bigram());
            add(&mut loops, self.ngrams.loops());
            let others = self.others.of(tallies.len()).map(|other| &self.references[other].ours);
            let elsewhere: f64 = others.map(|it| best_bleu2(&mut self.ngrams, &words, it)).sum();
            let sacrebleu = match &references.theirs {
                None if ours.agrees(theirs, reply) => nltk,
                split => match_references(
                    &mut self.ngrams,
                    &self.words.encode(reply, theirs),
                    split.as_ref().unwrap_or(&references.ours),
                ),
            };
            let sums = Sums {
                nltk: nltk.together,
                sacrebleu: sacrebleu.together,
                best_bleu2: nltk.best_bleu2,
                relevance: nltk.best_bleu2 - elsewhere / self.others.count.max(1) as f64,
            };
            total += &sums;
            pair_by_pair += &sacrebleu.pair_by_pair;
            length_by_pair += words.len() * references.ours.len().max(1);
            let bigrams = words.windows(2).map(|pair| {
                let next = self.bigrams.len() as u32;
                *self.bigrams.entry([pair[0], pair[1]]).or_insert(next)
            });
            let bigrams = bigrams.collect();
            tallies.push(Tally { sums, ngrams: [words, bigrams] });
        }

        let distinct = [0, 1].map(|order| {
            let mut seen = vec![false; self.ids()[order]];
            let ids = tallies.iter().flat_map(|tally| &tally.ngrams[order]);
            ids.filter(|&&id| !std::mem::replace(&mut seen[id as usize], true)).count()
        });
        let relevances: Vec<f64> = tallies.iter().map(|it| 100.0 * it.sums.relevance).collect();
        let scores = TextScores {
            dist1_per_pair: percent(distinct[0], length_by_pair),
            dist2_per_pair: percent(distinct[1], length_by_pair),
            sacrebleu_per_pair: 100.0 * pair_by_pair.sacrebleu(),
            top10: percent(commonest(&tallies), tallies.len()),
            relevance_margin: estimate(&relevances).margin,
            loops: Some(percent(loops[0], loops[1])),
            repeats: percent(repeats, tallies.len()),
            reply_length: total.nltk.length() as f64 / tallies.len().max(1) as f64,
            ..total.scores(tallies.len(), distinct)
        };
        Tallied { tallies, scores }
    }
}

fn percent(part: usize, whole: usize) -> f64 {
    100.0 * (part as f64 / whole.max(1) as f64)
}

fn add(totals: &mut [usize; 2], counts: [usize; 2]) {
    *totals = [totals[0] + counts[0], totals[1] + counts[1]];
}

/// The BLEU-2 of `reply`, whose n-grams are loaded, against the closest of `references`.
fn best_bleu2(ngrams: &mut Ngrams<u32>, reply: &[u32], references: &[Vec<u32>]) -> f64 {
    references.iter().map(|it| bleu_of_loaded(ngrams, reply.len(), it, 2)).fold(0.0, f64::max)
}

fn match_references(ngrams: &mut Ngrams<u32>, reply: &[u32], references: &[Vec<u32>]) -> Matches {
    ngrams.load(reply);
    let mut matches = Matches::default();
    for reference in references {
        let alone = Counts::new(reply.len(), ngrams.match_reference(reference), [reference.len()]);
        matches.pair_by_pair += &alone;
        matches.best_bleu2 = matches.best_bleu2.max(alone.nltk_smoothed(2));
    }
    matches.together = Counts::new(reply.len(), ngrams.matches(), references.iter().map(Vec::len));
    matches
}

/// How many replies are one of the commonest.
fn commonest(tallies: &[Tally]) -> usize {
    let mut counts = FxHashMap::<&[u32], usize>::default();
    for tally in tallies {
        *counts.entry(&tally.ngrams[0]).or_default() += 1;
    }
    let mut counts: Vec<usize> = counts.into_values().collect();
    counts.sort_unstable();
    counts.iter().rev().take(COMMONEST).sum()
}
