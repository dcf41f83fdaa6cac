//! What made the runs.

use crate::{
    metrics::outcome::Outcome,
    table::{MISSING, Table, distinct, plain},
};

/// A row for each name. What its seeds do not share is listed.
pub(super) fn provenance(outcomes: &[Outcome]) -> Table {
    type Fact = (&'static str, fn(&Outcome) -> String);
    const FACTS: [Fact; 7] = [
        ("seeds", |run| run.experiment.seed.to_string()),
        ("scored on", |run| run.summary.device.clone()),
        ("weights", |run| run.summary.provenance.weights.clone()),
        ("trained on", |run| run.summary.provenance.trained_on.clone()),
        ("version", |run| run.summary.provenance.version.clone()),
        ("build", |run| run.summary.provenance.build.clone()),
        ("data hash", |run| run.summary.provenance.data_hash.clone()),
    ];
    let row = |name: &str| {
        let cells = FACTS.map(|(_, fact)| {
            let values = distinct(outcomes.iter().filter(|run| run.name == name).map(fact));
            Some(values.join(", ")).filter(|text| !text.is_empty()).unwrap_or(MISSING.into())
        });
        [name.to_owned()].into_iter().chain(cells).collect()
    };
    Table {
        header: ["sampler"].into_iter().chain(FACTS.map(|fact| fact.0)).map(String::from).collect(),
        rows: distinct(outcomes.iter().map(|run| &*run.name)).into_iter().map(row).collect(),
        notes: Vec::new(),
    }
}

/// Every setting, with each value that it took in any run. The notes under the results give each
/// sampler's own.
pub(super) fn settings(outcomes: &[Outcome]) -> Table {
    let all: Vec<_> = outcomes.iter().flat_map(|run| run.experiment.settings()).collect();
    let keys = distinct(all.iter().map(|(key, _)| key).filter(|key| !key.starts_with("sampler.")));
    let row = |key: &String| {
        let values = all.iter().filter(|(other, _)| other == key).map(|(_, v)| plain(v.clone()));
        vec![key.clone(), distinct(values).join(", ")]
    };
    Table {
        header: vec!["setting".into(), "value".into()],
        rows: keys.into_iter().map(row).collect(),
        notes: Vec::new(),
    }
}
