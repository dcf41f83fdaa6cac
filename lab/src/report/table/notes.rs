//! The notes that explain a table: what its columns mean, and how its rows were made.

use super::cells::Table;
use crate::{
    experiment::Value,
    metrics::{
        Measure, PValues,
        measure::Better,
        outcome::Outcome,
        systems::{System, Systems},
    },
    report::chart::Curve,
};

/// One paragraph that says what each column is, and in which ones a lower value is better.
pub(super) fn legend(measures: &[&Measure]) -> String {
    let explain = |measure: &&Measure| {
        let direction = if measure.better == Better::Lower { " (lower is better)" } else { "" };
        format!("{}{direction}: {}.", measure.name, measure.meaning)
    };
    measures.iter().map(explain).collect::<Vec<_>>().join(" ")
}

/// Says how to read a table's marks, if it has any.
pub(super) fn marks(table: &Table) -> Option<String> {
    let is_marked = table.best_rows().iter().any(|rows| !rows.is_empty());
    is_marked.then(|| "Arrows point the better way. The best model's value is marked, even where the gap may be chance.".into())
}

pub(super) const OVER_CONTEXTS: &str = "p is from paired randomisation over contexts. It says \
    whether these replies differ, and not whether the methods behind them do.";
pub(super) const OVER_SEEDS: &str =
    "p is from a paired t test over seeds, and is not corrected for the number of tests.";

/// A line for each tested system with its p-values for `measures`, and then `method`.
pub(super) fn p_values<'a>(
    baseline: &str,
    method: &str,
    tests: impl Iterator<Item = (&'a str, &'a PValues)>,
    measures: &[&Measure],
) -> Vec<String> {
    let line = |(name, p_values): (&str, &PValues)| {
        let shown = |it: &&Measure| Some(format!("{} {:.3}", it.name, p_values.of(it)?));
        let values: Vec<_> = measures.iter().filter_map(shown).collect();
        (!values.is_empty()).then(|| format!("p, {name} against {baseline}: {}", values.join(", ")))
    };
    let mut notes: Vec<String> = tests.filter_map(line).collect();
    notes.extend((!notes.is_empty()).then(|| method.into()));
    notes
}

/// What a system's p-values are over: `seeds` or `contexts`.
pub(super) fn tested_over(system: &System, baseline: &System) -> &'static str {
    if system.paired_with(baseline).len() > 1 { "seeds" } else { "contexts" }
}

/// How many seeds stand behind each row.
pub(super) fn seeds(systems: &Systems) -> String {
    let systems = || systems.all.iter();
    match distinct(systems().map(|system| system.runs.len()))[..] {
        [1] => {
            let seeds = distinct(systems().map(|it| it.first().experiment.seed.to_string()));
            format!("One seed ({}), so another may rank samplers otherwise.", seeds.join(" or "))
        }
        [count] => format!("Means of {count} seeds ± 95% Student's t intervals."),
        _ => {
            let each: Vec<_> =
                systems().map(|it| format!("{} {}", it.name, it.runs.len())).collect();
            format!("Means over seeds ({}) ± 95% Student's t intervals.", each.join(", "))
        }
    }
}

/// How long a system trained, where, and how its replies were decoded.
pub(super) fn making(system: &System) -> String {
    let steps = over_seeds(system, |run| run.summary.steps.to_string());
    let devices = over_seeds(system, |run| match &*run.summary.provenance.trained_on {
        "" => run.summary.device.clone(),
        devices => devices.into(),
    });
    format!("{steps} steps on {devices}, with {}", system.first().experiment.decoding.describe())
}

/// Says so if a system trained on its own rewarded replies, and the baseline had no more steps.
pub(super) fn costlier_steps(system: &System, baseline: &System) -> Option<String> {
    let is_rewarded = |system: &System| {
        system.first().records.iter().any(|record| Curve::Reward.of(&record.event).is_some())
    };
    let has_as_many = system.first().summary.steps >= baseline.first().summary.steps;
    (has_as_many && is_rewarded(system) && !is_rewarded(baseline)).then(|| {
        format!(
            "a step that samples replies takes several times as long as a plain one. With as \
             much training time, {} may do better than it does here",
            baseline.name
        )
    })
}

/// Which weights a system was scored with, such as `step 750`.
pub(super) fn weights(system: &System) -> String {
    over_seeds(system, |run| match &*run.summary.provenance.weights {
        "" => last_step(run),
        weights => weights.into(),
    })
}

/// Whether every seed was scored with the weights that it ended on.
pub(super) fn has_last_weights(system: &System) -> bool {
    system.runs.iter().all(|run| {
        let weights = &run.summary.provenance.weights;
        weights.is_empty() || *weights == last_step(run)
    })
}

fn last_step(run: &Outcome) -> String {
    format!("step {}", run.summary.steps)
}

/// A system's sampler, and every other setting in which it differs from the baseline.
pub(super) fn settings(system: &System, baseline: &System) -> String {
    let experiment = &system.first().experiment;
    let (sampler, usual) = (&experiment.sampler, baseline.first().experiment.settings());
    let mut parts = Vec::new();
    parts.extend((sampler.name != system.name).then(|| format!("sampler={}", sampler.name)));
    parts.extend((!sampler.settings.is_empty()).then(|| sampler.describe()));
    for (path, value) in experiment.settings().into_iter().filter(|it| !usual.contains(it)) {
        if path != "seed" && !path.starts_with("sampler.") {
            // The whole path is given where the sampler has a setting of the same name.
            let name = path.rsplit('.').next().filter(|name| !sampler.settings.contains_key(*name));
            parts.push(format!("{}={}", name.unwrap_or(&path), plain(value)));
        }
    }
    parts.join(" ")
}

/// The values that a system's seeds have for something, each given once.
fn over_seeds(system: &System, value: fn(&Outcome) -> String) -> String {
    distinct(system.runs.iter().map(|run| value(run))).join(" or ")
}

/// Each different value once, in the order in which they first appear.
pub(in crate::report) fn distinct<T: PartialEq>(values: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut seen = Vec::new();
    for value in values {
        seen.extend((!seen.contains(&value)).then_some(value));
    }
    seen
}

/// A setting's value as a person would type it.
pub(in crate::report) fn plain(value: Value) -> String {
    match value {
        Value::String(text) => text,
        other => other.to_string(),
    }
}

/// At most the first `characters` of a text, with an ellipsis if any were left out.
pub(in crate::report) fn shortened(text: &str, characters: usize) -> String {
    text.char_indices().nth(characters).map_or(text.into(), |(end, _)| format!("{}…", &text[..end]))
}
