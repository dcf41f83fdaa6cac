//! The tables that commands print.

use std::iter::once;

use super::{
    Table,
    comparison::{Group, groups},
};
use crate::{
    experiment::Tokenize,
    metrics::{DRAWS, Estimate, TextScores},
    outcome::{Outcome, Summary},
};

/// A column's name, its decimal places and its value.
type Column = (&'static str, usize, fn(&Summary) -> f64);

const COLUMNS: [Column; 10] = [
    ("PPL", 2, |summary| summary.ppl),
    ("BLEU-2", 2, |summary| summary.text.bleu2),
    ("BLEU-4", 2, |summary| summary.text.bleu4),
    ("Distinct-1", 2, |summary| summary.text.dist1),
    ("Distinct-2", 2, |summary| summary.text.dist2),
    ("AH-BLEU-2", 2, |summary| summary.text.ah_bleu2),
    ("accepted", 1, |summary| summary.rates.accepted),
    ("changed", 1, |summary| summary.rates.changed),
    ("new", 1, |summary| summary.rates.new),
    ("tokens/s", 0, |summary| summary.target_tokens_per_second),
];

/// One row a sampler, with means and intervals where it ran under several seeds.
pub fn results(outcomes: &[Outcome]) -> Table {
    let groups = groups(outcomes);
    let row = |group: &Group| {
        let cells = COLUMNS.iter().map(|&(_, places, value)| match group.estimate(value) {
            Estimate { mean, margin: Some(margin) } => {
                format!("{mean:.places$} ± {margin:.places$}")
            }
            Estimate { mean, margin: None } => format!("{mean:.places$}"),
        });
        once(group.name.to_owned()).chain(cells).collect()
    };
    Table {
        header: once("sampler").chain(COLUMNS.map(|(name, ..)| name)).map(String::from).collect(),
        rows: groups.iter().map(row).collect(),
        notes: notes(&groups),
    }
}

fn notes(groups: &[Group]) -> Vec<String> {
    let Some(baseline) = groups.first() else { return Vec::new() };
    let first = baseline.runs[0];
    let mut devices: Vec<&str> =
        groups.iter().flat_map(|group| &group.runs).map(|run| &*run.summary.device).collect();
    devices.sort_unstable();
    devices.dedup();
    let seeds = match baseline.runs.len() {
        1 => {
            format!("one seed ({}), so another may rank samplers otherwise", first.experiment.seed)
        }
        count => format!("means of {count} seeds ± 95% Student's t intervals"),
    };
    let mut notes = vec![
        format!("{} steps on {}; {seeds}.", first.summary.steps, devices.join(" and ")),
        format!(
            "Scored on {} test contexts, with tokenisation {}. All but PPL and tokens/s are \
             percentages.",
            first.samples.len(),
            first.experiment.decoding.tokenize.name()
        ),
        "Shares of training's target words: the prediction was fed back (accepted), differed from \
         gold (changed), and was not in the reference at all (new)."
            .into(),
    ];
    for group in groups {
        let settings = group.runs[0].experiment.sampler.describe();
        notes.extend((!settings.is_empty()).then(|| format!("{}: {settings}", group.name)));
    }
    let shown = |name: &str| COLUMNS.iter().any(|column| column.0 == name);
    let tests = groups.iter().filter_map(|group| {
        Some(p_value_note(group.name, baseline.name, group.p_values(baseline)?, shown))
    });
    with_tests(notes, tests)
}

/// Up to `count` test contexts, evenly spread, with a reference and each sampler's first seed.
pub fn replies(outcomes: &[Outcome], count: usize) -> Table {
    let groups = groups(outcomes);
    let samples = outcomes.first().map_or(&[][..], |outcome| &outcome.samples);
    let count = count.min(samples.len());
    let row = |row: usize| {
        let sample = &samples[row * samples.len() / count];
        let replies = groups.iter().map(|group| {
            let same = group.runs[0].samples.iter().find(|other| other.context == sample.context);
            same.map(|same| same.reply.clone()).unwrap_or_default()
        });
        let reference = sample.references.first().cloned().unwrap_or_default();
        [sample.context.clone(), reference].into_iter().chain(replies).collect()
    };
    let names = ["context", "a reference"].into_iter().chain(groups.iter().map(|group| group.name));
    Table {
        header: names.map(String::from).collect(),
        rows: (0..count).map(row).collect(),
        notes: Vec::new(),
    }
}

/// Any systems' scores. `p_values[i]` tests system i + 1 against the first.
pub fn systems(
    names: &[String],
    scores: &[TextScores],
    p_values: &[TextScores],
    tokenize: Tokenize,
) -> Table {
    let row = |(name, scores): (&String, &TextScores)| {
        once(name.clone()).chain(scores.to_array().map(|score| format!("{score:.2}"))).collect()
    };
    let tokenisation = format!(
        "Percentages, with tokenisation {}. sacreBLEU uses its own: 13a, or zh for Chinese.",
        tokenize.name()
    );
    let others = names.iter().skip(1).zip(p_values);
    let tests = others.map(|(name, &p)| p_value_note(name, &names[0], p, |_| true));
    Table {
        header: once("system").chain(TextScores::NAMES).map(String::from).collect(),
        rows: names.iter().zip(scores).map(row).collect(),
        notes: with_tests(vec![tokenisation], tests),
    }
}

fn p_value_note(name: &str, baseline: &str, p: TextScores, shown: impl Fn(&str) -> bool) -> String {
    let metrics = TextScores::NAMES.into_iter().zip(p.to_array());
    let values = metrics.filter(|(name, _)| shown(name)).map(|(name, p)| format!("{name} {p:.3}"));
    format!("p, {name} against {baseline}: {}", values.collect::<Vec<_>>().join(", "))
}

fn with_tests(mut notes: Vec<String>, tests: impl Iterator<Item = String>) -> Vec<String> {
    let before = notes.len();
    notes.extend(tests);
    notes.extend((notes.len() > before).then(|| {
        format!("p is from paired randomisation over contexts ({DRAWS} draws), not over seeds.")
    }));
    notes
}
