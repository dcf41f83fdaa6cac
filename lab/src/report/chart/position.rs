//! Charts along a reply, on gold prefixes and on the model's own.

use super::{Axis, Band, LineChart, Scale, Series, style_of, training::Curve};
use crate::metrics::exposure::{AtPosition, TextKind};

/// One run's [`crate::metrics::exposure::Exposure::by_position`].
#[derive(Debug, Clone, Copy)]
pub struct Positions<'a> {
    pub name: &'a str,
    pub positions: &'a [AtPosition],
}

/// Two curves for each run, in its colour: G dashed, and R solid. A run with no other seed also gets
/// their intervals.
pub fn by_position(text: TextKind, runs: &[Positions]) -> LineChart {
    let title = match text {
        TextKind::Sampled => "Error along the reply",
        TextKind::Greedy => "Error along a greedy reply",
    };
    let y = Curve::Regret.axis().scale(Scale::Linear);
    let mut chart = LineChart::new(title, Axis::new("position").scale(Scale::Count), y);
    for run in runs {
        let style = style_of(run.name, runs.iter().map(|run| run.name));
        for (side, prefixes) in [(1, "own"), (0, "gold")] {
            let point = |(x, at): (u32, &AtPosition)| {
                Some((f64::from(x), at.errors.on(text)[side]?, at.margins.on(text)[side]))
            };
            let points: Vec<_> = (1..).zip(run.positions).filter_map(point).collect();
            let edges = points
                .iter()
                .filter_map(|&(x, y, margin)| Some((x, (y - margin?).max(0.0), y + margin?)));
            let band = Band { name: String::new(), color: style, points: edges.collect() };
            let is_alone = runs.iter().filter(|other| other.name == run.name).count() == 1;
            chart.bands.extend((is_alone && !band.points.is_empty()).then_some(band));
            let points = points.iter().map(|&(x, y, _)| (x, y)).collect();
            chart.series.push(
                Series::new(format!("{}: {prefixes}", run.name), style, points).dashes(1 - side),
            );
        }
    }
    let ends = chart.series.iter().filter_map(|series| Some(series.points.last()?.0));
    chart.x.range = ends.reduce(f64::max).map(|last| (1.0, last));
    chart
}
