//! The tables of runs. Each has a row for each system, with means and intervals across its seeds.

use std::iter::once;

use super::{
    cells::{Cell, Table},
    notes,
    scoring::Scoring,
    warnings,
};
use crate::metrics::{
    Measure,
    measure::{Basis, Section},
    outcome::Outcome,
    systems::{System, Systems},
};

/// The decimal places of every figure in a file that a program will read.
const FULL_PLACES: usize = 6;

/// The paper's Table 3, with what each sampler did and how fast.
pub fn results(outcomes: &[Outcome]) -> Table {
    let table = of_section(&Systems::new(outcomes), Section::Results);
    table.map(|(_, table)| table).unwrap_or_default()
}

/// Every table of figures that applies to these runs, with its title.
pub fn all(outcomes: &[Outcome]) -> Vec<(&'static str, Table)> {
    of_systems(&Systems::new(outcomes))
}

/// Up to `count` test contexts, evenly spread, with a reference and each system's first seed.
pub fn replies(outcomes: &[Outcome], count: usize) -> Table {
    side_by_side(&Systems::new(outcomes), count)
}

pub(in crate::report) fn of_systems(systems: &Systems) -> Vec<(&'static str, Table)> {
    let sections = [Section::Results, Section::Replies, Section::Exposure];
    sections.into_iter().filter_map(|section| of_section(systems, section)).collect()
}

/// One section's title and table, or `None` if no run measured it.
pub(in crate::report) fn of_section(
    systems: &Systems,
    section: Section,
) -> Option<(&'static str, Table)> {
    let baseline = systems.all.first()?;
    let measured_exposure = |system: &System| {
        let exposure = &system.first().summary.exposure;
        exposure.grammar.is_some() || !exposure.by_position.is_empty()
    };
    let title = match section {
        Section::Results => "Results",
        Section::Replies => "More on the replies",
        Section::Exposure if systems.all.iter().any(measured_exposure) => "Exposure bias",
        _ => return None,
    };
    let scoring = Scoring::of(baseline.first());
    let measures = applicable(systems, scoring.measures(section));
    let mut table = figures(systems, &measures, None);

    // One row's choice of weights can be judged only beside the others', so all or none are given.
    let show_weights = !systems.all.iter().all(notes::has_last_weights);
    let row_notes = |system: &System| {
        let mut notes = warnings::of(system);
        notes.extend(warnings::withheld(system, baseline, &measures));
        notes.push(notes::making(system));
        notes.extend(show_weights.then(|| format!("the weights are {}", notes::weights(system))));
        let settings = notes::settings(system, baseline);
        notes.extend((section == Section::Results && !settings.is_empty()).then_some(settings));
        notes
    };
    table.row_notes = systems.all.iter().map(row_notes).collect();
    let tests = systems.with_p_values().filter_map(|(system, p)| Some((&*system.name, p?)));
    table.notes = vec![[notes::seeds(systems), scoring.note(section)].join(" ").trim().into()];
    table.notes.extend(notes::p_values(&baseline.name, tests, &measures));
    table.notes.push(notes::legend(&measures));
    Some((title, table))
}

/// Every figure in one table, with what the other tables' notes say as further columns.
pub(in crate::report) fn spreadsheet(systems: &Systems) -> Table {
    let measures = applicable(systems, Measure::ALL.iter());
    let mut table = figures(systems, &measures, Some(FULL_PLACES));
    let mut add_column = |name: String, cells: Vec<Cell>| {
        table.header.push(name);
        table.rows.iter_mut().zip(cells).for_each(|(row, cell)| row.push(cell));
    };
    for measure in Measure::with_p_values() {
        let p_values = systems.with_p_values().map(|(_, p)| p.and_then(|p| p.of(measure)));
        let cells = p_values.map(|p| Cell::number(p, FULL_PLACES));
        add_column(format!("p {}", measure.name), cells.collect());
    }
    type Fact = (&'static str, fn(&System, &System) -> Cell);
    const FACTS: [Fact; 7] = [
        ("seeds", |system, _| Cell::number(system.runs.len() as f64, 0)),
        ("steps", |system, _| Cell::number(system.first().summary.steps as f64, 0)),
        ("settings", |system, baseline| notes::settings(system, baseline).into()),
        ("tokenisation", |system, _| system.first().experiment.decoding.tokenize.name().into()),
        ("sacreBLEU signature", |system, _| Scoring::of(system.first()).signature.into()),
        ("decoding", |system, _| notes::decoding(&system.first().experiment.decoding).into()),
        ("weights", |system, _| notes::weights(system).into()),
    ];
    for (name, fact) in FACTS {
        add_column(name.into(), systems.all.iter().map(|it| fact(it, &systems.all[0])).collect());
    }
    // A withheld figure gets a column to itself, so that it is kept but stands beside no other.
    for (row, system) in systems.all.iter().enumerate() {
        for measure in measures.iter().filter(|measure| system.mismatch(measure).is_some()) {
            let mut cells = vec![Cell::Missing; systems.all.len()];
            cells[row] = Cell::estimate(system.estimate(measure), FULL_PLACES);
            add_column(format!("{} of {}", measure.name, system.name), cells);
        }
    }
    let row_notes = |system: &System| {
        [warnings::of(system), warnings::withheld(system, &systems.all[0], &measures)].concat()
    };
    Table { row_notes: systems.all.iter().map(row_notes).collect(), ..table }
}

pub(in crate::report) fn side_by_side(systems: &Systems, count: usize) -> Table {
    let samples = systems.all.first().map_or(&[][..], |baseline| &baseline.first().samples);
    let count = count.min(samples.len());
    let row = |row: usize| {
        let sample = &samples[row * samples.len() / count];
        let replies = systems.all.iter().map(move |system| {
            let same = system.first().samples.iter().find(|other| other.context == sample.context);
            same.map(|same| &same.reply)
        });
        let texts = [Some(&sample.context), sample.references.first()].into_iter().chain(replies);
        texts.map(|text| text.map_or(Cell::Missing, |text| text.as_str().into()))
    };
    let names = systems.all.iter().map(|system| system.name.as_str());
    let elsewhere = systems.all.iter().filter(|system| !system.shares(Basis::TestSet));
    Table::new(["context", "a reference"].into_iter().chain(names), (0..count).map(row)).with_notes(
        elsewhere.map(|system| {
            format!("{}: {}.", system.name, warnings::mismatch(Basis::TestSet, &systems.all[0]))
        }),
    )
}

/// Those of the measures that at least one system has.
fn applicable(
    systems: &Systems,
    measures: impl Iterator<Item = &'static Measure>,
) -> Vec<&'static Measure> {
    measures.filter(|it| systems.all.iter().any(|system| system.estimate(it).is_some())).collect()
}

/// A column for each measure, to `places` decimal places or else to the measure's own. A figure
/// that cannot be compared with the baseline's is withheld.
fn figures(systems: &Systems, measures: &[&Measure], places: Option<usize>) -> Table {
    let row = |system: &System| -> Vec<Cell> {
        let cells = measures.iter().map(|measure| match system.estimate(measure) {
            Some(_) if system.mismatch(measure).is_some() => Cell::Withheld,
            estimate => Cell::estimate(estimate, places.unwrap_or(measure.places)),
        });
        once(system.name.as_str().into()).chain(cells).collect()
    };
    let header = once("sampler").chain(measures.iter().map(|measure| measure.name));
    Table::new(header, systems.all.iter().map(row))
}
