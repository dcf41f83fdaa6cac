//! The docs' tables of the studies' scores.

use adapbridge_lab::{
    metrics::{Measure, estimate},
    table::{Cell, Table},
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
        let name = first.runs[place].variant.name.as_str().into();
        [Ok(name)].into_iter().chain(cells).collect::<Result<Vec<Cell>>>()
    };
    let planned = plan.study(study, task)?.seeds.len();
    let corner = match seeds.len() {
        done if done < planned => format!("{done} of {planned} seeds"),
        1 => "1 seed".into(),
        done => format!("{done} seeds"),
    };
    let rows = (0..first.runs.len()).map(row).collect::<Result<Vec<_>>>()?;
    Ok(Table::new([corner.as_str()].into_iter().chain(columns), rows).to_markdown())
}

/// One column's cell for the variant at `place`.
fn cell(seeds: &[Scores], place: usize, column: &str) -> Result<Cell> {
    if column == "settings" {
        let variant = seeds[0].runs[place].variant.to_string();
        return Ok(variant.split_once(' ').map_or(Cell::Missing, |(_, settings)| settings.into()));
    }
    let (sign, name) = match column.split_once(' ') {
        Some((sign @ ("Δ" | "×" | "p"), name)) => (sign, name),
        _ => ("", column),
    };
    let measure = Measure::find(name).with_context(|| format!("no table has {column}"))?;
    let value = |seed: &Scores| {
        let of = |place: usize| measure.of(&seed.runs[place].summary);
        match sign {
            "" => of(place),
            _ if place == 0 => None,
            "p" => seed.runs[place].p_values.as_ref()?.of(measure),
            "Δ" => Some(of(place)? - of(0)?),
            _ => Some(of(place)? / of(0)?),
        }
    };
    let values: Vec<f64> = seeds.iter().filter_map(value).collect();
    Ok(match (sign, &values[..]) {
        (_, []) => Cell::Missing,
        ("p", &[p]) => Cell::number(p, 3),
        ("p", each) => each.iter().map(|p| format!("{p:.3}")).collect::<Vec<_>>().join(", ").into(),
        ("×", ratios) => Cell::estimate(Some(estimate(ratios)), 2),
        (_, values) => Cell::estimate(Some(estimate(values)), measure.places),
    })
}
