//! Runs gathered by sampler, with means over seeds and tests against the first sampler.

use serde_json::{Map, Value, json};

use crate::{
    metrics::{Estimate, TextScores, estimate, p_values_across_seeds},
    outcome::{Outcome, Summary},
};

/// One sampler's runs, of which there is at least one.
pub(super) struct Group<'a> {
    pub name: &'a str,
    pub runs: Vec<&'a Outcome>,
}

/// In the order in which the samplers first appear.
pub(super) fn groups(outcomes: &[Outcome]) -> Vec<Group<'_>> {
    let mut groups: Vec<Group> = Vec::new();
    for outcome in outcomes {
        let name = outcome.name.as_str();
        match groups.iter_mut().find(|group| group.name == name) {
            Some(group) => group.runs.push(outcome),
            None => groups.push(Group { name, runs: vec![outcome] }),
        }
    }
    groups
}

impl Group<'_> {
    pub fn estimate(&self, value: impl Fn(&Summary) -> f64) -> Estimate {
        estimate(&self.runs.iter().map(|run| value(&run.summary)).collect::<Vec<_>>())
    }

    /// Pairs the runs in order. There is no test of a sampler against itself, or across test sets.
    pub fn p_values(&self, baseline: &Self) -> Option<TextScores> {
        let first = baseline.runs[0];
        let contexts = |run: &Outcome| {
            run.samples.iter().map(|s| &s.context).eq(first.samples.iter().map(|s| &s.context))
        };
        let paired = self.runs.len() == baseline.runs.len()
            && self.runs.iter().chain(&baseline.runs).all(|run| contexts(run));
        if self.name == baseline.name || first.samples.is_empty() || !paired {
            return None;
        }
        let replies = |run: &Outcome| run.samples.iter().map(|s| s.reply.clone()).collect();
        let runs = baseline.runs.iter().zip(&self.runs);
        let replies: Vec<[Vec<String>; 2]> = runs.map(|(a, b)| [replies(a), replies(b)]).collect();
        let seeds: Vec<_> = replies.iter().map(|[a, b]| [&a[..], &b[..]]).collect();
        let references: Vec<_> = first.samples.iter().map(|s| s.references.clone()).collect();
        Some(p_values_across_seeds(&seeds, &references, first.experiment.decoding.tokenize))
    }

    fn to_json(&self, baseline: &Self) -> Value {
        let summaries: Vec<Value> = self.runs.iter().map(|run| json!(run.summary)).collect();
        let (mut means, mut intervals) = (Map::new(), Map::new());
        for (key, first) in summaries[0].as_object().into_iter().flatten() {
            let values: Option<Vec<f64>> = summaries.iter().map(|s| s[key].as_f64()).collect();
            let estimate = values.map(|values| estimate(&values));
            // What every seed shares, such as `steps`, keeps its type.
            let shared = summaries.iter().all(|summary| summary[key] == *first);
            let mean = estimate.filter(|_| !shared).map(|estimate| json!(estimate.mean));
            means.insert(key.clone(), mean.unwrap_or_else(|| first.clone()));
            if let Some(margin) = estimate.and_then(|e| e.margin).filter(|_| first.is_f64()) {
                intervals.insert(key.clone(), json!(margin));
            }
        }
        means.insert("seeds".into(), self.runs.iter().map(|run| run.experiment.seed).collect());
        means.insert("intervals".into(), intervals.into());
        means.insert("p_values".into(), self.p_values(baseline).map_or(json!({}), |p| json!(p)));
        means.into()
    }
}

/// What `compare --json` prints: each sampler's means, the list of its `seeds`, the half-widths of
/// its 95% `intervals` (none for one seed) and its `p_values` (none for the first sampler).
pub fn comparison_json(outcomes: &[Outcome]) -> Value {
    let groups = groups(outcomes);
    let samplers = groups.iter().map(|group| (group.name.to_owned(), group.to_json(&groups[0])));
    json!({ "samplers": samplers.collect::<Map<_, _>>() })
}
