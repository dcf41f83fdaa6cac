//! The report's tables of what made the runs.

use super::table::{Cell, Table, distinct, plain};
use crate::metrics::{
    outcome::Outcome,
    systems::{System, Systems},
};

/// A row for each system. Where its seeds differ, a cell lists each seed's value.
pub(super) fn provenance(systems: &Systems) -> Table {
    type Fact = (&'static str, fn(&Outcome) -> String);
    const FACTS: [Fact; 10] = [
        ("seeds", |run| run.experiment.seed.to_string()),
        ("scored on", |run| run.summary.device.clone()),
        ("weights", |run| run.summary.provenance.weights.clone()),
        ("trained on", |run| run.summary.provenance.trained_on.clone()),
        ("version", |run| run.summary.provenance.version.clone()),
        ("build", |run| run.summary.provenance.build.clone()),
        ("data hash", |run| run.summary.provenance.data_hash.clone()),
        ("test hash", |run| run.summary.provenance.test_hash.clone()),
        ("tokeniser hash", |run| run.summary.provenance.tokenizer_hash.clone()),
        ("weights hash", |run| run.summary.provenance.weights_hash.clone()),
    ];
    let row = |system: &System| {
        let cells = FACTS.map(|(_, fact)| {
            let values = distinct(system.runs.iter().map(|run| fact(run))).join(", ");
            if values.is_empty() { Cell::Missing } else { values.into() }
        });
        [Cell::from(system.name.as_str())].into_iter().chain(cells)
    };
    let header = ["sampler"].into_iter().chain(FACTS.map(|(name, _)| name));
    Table::new(header, systems.all.iter().map(row))
}

/// Every setting, with each value that it took in any run. The samplers' own settings are left to
/// the notes under the results.
pub(super) fn settings(systems: &Systems) -> Table {
    let runs = systems.all.iter().flat_map(|system| &system.runs);
    let all: Vec<_> = runs.flat_map(|run| run.experiment.settings()).collect();
    let keys = distinct(all.iter().map(|(key, _)| key).filter(|key| !key.starts_with("sampler.")));
    let row = |key: &String| {
        let values = all.iter().filter(|(other, _)| other == key).map(|(_, v)| plain(v.clone()));
        [key.clone(), distinct(values).join(", ")]
    };
    Table::new(["setting", "value"], keys.into_iter().map(row))
}
