//! Runs gathered by name, with tests against the first name.

use std::cell::OnceCell;

use super::systems::Scoring;
use crate::metrics::{PValues, Scorer, outcome::Outcome};

/// The source of every table of runs. It makes its tests once, when one first needs them.
pub struct Comparison<'a> {
    /// In the order in which the names first appear.
    pub(crate) groups: Vec<Group<'a>>,
    tests: OnceCell<Vec<Option<PValues>>>,
}

/// The runs of one name, of which there is at least one.
pub(crate) struct Group<'a> {
    pub name: &'a str,
    pub runs: Vec<&'a Outcome>,
}

impl<'a> Comparison<'a> {
    pub fn new(outcomes: &'a [Outcome]) -> Self {
        let mut groups: Vec<Group> = Vec::new();
        for outcome in outcomes {
            let name = outcome.name.as_str();
            match groups.iter_mut().find(|group| group.name == name) {
                Some(group) => group.runs.push(outcome),
                None => groups.push(Group { name, runs: vec![outcome] }),
            }
        }
        Self { groups, tests: OnceCell::new() }
    }

    pub(super) fn runs(&self) -> impl Iterator<Item = &'a Outcome> {
        self.groups.iter().flat_map(|group| &group.runs).copied()
    }

    /// Each group with its p-values against the first. There is no test of a group against itself,
    /// or between runs that were scored differently.
    pub(super) fn tests(&self) -> impl Iterator<Item = (&Group<'a>, Option<PValues>)> {
        let tests = self.tests.get_or_init(|| {
            let mut scorer = None;
            let test = |group: &Group| {
                let seeds = group.paired_with(&self.groups[0])?;
                let scorer = scorer.get_or_insert_with(|| {
                    let first = self.groups[0].runs[0];
                    Scorer::new(&references(first), first.experiment.decoding.tokenize)
                });
                let seeds: Vec<_> = seeds.iter().map(|[a, b]| [&a[..], &b[..]]).collect();
                Some(scorer.p_values(&seeds))
            };
            self.groups.iter().map(test).collect()
        });
        self.groups.iter().zip(tests.iter().copied())
    }
}

impl Group<'_> {
    /// Both groups' replies, for each seed that both ran.
    fn paired_with<'r>(&'r self, baseline: &'r Group) -> Option<Vec<[Vec<&'r str>; 2]>> {
        let first = baseline.runs[0];
        let comparable = self.runs.iter().chain(&baseline.runs).all(|run| {
            same_test_set(run, first)
                && run.experiment.decoding.tokenize == first.experiment.decoding.tokenize
        });
        if self.name == baseline.name || first.samples.is_empty() || !comparable {
            return None;
        }
        let pair = |&run: &&'r Outcome| {
            let seed = run.experiment.seed;
            let other = *baseline.runs.iter().find(|other| other.experiment.seed == seed)?;
            Some([other, run].map(|run| run.samples.iter().map(|s| s.reply.as_str()).collect()))
        };
        Some(self.runs.iter().filter_map(pair).collect::<Vec<_>>())
            .filter(|seeds| !seeds.is_empty())
    }
}

/// Whether two runs replied to the same contexts, with the same references, in the same order.
pub fn same_test_set(a: &Outcome, b: &Outcome) -> bool {
    let mut samples = a.samples.iter().zip(&b.samples);
    a.samples.len() == b.samples.len()
        && samples.all(|(a, b)| a.context == b.context && a.references == b.references)
}

fn references(run: &Outcome) -> Vec<Vec<String>> {
    run.samples.iter().map(|sample| sample.references.clone()).collect()
}

impl Scoring {
    pub(super) fn of(run: &Outcome) -> Self {
        let experiment = &run.experiment;
        Self::new(&references(run), experiment.decoding.tokenize, experiment.data.lowercase)
    }
}
