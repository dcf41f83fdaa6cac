//! Each system's relevance and Distinct-2 at several temperatures.

use std::iter::once;

use super::cells::{Cell, Table};
use crate::metrics::{
    AtTemperature, Estimate, estimate,
    measure::Basis,
    systems::{System, Systems},
};

pub(in crate::report) const EXPLANATION: &str = "Hotter sampling trades relevance for variety in any \
    model. A method has helped only if it has more relevance at the same Distinct-2 (Caccia et al. 2020).";

/// Each temperature, with the relevance and the Distinct-2 there over the system's seeds. It is empty
/// where those were not measured, or do not compare with the baseline's.
pub(in crate::report) fn curve(system: &System) -> Vec<(f64, [Estimate; 2])> {
    let at = |(place, first): (usize, &AtTemperature)| {
        let seeds = system.runs.iter().map(|run| run.summary.temperatures.get(place));
        let seeds: Vec<_> = seeds.collect::<Option<_>>()?;
        let over_seeds =
            |value: fn(&&AtTemperature) -> f64| estimate(&Vec::from_iter(seeds.iter().map(value)));
        Some((first.temperature, [over_seeds(|it| it.relevance), over_seeds(|it| it.dist2)]))
    };
    let compares = system.shares(Basis::TestSet) && system.shares(Basis::ScoringTokens);
    system
        .first()
        .summary
        .temperatures
        .iter()
        .enumerate()
        .filter(|_| compares)
        .filter_map(at)
        .collect()
}

/// Two columns for each temperature: first all the relevances, and then all the Distinct-2s.
pub(super) fn columns(systems: &Systems, places: usize) -> Vec<(String, Vec<Cell>)> {
    let curves: Vec<_> = systems.all.iter().map(curve).collect();
    let mut columns = Vec::new();
    for (side, name) in ["relevance", "Distinct-2"].into_iter().enumerate() {
        for (place, (temperature, _)) in curves.first().into_iter().flatten().enumerate() {
            let cells =
                curves.iter().map(|it| Cell::estimate(it.get(place).map(|at| at.1[side]), places));
            columns.push((format!("{name} at {temperature}"), cells.collect()));
        }
    }
    columns
}

pub(super) fn table(systems: &Systems) -> Option<Table> {
    let columns = Some(columns(systems, 1)).filter(|it| !it.is_empty())?;
    let row = |(row, system): (usize, &System)| -> Vec<Cell> {
        once(system.name.as_str().into())
            .chain(columns.iter().map(|(_, it)| it[row].clone()))
            .collect()
    };
    let header = once("sampler").chain(columns.iter().map(|(name, _)| name.as_str()));
    let decoding = "These replies are sampled at each temperature, and 0 is greedy decoding.";
    Some(
        Table::new(header, systems.all.iter().enumerate().map(row))
            .with_notes([format!("{decoding} {EXPLANATION}")]),
    )
}
