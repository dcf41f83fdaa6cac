//! Gathers runs into the rows of a table, and decides which of their figures can be compared.
//!
//! A system is one experiment, run under one or more seeds. The first system is the baseline, and
//! every other is tested against it.

use std::cell::OnceCell;

use super::{
    collapse::{Collapse, CollapseDetector},
    controls::Controls,
    interval::{Estimate, estimate, p_value_over_seeds},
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

    /// Each system with its p-values against the baseline. They are over seeds if the two share
    /// several, and otherwise over contexts. There are none for the baseline itself, for a system
    /// that shares no seed with it, or for one whose text scores do not compare.
    pub fn with_p_values(&self) -> impl Iterator<Item = (&System<'a>, Option<&PValues>)> {
        let p_values = self.p_values.get_or_init(|| {
            let mut scorer = None;
            let test = |(place, system): (usize, &System<'a>)| {
                let baseline = &self.all[0];
                if place == 0 || Measure::with_p_values().any(|it| system.mismatch(it).is_some()) {
                    return None;
                }
                match system.paired_with(baseline)[..] {
                    [] => None,
                    [[first, _]] if first.samples.is_empty() => None,
                    [[first, second]] => {
                        let new =
                            || Scorer::new(&first.references(), first.experiment.decoding.tokenize);
                        Some(
                            scorer
                                .get_or_insert_with(new)
                                .p_values([&first.replies(), &second.replies()]),
                        )
                    }
                    _ => {
                        let test = |measure: &Measure| {
                            let differences = system.differences(baseline, measure)?;
                            Some((measure.key.into(), p_value_over_seeds(&differences)))
                        };
                        Some(PValues(Measure::with_p_values().filter_map(test).collect()))
                    }
                }
            };
            self.all.iter().enumerate().map(test).collect()
        });
        self.all.iter().zip(p_values.iter().map(Option::as_ref))
    }

    /// The controls of the baseline's test set, with the best of all the runs' constant replies.
    pub fn controls(&self) -> Controls {
        let scored_alike =
            |it: &&System| it.shares(Basis::TestSet) && it.shares(Basis::ScoringTokens);
        let runs = self.all.iter().filter(scored_alike).flat_map(|system| &system.runs);
        Controls::best(runs.map(|run| &run.summary.controls))
    }

    /// The two measures that a comparison is judged by.
    pub fn main_measures(&self) -> [&'static Measure; 2] {
        let Outcome { summary, samples, .. } = self.all[0].first();
        // In translation nearly all of a reply's overlap is with its own reference.
        let has_one_answer = 2 * samples.iter().filter(|it| it.references.len() == 1).count()
            > samples.len()
            && summary
                .text
                .relevance
                .is_some_and(|it| it > (0.7 * summary.text.ah_bleu2).max(10.0));
        let keys = match summary.text.relevance {
            _ if summary.exposure.recovery.is_some() => ["regret", "recovery"],
            _ if has_one_answer => ["bleu4", "ppl"],
            Some(_) => ["relevance", "dist2"],
            None => ["ah_bleu2", "dist2"],
        };
        keys.map(|key| Measure::find(key).expect("these are keys of measures"))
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

    /// The baseline's run and this system's, for each seed that both ran.
    pub fn paired_with<'s>(&'s self, baseline: &'s System) -> Vec<[&'s Outcome; 2]> {
        let pair = |&run: &&'a Outcome| {
            let seed = run.experiment.seed;
            Some([*baseline.runs.iter().find(|other| other.experiment.seed == seed)?, run])
        };
        self.runs.iter().filter_map(pair).collect()
    }

    /// This system's value minus the baseline's, for each seed that both ran. It is `None` if there
    /// is no such seed, or if the values are lacking or do not compare.
    pub fn differences(&self, baseline: &System, measure: &Measure) -> Option<Vec<f64>> {
        let difference = |[theirs, ours]: [&Outcome; 2]| {
            Some(measure.of(&ours.summary)? - measure.of(&theirs.summary)?)
        };
        let differences: Option<Vec<_>> =
            self.paired_with(baseline).into_iter().map(difference).collect();
        differences.filter(|it| !it.is_empty() && self.mismatch(measure).is_none())
    }
}

/// What two runs do not share, of the things that a measure can depend on.
fn unshared(a: &Outcome, b: &Outcome) -> Vec<Basis> {
    let shared = [
        (Basis::TestSet, same_test_set(a, b)),
        (Basis::ModelTokens, same_model_tokens(a, b)),
        (
            Basis::ScoringTokens,
            a.experiment.decoding.tokenize == b.experiment.decoding.tokenize
                || a.tokenize() == b.tokenize(),
        ),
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
