//! Each system's differences from the baseline, paired over seeds.

use std::iter::once;

use super::{
    cells::{Cell, Table},
    notes,
};
use crate::metrics::{
    Estimate, Measure, estimate,
    measure::Better,
    systems::{System, Systems},
};

/// The measures whose differences are shown: the tested ones, and those that a grammar is judged by.
pub(super) fn measures() -> impl Iterator<Item = &'static Measure> {
    Measure::ALL.iter().filter(|it| it.tested || ["ppl", "regret", "recovery"].contains(&it.key))
}

/// The mean difference with its interval, or `None` unless the two share several seeds.
pub(super) fn paired(system: &System, baseline: &System, measure: &Measure) -> Option<Estimate> {
    let differences =
        system.differences(baseline, measure).filter(|_| system.name != baseline.name);
    differences.filter(|it| it.len() > 1).map(|it| estimate(&it))
}

pub(super) fn table(systems: &Systems) -> Option<Table> {
    let baseline = systems.all.first()?;
    let has = |system: &System, measure: &Measure| paired(system, baseline, measure).is_some();
    let rows: Vec<_> =
        systems.all.iter().filter(|system| measures().any(|it| has(system, it))).collect();
    let measures: Vec<_> =
        measures().filter(|it| rows.iter().any(|system| has(system, it))).collect();
    let row = |system: &&System| -> Vec<Cell> {
        let cells =
            measures.iter().map(|it| Cell::estimate(paired(system, baseline, it), it.places));
        once(system.name.as_str().into()).chain(cells).collect()
    };
    let mut table =
        Table::new(once("sampler").chain(measures.iter().map(|it| it.name)), rows.iter().map(row));
    table.better = once(Better::Neither).chain(measures.iter().map(|it| it.better)).collect();
    let making = |system: &&System| {
        let seeds = system.paired_with(baseline).len();
        vec![format!(
            "{seeds} seeds are paired, with {}",
            system.first().experiment.decoding.describe()
        )]
    };
    table.row_notes = rows.iter().map(making).collect();
    table.notes.push(format!(
        "Each is the mean of the row's value minus that of {} under the same seed, ± its 95% interval. \
         If the interval includes 0, the difference may be chance.",
        baseline.name
    ));
    let tests =
        systems.with_p_values().filter(|(system, _)| system.paired_with(baseline).len() > 1);
    let tests = tests.filter_map(|(system, p)| Some((&*system.name, p?)));
    table.notes.extend(notes::p_values(&baseline.name, notes::OVER_SEEDS, tests, &measures));
    (!rows.is_empty()).then_some(table)
}
