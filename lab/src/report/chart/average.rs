//! Averaging curves: along their length, and across seeds.

use super::{Band, LineChart, Series};

/// A longer curve is averaged down to this many points.
pub(super) const MOST_POINTS: usize = 200;

/// Keeps both ends as they are, since a run's last value is the one that tables show.
pub(super) fn thin(points: &[(f64, f64)]) -> Vec<(f64, f64)> {
    let ([first, middle @ .., last], true) = (points, points.len() > MOST_POINTS) else {
        return points.to_vec();
    };
    let mean = |chunk: &[(f64, f64)]| {
        let share = 1.0 / chunk.len() as f64;
        chunk.iter().fold((0.0, 0.0), |(x, y), point| (x + share * point.0, y + share * point.1))
    };
    let means = middle.chunks(middle.len().div_ceil(MOST_POINTS - 2)).map(mean);
    [*first].into_iter().chain(means).chain([*last]).collect()
}

/// The curve's height at `x`, if it reaches there.
fn height(curve: &[(f64, f64)], x: f64) -> Option<f64> {
    let next = curve.partition_point(|point| point.0 < x);
    let (right, high) = *curve.get(next)?;
    if right == x {
        return Some(high);
    }
    let (left, low) = curve[next.checked_sub(1)?];
    Some(low + (high - low) * (x - left) / (right - left))
}

/// At each x of the curve that goes furthest, the heights of all that reach it.
fn heights<'a>(curves: &[&'a [(f64, f64)]]) -> impl Iterator<Item = (f64, Vec<f64>)> {
    let end = |curve: &&&'a [(f64, f64)]| curve.last().map_or(f64::MIN, |point| point.0);
    let longest = curves.iter().max_by(|a, b| end(a).total_cmp(&end(b))).copied();
    longest.unwrap_or_default().iter().map(move |&(x, _)| {
        (x, curves.iter().filter_map(|curve| height(curve, x)).collect::<Vec<_>>())
    })
}

impl Band {
    /// From the lowest to the highest of several curves, such as a sampler's seeds.
    pub fn across(
        name: impl Into<String>,
        color: usize,
        curves: &[impl AsRef<[(f64, f64)]>],
    ) -> Self {
        let curves: Vec<_> = curves.iter().map(AsRef::as_ref).collect();
        let range = |(x, heights): (f64, Vec<f64>)| {
            let extreme = |pick: fn(f64, f64) -> f64| heights.iter().copied().reduce(pick);
            Some((x, extreme(f64::min)?, extreme(f64::max)?))
        };
        Self { name: name.into(), color, points: heights(&curves).filter_map(range).collect() }
    }
}

impl LineChart {
    /// Turns the series of each name into their mean, over a band from the lowest to the highest.
    pub fn merge_seeds(mut self) -> Self {
        let mut rest = std::mem::take(&mut self.series);
        while let Some(name) = rest.first().map(|first| first.name.clone()) {
            let seeds: Vec<Series> = rest.extract_if(.., |series| series.name == name).collect();
            let curves: Vec<&[_]> = seeds.iter().map(|seed| &seed.points[..]).collect();
            let Series { color, dashes, .. } = seeds[0];
            let mean = |(x, ys): (f64, Vec<f64>)| (x, ys.iter().sum::<f64>() / ys.len() as f64);
            let points = heights(&curves).map(mean).collect();
            self.series.push(Series { name, color, dashes, points });
            self.bands.extend((seeds.len() > 1).then(|| Band::across("", color, &curves)));
        }
        self
    }
}
