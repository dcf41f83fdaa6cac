//! SVG line charts of runs, for the report and the page. Text and grid take the colour of the
//! text around them, so a chart suits a light and a dark page.

mod axis;
mod svg;

use crate::event::{Event, Record};

/// How to read the two charts together.
pub const CAPTION: &str = "Lower is better in both. Training loss is measured on each sampler's own \
    inputs, so it rises when a sampler starts to mix. Perplexity is always measured on gold inputs.";
/// Okabe and Ito's colours, which people with each common colour blindness can tell apart.
const COLORS: [&str; 6] = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9"];
/// A longer curve is averaged down to this many points.
const MOST_POINTS: usize = 250;

/// Runs of one name, such as a sampler's seeds, share a colour and an entry in the legend.
#[derive(Debug, Clone, Copy)]
pub struct Run<'a> {
    pub name: &'a str,
    pub records: &'a [Record],
}

/// The colour of the `index`-th name.
pub fn color(index: usize) -> &'static str {
    COLORS[index % COLORS.len()]
}

pub fn loss(runs: &[Run]) -> String {
    chart("Training loss", runs, |event| match event {
        Event::Progress(progress) => Some((progress.step, progress.loss)),
        _ => None,
    })
}

pub fn perplexity(runs: &[Run]) -> String {
    chart("Validation perplexity", runs, |event| match *event {
        Event::Validation { step, ppl } => Some((step, ppl)),
        _ => None,
    })
}

fn chart(title: &str, runs: &[Run], point: fn(&Event) -> Option<(u64, f64)>) -> String {
    let curve = |run: &Run| {
        let points = run.records.iter().filter_map(|record| point(&record.event));
        // A diverged run must not take the axis with it.
        let drawable = points.filter(|(_, value)| (0.0..1e15).contains(value));
        let points: Vec<_> = drawable.map(|(step, value)| (step as f64, value)).collect();
        svg::Curve { name: run.name.into(), points: thin(&points) }
    };
    // The axis spans the whole run from the start, so that it holds still while curves grow.
    let steps = runs.iter().flat_map(|run| run.records).map(|record| match &record.event {
        Event::Progress(progress) => progress.steps.max(progress.step),
        Event::Validation { step, .. }
        | Event::Grammar { step, .. }
        | Event::Trace { step, .. } => *step,
    });
    svg::draw(title, &runs.iter().map(curve).collect::<Vec<_>>(), steps.max().unwrap_or(0))
}

fn thin(points: &[(f64, f64)]) -> Vec<(f64, f64)> {
    let mean = |chunk: &[(f64, f64)]| {
        let share = 1.0 / chunk.len() as f64;
        chunk.iter().fold((0.0, 0.0), |(x, y), point| (x + share * point.0, y + share * point.1))
    };
    points.chunks(points.len().div_ceil(MOST_POINTS).max(1)).map(mean).collect()
}
