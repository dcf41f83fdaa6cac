//! The docs' tables of the studies' scores.

use adapbridge_lab::{
    metrics::{TextScores, estimate},
    table::{Figure, MISSING, Table},
};
use anyhow::{Context, Result};

use super::{plan::Plan, scores::Scores};
use crate::docs;

const DOCS: [&str; 2] = ["docs/results.md", "docs/slips.md"];
/// Begins a comment such as `paper multi30k: PPL, Δ BLEU-4, × BLEU-4, p BLEU-4, settings`. Δ, × and
/// p are a seed's difference, ratio and p-value against its first variant.
const MARK: &str = "<!-- scripts/reproduce:";

pub fn fill_docs(plan: &Plan) -> Result<()> {
    DOCS.into_iter().try_for_each(|path| docs::fill(path, MARK, |asked, _| table(plan, asked)))
}

fn table(plan: &Plan, asked: &str) -> Result<String> {
    let parts = asked.trim().split_once(": ");
    let parts = parts.and_then(|(names, columns)| Some((names.split_once(' ')?, columns)));
    let ((study, task), columns) = parts.with_context(|| format!("cannot read `{asked}`"))?;
    let seeds = plan.scores(study, task)?;
    let Some(first) = seeds.first() else { return Ok("Not run yet.".into()) };

    let columns: Vec<&str> = columns.split(", ").collect();
    let row = |place: usize| {
        let cells = columns.iter().map(|column| cell(&seeds, place, column));
        let cells = cells.map(|cell| Ok(cell?.unwrap_or(MISSING.into())));
        [Ok(first.runs[place].variant.name.clone())].into_iter().chain(cells).collect()
    };
    let planned = plan.study(study, task)?.seeds.len();
    let corner = match seeds.len() {
        done if done < planned => format!("{done} of {planned} seeds"),
        1 => "1 seed".into(),
        done => format!("{done} seeds"),
    };
    let table = Table {
        header: [corner].into_iter().chain(columns.iter().map(|&name| name.into())).collect(),
        rows: (0..first.runs.len()).map(row).collect::<Result<_>>()?,
        notes: Vec::new(),
    };
    Ok(table.to_markdown())
}

fn cell(seeds: &[Scores], place: usize, column: &str) -> Result<Option<String>> {
    let unknown = || format!("no table has {column}");
    if column == "settings" {
        let settings = seeds[0].runs[place].variant.to_string();
        return Ok(settings.split_once(' ').map(|(_, settings)| settings.into()));
    }
    if let Some(name) = column.strip_prefix("p ") {
        let score = TextScores::NAMES.iter().position(|&it| it == name).with_context(unknown)?;
        let p =
            |seed: &Scores| Some(format!("{:.3}", seed.runs[place].p_values?.to_array()[score]));
        return Ok(seeds.iter().map(p).collect::<Option<Vec<_>>>().map(|each| each.join(", ")));
    }
    let (sign, name) = match column.split_once(' ') {
        Some((sign @ ("Δ" | "×"), name)) => (sign, name),
        _ => ("", column),
    };
    let figure = Figure::named(name).with_context(unknown)?;
    let value = |seed: &Scores| {
        let of = |place: usize| figure.of(&seed.runs[place].summary);
        match sign {
            "" => of(place),
            _ if place == 0 => None,
            "Δ" => Some(of(place)? - of(0)?),
            _ => Some(of(place)? / of(0)?),
        }
    };
    let values: Vec<f64> = seeds.iter().filter_map(value).collect();
    let places = if sign == "×" { 2 } else { figure.places() };
    Ok((!values.is_empty()).then(|| estimate(&values).shown(places)))
}
