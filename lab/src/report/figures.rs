//! The report's charts. Seeds are merged, so its size does not grow with their number.

use crate::{
    metrics::outcome::Outcome,
    report::chart::{self, LineChart, Measure, PositionMeasure, Positions, Run},
};

pub(super) fn curves(outcomes: &[Outcome]) -> String {
    figure(by_step(outcomes, &[Measure::Loss, Measure::Perplexity]), chart::CAPTION)
}

/// Nothing, if no sampler ever mixed.
pub(super) fn samplers(outcomes: &[Outcome]) -> String {
    let charts = by_step(outcomes, &Measure::SAMPLER);
    let mut points = charts.iter().flat_map(|chart| &chart.series).flat_map(|line| &line.points);
    if points.all(|point| point.1 == 0.0) {
        return String::new();
    }
    let caption = "α is the chance that a sentence is mixed or, for a sampler that flips a coin for \
        each word, that a word is. The rates count from the start of the run.";
    figure(charts, caption)
}

pub(super) fn exposure(outcomes: &[Outcome]) -> String {
    let runs: Vec<Positions> = (outcomes.iter())
        .map(|run| Positions { name: &run.name, positions: &run.summary.exposure.by_position })
        .collect();
    let along = [PositionMeasure::Accuracy, PositionMeasure::Error]
        .map(|measure| chart::by_position(measure, &runs));
    let caption = "The gap between a dashed curve, on gold prefixes, and the solid one of its \
        colour, on the model's own, is the cost of reading its own words.";
    figure(along.into(), caption) + &figure(by_step(outcomes, &Measure::GRAMMAR), "")
}

fn by_step(outcomes: &[Outcome], measures: &[Measure]) -> Vec<LineChart> {
    let runs: Vec<Run> =
        outcomes.iter().map(|run| Run { name: &run.name, records: &run.records }).collect();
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
    let charts: String = charts.iter().map(|chart| chart.to_svg() + "\n").collect();
    format!("<div class=\"charts\">\n{charts}</div>\n<p class=\"notes\">{caption}{seeds}</p>\n")
}
