//! The settings that vary across a comparison, and charts of its scores against them.

use super::{
    chart::{Axis, Band, LineChart, Scale, Series},
    table::{distinct, plain},
};
use crate::{
    experiment::{Value, short_name},
    metrics::{Estimate, Measure, systems::Systems},
};

/// A setting's path, and each system's value if it has the setting.
type Varying = (String, Vec<Option<Value>>);

pub(super) fn number(value: &Value) -> Option<f64> {
    value.as_float().or(value.as_integer().map(|it| it as f64))
}

/// The settings that two systems have different values for.
pub(super) fn varying(systems: &Systems) -> Vec<Varying> {
    let all: Vec<_> =
        systems.all.iter().map(|system| system.first().experiment.settings()).collect();
    let values = |path: &String| -> Varying {
        let find =
            |own: &Vec<(String, Value)>| own.iter().find(|it| it.0 == *path).map(|it| it.1.clone());
        (path.clone(), all.iter().map(find).collect())
    };
    let paths = distinct(all.iter().flatten().map(|(path, _)| path).filter(|path| *path != "seed"));
    paths
        .into_iter()
        .map(values)
        .filter(|(_, values)| distinct(values.iter().flatten()).len() > 1)
        .collect()
}

/// A chart for each main measure and each swept setting, with a name for its file. A numeric setting
/// is swept where systems differ in nothing else.
pub(super) fn charts(systems: &Systems) -> Vec<(String, LineChart)> {
    let (varying, mut charts) = (varying(systems), Vec::new());
    for setting in &varying {
        let lines = lines(systems, &varying, setting);
        for measure in systems.main_measures().into_iter().filter(|_| !lines.is_empty()) {
            let key = short_name(&setting.0);
            charts
                .push((format!("{}_by_{key}", measure.key), chart(systems, key, measure, &lines)));
        }
    }
    charts
}

/// A line's name, and the value and the place of each of its systems.
type Line = (String, Vec<(f64, usize)>);

fn lines(systems: &Systems, varying: &[Varying], (path, values): &Varying) -> Vec<Line> {
    let mut lines: Vec<Line> = Vec::new();
    for (place, value) in values.iter().enumerate() {
        let Some(value) = value.as_ref().and_then(number) else { continue };
        let mut name = systems.all[place].first().experiment.sampler.name.clone();
        for (other, values) in varying.iter().filter(|it| it.0 != *path && it.0 != "sampler.name") {
            name.extend(
                values[place].clone().map(|it| format!(" {}={}", short_name(other), plain(it))),
            );
        }
        match lines.iter_mut().find(|line| line.0 == name) {
            Some((_, points)) => points.push((value, place)),
            None => lines.push((name, vec![(value, place)])),
        }
    }
    lines.iter_mut().for_each(|(_, points)| points.sort_by(|a, b| a.0.total_cmp(&b.0)));
    lines.retain(|(_, points)| points[0].0 < points[points.len() - 1].0);
    lines
}

fn chart(systems: &Systems, key: &str, measure: &Measure, lines: &[Line]) -> LineChart {
    let points = || lines.iter().flat_map(|(_, points)| points);
    let ends =
        [f64::min, f64::max].map(|end| points().map(|it| it.0).reduce(end).unwrap_or_default());
    let scale = if ends[0] > 0.0 && ends[1] >= 10.0 * ends[0] { Scale::Log } else { Scale::Linear };
    let title = format!("{} against {key}", measure.name);
    let mut chart = LineChart::new(title, Axis::new(key).scale(scale), Axis::new(measure.name));
    // A baseline that lacks the setting is a level line.
    let level = (systems.all[0].name.clone(), ends.map(|end| (end, 0)).to_vec());
    let level = points().all(|it| it.1 != 0).then_some(&level);
    for (style, (name, points)) in level.into_iter().chain(lines).enumerate() {
        let score = |&(x, place): &(f64, usize)| {
            let system = &systems.all[place];
            Some((x, system.estimate(measure).filter(|_| system.mismatch(measure).is_none())?))
        };
        let scores: Vec<(f64, Estimate)> = points.iter().filter_map(score).collect();
        let edges = scores
            .iter()
            .filter_map(|(x, it)| Some((*x, it.mean - it.margin?, it.mean + it.margin?)));
        chart.bands.push(Band { name: String::new(), color: style, points: edges.collect() });
        chart.series.push(Series::new(
            name,
            style,
            scores.iter().map(|(x, it)| (*x, it.mean)).collect(),
        ));
    }
    chart
}
