//! `results.csv`: every figure in one table, with what the other tables' notes say as further columns.

use super::{
    cells::{Cell, Table},
    controls, differences, notes,
    results::{applicable, figures},
    scoring::Scoring,
    temperatures, warnings,
};
use crate::{
    experiment::Value,
    metrics::{
        Measure,
        systems::{System, Systems},
    },
    report::{conclusion, sweep},
};

/// The decimal places of every figure in a file that a program will read.
const FULL_PLACES: usize = 6;

type Fact = (&'static str, fn(&System, &System) -> Cell);
const FACTS: [Fact; 7] = [
    ("seeds", |system, _| Cell::number(system.runs.len() as f64, 0)),
    ("steps", |system, _| Cell::number(system.first().summary.steps as f64, 0)),
    ("settings", |system, baseline| notes::settings(system, baseline).into()),
    ("tokenisation", |system, _| system.first().tokenize().name().into()),
    ("sacreBLEU signature", |system, _| Scoring::of(system.first()).signature.into()),
    ("decoding", |system, _| system.first().experiment.decoding.describe().into()),
    ("weights", |system, _| notes::weights(system).into()),
];

pub(in crate::report) fn spreadsheet(systems: &Systems) -> Table {
    let (measures, all) = (applicable(systems, Measure::ALL.iter()), &systems.all);
    let mut table = figures(systems, &measures, Some(FULL_PLACES));
    let row_notes =
        |system| [warnings::of(system), warnings::withheld(system, &all[0], &measures)].concat();
    table.row_notes = all.iter().map(row_notes).collect();
    controls::append(&mut table, &systems.controls(), &measures, Some(FULL_PLACES));

    let mut add_column = |name: String, mut cells: Vec<Cell>| {
        table.header.push(name);
        cells.resize(table.rows.len(), Cell::Missing);
        table.rows.iter_mut().zip(cells).for_each(|(row, cell)| row.push(cell));
    };
    for measure in Measure::with_p_values() {
        let p_values = systems.with_p_values().map(|(_, p)| p.and_then(|p| p.of(measure)));
        add_column(
            format!("p {}", measure.name),
            p_values.map(|p| Cell::number(p, FULL_PLACES)).collect(),
        );
    }
    for (name, fact) in FACTS {
        add_column(name.into(), all.iter().map(|it| fact(it, &all[0])).collect());
    }
    // A withheld figure gets a column to itself, so that it is kept but stands beside no other.
    for (row, system) in all.iter().enumerate() {
        for measure in measures.iter().filter(|measure| system.mismatch(measure).is_some()) {
            let mut cells = vec![Cell::Missing; all.len()];
            cells[row] = Cell::estimate(system.estimate(measure), FULL_PLACES);
            add_column(format!("{} of {}", measure.name, system.name), cells);
        }
    }
    for measure in differences::measures() {
        let paired: Vec<_> =
            all.iter().map(|it| differences::paired(it, &all[0], measure)).collect();
        if paired.iter().any(Option::is_some) {
            let cells = paired.into_iter().map(|it| Cell::estimate(it, FULL_PLACES));
            add_column(format!("difference in {}", measure.name), cells.collect());
        }
    }
    for (name, cells) in temperatures::columns(systems, FULL_PLACES) {
        add_column(name, cells);
    }
    for (path, values) in sweep::varying(systems) {
        add_column(path, values.into_iter().map(|it| it.map_or(Cell::Missing, setting)).collect());
    }
    let over = systems
        .with_p_values()
        .map(|(it, p)| p.map_or("", |_| notes::tested_over(it, &all[0])).into());
    add_column("p over".into(), over.collect());
    let kinds = all
        .iter()
        .map(|_| "model")
        .chain(systems.controls().named().map(|_| "control").collect::<Vec<_>>());
    add_column("kind".into(), kinds.map(Cell::from).collect());
    add_column("conclusion".into(), vec![conclusion::of(systems).into()]);
    table
}

/// A number stays a number, with all its digits.
fn setting(value: Value) -> Cell {
    match sweep::number(&value) {
        Some(it) => {
            Cell::number(it, it.to_string().split_once('.').map_or(0, |(_, digits)| digits.len()))
        }
        None => notes::plain(value).into(),
    }
}
