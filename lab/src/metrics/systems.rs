//! Gathers runs into the rows of a table, and decides which of their figures can be compared.
//!
//! A system is one experiment, run under one or more seeds. The first system is the baseline, and
//! every other is tested against it.

use std::cell::OnceCell;

use super::{
    collapse::{Collapse, CollapseDetector},
    interval::{Estimate, estimate},
    measure::{Basis, Measure},
    outcome::Outcome,
    significance::PValues,
    tally::Scorer,
};
use crate::experiment::{Experiment, TokenizerKind};

/// The runs of one name that differ in nothing but their seed.
pub struct System<'a> {
    /// The runs' name. If another experiment had it first, a number follows, as in `teacher (2)`.
    pub name: String,
    /// There is at least one run.
    pub runs: Vec<&'a Outcome>,
    /// What this system does not share with the baseline.
    unshared: Vec<Basis>,
    collapses: OnceCell<Vec<Collapse<'a>>>,
}

/// Every system of a comparison. The p-values are computed once, when they are first asked for.
pub struct Systems<'a> {
    /// The systems are in the order of their first runs.
    pub all: Vec<System<'a>>,
    p_values: OnceCell<Vec<Option<PValues>>>,
}

impl<'a> Systems<'a> {
    pub fn new(outcomes: &'a [Outcome]) -> Self {
        let mut all: Vec<System> = Vec::new();
        for run in outcomes {
            if let Some(system) = all.iter_mut().find(|system| system.is_continued_by(run)) {
                system.runs.push(run);
                continue;
            }
            let name = match all.iter().filter(|system| system.first().name == run.name).count() {
                0 => run.name.clone(),
                earlier => format!("{} ({})", run.name, earlier + 1),
            };
            let unshared = unshared(run, &outcomes[0]);
            all.push(System { name, runs: vec![run], unshared, collapses: OnceCell::new() });
        }
        Self { all, p_values: OnceCell::new() }
    }

    /// Each system with its p-values against the baseline. There are none for the baseline itself,
    /// for a system that shares no seed with it, or for one whose text scores do not compare.
    pub fn with_p_values(&self) -> impl Iterator<Item = (&System<'a>, Option<&PValues>)> {
        let p_values = self.p_values.get_or_init(|| {
            let mut scorer = None;
            let test = |(place, system): (usize, &System<'a>)| {
                let (baseline, seeds) =
                    (self.all[0].first(), system.replies_paired_with(&self.all[0]));
                let comparable = Measure::with_p_values().all(|it| system.mismatch(it).is_none());
                if place == 0 || !comparable || seeds.is_empty() || baseline.samples.is_empty() {
                    return None;
                }
                let scorer = scorer.get_or_insert_with(|| {
                    Scorer::new(&baseline.references(), baseline.experiment.decoding.tokenize)
                });
                let seeds: Vec<_> = seeds.iter().map(|[a, b]| [&a[..], &b[..]]).collect();
                Some(scorer.p_values(&seeds))
            };
            self.all.iter().enumerate().map(test).collect()
        });
        self.all.iter().zip(p_values.iter().map(Option::as_ref))
    }
}

impl<'a> System<'a> {
    /// The first run, which stands for all in whatever the seeds share.
    pub fn first(&self) -> &'a Outcome {
        self.runs[0]
    }

    /// A measure's mean and interval over the seeds, or `None` if a seed lacks the measure.
    pub fn estimate(&self, measure: &Measure) -> Option<Estimate> {
        let values = self.runs.iter().map(|run| measure.of(&run.summary));
        Some(estimate(&values.collect::<Option<Vec<_>>>()?))
    }

    /// What keeps this system's value of a measure from being compared with the baseline's.
    pub fn mismatch(&self, measure: &Measure) -> Option<Basis> {
        measure.requires.iter().copied().find(|&basis| !self.shares(basis))
    }

    /// Whether this system and the baseline have the same test set, or the same tokens.
    pub fn shares(&self, basis: Basis) -> bool {
        !self.unshared.contains(&basis)
    }

    /// The evidence from each run whose replies have collapsed.
    pub fn collapses(&self) -> &[Collapse<'a>] {
        self.collapses.get_or_init(|| {
            let references = self.first().samples.iter().flat_map(|sample| &sample.references);
            let references: Vec<&str> = references.map(String::as_str).collect();
            let detector = CollapseDetector::new(&references);
            self.runs.iter().filter_map(|&run| detector.check(&run.replies())).collect()
        })
    }

    /// Whether `run` is this experiment again, on the same data and under a new seed.
    fn is_continued_by(&self, run: &Outcome) -> bool {
        let (first, seed) = (self.first(), run.experiment.seed);
        first.name == run.name
            && self.runs.iter().all(|other| other.experiment.seed != seed)
            && first.summary.provenance.data_hash == run.summary.provenance.data_hash
            && unshared(first, run).is_empty()
            && Experiment { seed, ..first.experiment.clone() }.difference(&run.experiment).is_none()
    }

    /// The baseline's replies and this system's, for each seed that both ran.
    fn replies_paired_with(&self, baseline: &Self) -> Vec<[Vec<&'a str>; 2]> {
        let pair = |&run: &&'a Outcome| {
            let seed = run.experiment.seed;
            let other = *baseline.runs.iter().find(|other| other.experiment.seed == seed)?;
            Some([other.replies(), run.replies()])
        };
        self.runs.iter().filter_map(pair).collect()
    }
}

/// What two runs do not share, of the things that a measure can depend on.
fn unshared(a: &Outcome, b: &Outcome) -> Vec<Basis> {
    let tokenize = |run: &Outcome| run.experiment.decoding.tokenize;
    let shared = [
        (Basis::TestSet, same_test_set(a, b)),
        (Basis::ModelTokens, same_model_tokens(a, b)),
        (Basis::ScoringTokens, tokenize(a) == tokenize(b)),
    ];
    shared.into_iter().filter_map(|(basis, same)| (!same).then_some(basis)).collect()
}

/// Whether two hashes are equal, or `None` if either result was stored without its hash.
fn same_hash(a: &str, b: &str) -> Option<bool> {
    (!a.is_empty() && !b.is_empty()).then(|| a == b)
}

/// Whether two runs replied to the same contexts, with the same references, in the same order.
fn same_test_set(a: &Outcome, b: &Outcome) -> bool {
    let same_text = || {
        let mut samples = a.samples.iter().zip(&b.samples);
        samples.all(|(a, b)| a.context == b.context && a.references == b.references)
    };
    let [ours, theirs] = [a, b].map(|run| &run.summary.provenance.test_hash);
    a.samples.len() == b.samples.len() && same_hash(ours, theirs).unwrap_or_else(same_text)
}

/// Whether two models read a sentence as the same tokens. Without the tokenisers' hashes, they are
/// taken to do so if they were learnt from the same data under the same settings.
fn same_model_tokens(a: &Outcome, b: &Outcome) -> bool {
    let cut_at = |run: &Outcome| run.experiment.data.cut.then_some(run.experiment.data.max_length);
    let recipe = |run: &Outcome| {
        let Experiment { data, decoding, training, .. } = &run.experiment;
        let split = (data.tokenizer == TokenizerKind::Word).then_some(decoding.tokenize);
        let origin = [run.summary.provenance.data_hash.clone(), training.from.clone()];
        (origin, data.tokenizer, data.vocabulary, data.lowercase, split)
    };
    let [ours, theirs] = [a, b].map(|run| &run.summary.provenance.tokenizer_hash);
    cut_at(a) == cut_at(b) && same_hash(ours, theirs).unwrap_or_else(|| recipe(a) == recipe(b))
}
