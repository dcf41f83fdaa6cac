//! What stands under the tables.

use super::{Comparison, Scoring, comparison::Group};
use crate::{
    experiment::Value,
    metrics::{DRAWS, PValues, TextScores, outcome::Outcome},
};

pub(super) const RATES: &str = "All but PPL and tokens/s are percentages. Of training's target \
    words, the prediction was fed back (accepted), differed from gold (changed), and was not in the \
    reference at all (new).";
pub(super) const ACCURACY: &str = "Accuracy: the percentage of a reference's words that the model \
    predicts, given the gold words before each, and given its own.";
pub(super) const GRAMMAR: &str = "G and R: the next word's KL divergence from the truth, in nats, \
    after gold prefixes and after the model's own samples. Recovery: the percentage of replies that \
    end validly after one wrong word. Valid: the percentage that the grammar allows.";

pub(super) fn scored(scoring: &Scoring) -> String {
    let Scoring { contexts, tokenize, .. } = scoring;
    format!("Scored on {contexts} test contexts, with tokenisation {}.", tokenize.name())
}

pub(super) fn more(scoring: &Scoring) -> Vec<String> {
    let mut notes = vec![
        format!(
            "Top 10: the percentage of replies that are one of the ten commonest. Repeats: that \
             hold a bigram twice. Length: in tokens, with tokenisation {}.",
            scoring.tokenize.name()
        ),
        format!("sacreBLEU's signature: {}", scoring.signature),
    ];
    notes.extend((scoring.pairs > scoring.contexts).then(|| {
        format!(
            "Per pair: each of the {} references is a line of its own (nrefs:1), with its \
             context's reply.",
            scoring.pairs
        )
    }));
    notes
}

/// The p-values of those scores that `header` names.
pub(super) fn tests<'a>(
    baseline: &str,
    tests: impl Iterator<Item = (&'a str, PValues)>,
    header: &[String],
) -> Vec<String> {
    let note = |(name, p): (&str, PValues)| {
        let scores = TextScores::NAMES.into_iter().zip(p.to_array());
        let shown = scores.filter(|(score, _)| header.iter().any(|column| column == score));
        let values: Vec<_> = shown.map(|(score, p)| format!("{score} {p:.3}")).collect();
        format!("p, {name} against {baseline}: {}", values.join(", "))
    };
    let mut notes: Vec<String> = tests.map(note).collect();
    notes.extend((!notes.is_empty()).then(|| {
        format!("p is from paired randomisation over contexts ({DRAWS} draws), not over seeds.")
    }));
    notes
}

/// Each different value once, in the order in which they first appear.
pub(crate) fn distinct<T: PartialEq>(values: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut seen = Vec::new();
    for value in values {
        seen.extend((!seen.contains(&value)).then_some(value));
    }
    seen
}

/// A setting's value as a person would type it.
pub(crate) fn plain(value: Value) -> String {
    match value {
        Value::String(text) => text,
        other => other.to_string(),
    }
}

impl Comparison<'_> {
    /// How long the runs were, where they ran, and under how many seeds.
    pub(super) fn about_runs(&self) -> String {
        let all = |value: fn(&Outcome) -> String| distinct(self.runs().map(value));
        let counts = distinct(self.groups.iter().map(|group| group.runs.len()));
        let seeds = match counts[..] {
            [1] => format!(
                "one seed ({}), so another may rank samplers otherwise",
                all(|run| run.experiment.seed.to_string()).join(" or ")
            ),
            [count] => format!("means of {count} seeds ± 95% Student's t intervals"),
            _ => {
                let each = self.groups.iter().map(|g| format!("{} {}", g.name, g.runs.len()));
                let each = each.collect::<Vec<_>>().join(", ");
                format!("means over seeds ({each}) ± 95% Student's t intervals")
            }
        };
        let steps = all(|run| run.summary.steps.to_string()).join(" or ");
        let devices = all(|run| match &*run.summary.provenance.trained_on {
            "" => run.summary.device.clone(),
            devices => devices.into(),
        });
        format!("{steps} steps on {}; {seeds}.", devices.join(" and "))
    }

    /// A group's sampler, and every other setting in which it differs from the first group.
    pub(super) fn settings(&self, group: &Group) -> String {
        let (experiment, first) = (&group.runs[0].experiment, &self.groups[0].runs[0].experiment);
        let (sampler, usual) = (&experiment.sampler, first.settings());
        let mut parts = Vec::new();
        parts.extend((sampler.name != group.name).then(|| format!("sampler={}", sampler.name)));
        parts.extend((!sampler.settings.is_empty()).then(|| sampler.describe()));
        for setting in experiment.settings().into_iter().filter(|s| !usual.contains(s)) {
            let (key, value) = setting;
            if key != "seed" && !key.starts_with("sampler.") {
                parts.push(format!("{}={}", key.rsplit('.').next().unwrap_or(&key), plain(value)));
            }
        }
        parts.join(" ")
    }
}
