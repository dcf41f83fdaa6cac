//! The report's charts. Seeds are merged, so its size does not grow with their number.

use html_escape::encode_text;

use super::{
    chart::{self, Curve, LineChart, TrainingLog},
    plots::Plot,
};
use crate::metrics::{measure::Basis, outcome::Outcome, systems::Systems};

/// The training loss and the validation perplexity.
pub(super) fn curves(systems: &Systems) -> String {
    let caption = chart::CAPTION.to_owned() + &mismatches(systems);
    figure(by_step(systems, &[Curve::Loss, Curve::Perplexity, Curve::Reward]), &caption)
}

/// Each sampler's schedule and rates. They are left out if no sampler ever mixed.
pub(super) fn samplers(systems: &Systems) -> String {
    let charts = by_step(systems, &Curve::SAMPLER);
    let mut points = charts.iter().flat_map(|chart| &chart.series).flat_map(|line| &line.points);
    if points.all(|point| point.1 == 0.0) {
        return String::new();
    }
    let caption = "α is the chance that a sentence is mixed or, for a sampler that flips a coin for \
        each word, that a word is. The rates count from the start of the run.";
    figure(charts, caption)
}

/// A grammar's measures during training.
pub(super) fn grammar(systems: &Systems) -> String {
    figure(by_step(systems, &Curve::GRAMMAR), "")
}

/// The charts of final scores, each over its caption.
pub(super) fn captioned(plots: &[Plot]) -> String {
    let each = plots.iter().map(|it| {
        format!("<div>{}<p class=\"notes\">{}</p></div>\n", it.svg, encode_text(&it.caption))
    });
    if plots.is_empty() {
        String::new()
    } else {
        format!("<div class=\"charts\">\n{}</div>\n", each.collect::<String>())
    }
}

/// A sentence for each system whose curves of per-token measures cannot be read against the
/// baseline's.
pub(super) fn mismatches(systems: &Systems) -> String {
    let mut sentences = String::new();
    for system in &systems.all {
        if !system.shares(Basis::TestSet) || !system.shares(Basis::ModelTokens) {
            sentences += &format!(
                " The curves of {} are on other data or per other tokens, so do not compare them \
                 with those of {}.",
                system.name, systems.all[0].name
            );
        }
    }
    sentences
}

/// Every run, with the name of its row in the tables.
pub(super) fn named_runs<'a>(systems: &'a Systems) -> Vec<(&'a str, &'a Outcome)> {
    let mut runs = Vec::new();
    for system in &systems.all {
        runs.extend(system.runs.iter().map(|&run| (system.name.as_str(), run)));
    }
    runs
}

fn by_step(systems: &Systems, measures: &[Curve]) -> Vec<LineChart> {
    let runs: Vec<TrainingLog> = named_runs(systems)
        .into_iter()
        .map(|(name, run)| TrainingLog { name, records: &run.records })
        .collect();
    measures.iter().map(|measure| measure.chart(&runs)).collect()
}

/// Those of the charts that have something to show, over their caption.
fn figure(charts: Vec<LineChart>, caption: &str) -> String {
    let measured = |chart: &LineChart| chart.series.iter().any(|line| !line.points.is_empty());
    let charts: Vec<_> = charts.into_iter().filter(measured).map(LineChart::merge_seeds).collect();
    if charts.is_empty() {
        return String::new();
    }
    let seeds = match charts.iter().any(|chart| !chart.bands.is_empty()) {
        true => " A curve is the mean of its seeds, and its band their whole range.",
        false => "",
    };
    let caption = encode_text(caption);
    let charts: String = charts.iter().map(|chart| chart.to_svg() + "\n").collect();
    format!("<div class=\"charts\">\n{charts}</div>\n<p class=\"notes\">{caption}{seeds}</p>\n")
}
