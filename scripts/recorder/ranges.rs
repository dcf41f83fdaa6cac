//! A link's results as ranges over seeds, and the docs' tables of them.

use adapbridge_app_shared::{
    link::{Link, Setup},
    recorded::{Band, Effect, Measure, Race, Racer},
};
use adapbridge_lab::{metrics::outcome::Outcome, table::Table};
use anyhow::{Context, Result};

use crate::{binary::Binary, docs};

const DOCS: [&str; 2] = ["docs/results.md", "docs/teaching.md"];
/// Begins a comment that lists measures. The table after it is of the last link before it.
const MARK: &str = "<!-- scripts/record:";

pub fn fill_docs(binary: &Binary) -> Result<()> {
    let asked = |names: &str, before: &str| {
        let measures = names.split_whitespace().map(|name| serde_json::from_value(name.into()));
        let measures = measures.collect::<Result<Vec<Measure>, _>>()?;
        let link =
            &before[before.rfind("#/compare?").context("a table has no link before it")?..];
        table(binary, link.split([')', '>', '\n']).next().unwrap_or(link), &measures)
    };
    DOCS.into_iter().try_for_each(|path| docs::fill(path, MARK, asked))
}

/// A row for each sampler: the range of each measure that the data has, and in how many seeds it
/// beat the first row.
pub fn table(binary: &Binary, link: &str, measures: &[Measure]) -> Result<String> {
    let seeds = binary.seeds(&setup_of(link)?)?;
    let outcomes: Vec<&Outcome> = seeds.iter().flat_map(|seed| &seed.outcomes).collect();
    let race = Race::of(&outcomes);
    let measures = || measures.iter().copied().filter(|measure| race.measures.contains(measure));
    let baseline = &race.racers[0].name;
    let row = |Racer { name, .. }: &Racer| {
        let cell = |measure: Measure| {
            let Band { low, high, .. } = race.band(name, measure)?;
            let effect = Effect { measure, ahead: name.clone(), behind: baseline.clone() };
            let wins = (name != baseline).then(|| format!(" ({})", race.wins(&effect).seeds));
            let low = measure.show(low).replace('%', "");
            Some(format!("{low}–{}{}", measure.show(high), wins.unwrap_or_default()))
        };
        let own = outcomes.iter().filter(|run| run.name == *name);
        let changed = Band::of(own.map(|run| run.summary.rates.changed));
        let cells = measures().map(cell).chain([changed.map(|band| format!("{:.1}%", band.mean))]);
        [name.clone()].into_iter().chain(cells.flatten()).collect::<Vec<_>>()
    };
    let names = measures().map(|measure| measure.definition().name);
    let header = ["sampler"].into_iter().chain(names).chain(["changed"]);
    let header = header.map(|name| name[..1].to_uppercase() + &name[1..]);
    Ok(Table::new(header, race.racers.iter().map(row)).to_markdown())
}

/// The comparison of a link, with or without the page's address before its `#`.
fn setup_of(link: &str) -> Result<Setup> {
    let link = Link::parse(link.split_once('#').map_or(link, |(_, hash)| hash))?;
    anyhow::ensure!(!link.experiment.is_empty(), "this link names no experiment");
    let (setup, error) = Setup::from_pairs(&link.experiment);
    anyhow::ensure!(link.corpus.is_none() && setup.shipped().is_some(), "choose a shipped corpus");
    error.map_or(Ok(setup), |error| Err(error.into()))
}
