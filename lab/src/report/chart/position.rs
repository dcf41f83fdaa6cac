//! Charts along a reply, on gold prefixes and on the model's own.

use super::{Axis, LineChart, Scale, Series, style_of, training::Curve};
use crate::metrics::exposure::AtPosition;

/// A position is drawn if this share of the replies reach it; later ones would be mostly noise.
const LEAST_SHARE: f64 = 0.05;

/// One run's [`crate::metrics::exposure::Exposure::by_position`].
#[derive(Debug, Clone, Copy)]
pub struct Positions<'a> {
    pub name: &'a str,
    pub positions: &'a [AtPosition],
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum PositionMeasure {
    Accuracy,
    /// G and R, which only the grammar has.
    Error,
}

/// Two curves for each run, in its colour: dashed on gold prefixes and solid on its own.
pub fn by_position(measure: PositionMeasure, runs: &[Positions]) -> LineChart {
    let (title, y) = match measure {
        PositionMeasure::Accuracy => ("Accuracy along the reply", Axis::new("% of next words")),
        PositionMeasure::Error => {
            ("Error along the reply", Curve::Regret.axis().scale(Scale::Linear))
        }
    };
    let values = |at: &AtPosition| match measure {
        PositionMeasure::Accuracy => [Some(at.accuracy_on_own), Some(at.accuracy_on_gold)],
        PositionMeasure::Error => [at.regret, at.error_on_gold],
    };
    let mut chart = LineChart::new(title, Axis::new("position").scale(Scale::Count), y);
    for run in runs {
        let style = style_of(run.name, runs.iter().map(|run| run.name));
        let least = run.positions.first().map_or(0.0, |first| first.replies as f64 * LEAST_SHARE);
        for (side, prefixes) in ["own", "gold"].into_iter().enumerate() {
            let reached = run.positions.iter().take_while(|at| at.replies as f64 >= least);
            let points =
                (1_u32..).zip(reached).filter_map(|(x, at)| Some((x.into(), values(at)[side]?)));
            let name = format!("{}: {prefixes}", run.name);
            chart.series.push(Series::new(name, style, points.collect()).dashes(side));
        }
    }
    let ends = chart.series.iter().filter_map(|series| Some(series.points.last()?.0));
    chart.x.range = ends.reduce(f64::max).map(|last| (1.0, last));
    chart
}
