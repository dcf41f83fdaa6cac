//! The docs' tables of the studies' scores.

use adapbridge_lab::{
    metrics::{Measure, controls::Controls, estimate, p_value_over_seeds},
    table::{Cell, Table},
};
use anyhow::{Context, Result};

use super::{plan::Plan, plots::plot, ranks::spearman, scores::Scores};
use crate::docs;

const DOCS: [&str; 3] = ["docs/results.md", "docs/choosing.md", "docs/pretrained.md"];
/// Begins a comment such as `paper multi30k: PPL, Δ BLEU-4, × BLEU-4, p BLEU-4, settings`. Δ and ×
/// are a seed's difference from and ratio to its first variant. p is over seeds, or with one seed
/// over contexts. A measure that starts with `again ` is of the study's second scores, and
/// `controls` adds their rows. In place of columns there may be `plot FILE`, or pairs of measures
/// such as `R ~ again R`, which get their rank correlation over the variants. `paper+later` adds
/// the rows of a second study, which has the same seeds and the same first variant.
const MARK: &str = "<!-- scripts/reproduce:";

pub fn fill_docs(plan: &Plan) -> Result<()> {
    DOCS.into_iter().try_for_each(|path| docs::fill(path, MARK, |asked, _| table(plan, asked)))
}

fn table(plan: &Plan, asked: &str) -> Result<String> {
    let parts = asked.trim().split_once(": ");
    let parts = parts.and_then(|(names, columns)| Some((names.split_once(' ')?, columns)));
    let ((study, task), columns) = parts.with_context(|| format!("cannot read `{asked}`"))?;
    let mut studies = study.split('+');
    let study = studies.next().unwrap_or(study);
    let mut seeds = plan.scores(study, task)?;
    for other in studies {
        for (seed, more) in seeds.iter_mut().zip(plan.scores(other, task)?) {
            seed.runs.extend(more.runs.into_iter().skip(1));
        }
    }
    let Some(first) = seeds.first() else { return Ok("Not run yet.".into()) };

    if let Some(file) = columns.strip_prefix("plot ") {
        return plot(&seeds, &format!("{study}-{task}"), file);
    }
    let mut columns: Vec<&str> = columns.split(", ").collect();
    if columns[0].contains(" ~ ") {
        return correlations(&seeds, &columns);
    }
    let has_controls = columns.pop_if(|last| *last == "controls").is_some();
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
    let mut rows = (0..first.runs.len()).map(row).collect::<Result<Vec<_>>>()?;
    let controls =
        Controls::best(seeds.iter().flat_map(|it| &it.runs).map(|run| &run.summary.controls));
    for (name, control) in controls.named().filter(|_| has_controls) {
        let cell = |column: &&str| {
            Measure::find(column)
                .map_or(Cell::Missing, |it| Cell::number(it.of_text(&control.text), it.places))
        };
        rows.push([name.into()].into_iter().chain(columns.iter().map(cell)).collect());
    }
    let headings = columns.iter().map(|column| column.replace("again ", ""));
    Ok(Table::new([corner].into_iter().chain(headings), rows).to_markdown())
}

/// The measure that `name` names, and its value for the variant at `place` in each seed that has it.
fn values(seeds: &[Scores], place: usize, name: &str) -> Result<(&'static Measure, Vec<f64>)> {
    let (is_again, name) = name.strip_prefix("again ").map_or((false, name), |name| (true, name));
    let measure = Measure::find(name).with_context(|| format!("no table has {name}"))?;
    let runs = seeds.iter().map(|seed| &seed.runs[place]);
    let summaries =
        runs.filter_map(|run| if is_again { run.again.as_ref() } else { Some(&run.summary) });
    Ok((measure, summaries.filter_map(|summary| measure.of(summary)).collect()))
}

/// For each pair of measures, Spearman's correlation between the variants' means over seeds.
fn correlations(seeds: &[Scores], pairs: &[&str]) -> Result<String> {
    let means = |name: &str| -> Result<Vec<f64>> {
        (0..seeds[0].runs.len())
            .map(|place| Ok(estimate(&values(seeds, place, name)?.1).mean))
            .collect()
    };
    let row = |pair: &&str| -> Result<[Cell; 3]> {
        let (a, b) = pair.split_once(" ~ ").with_context(|| format!("`{pair}` is no pair"))?;
        let shown = |name: &str| {
            name.strip_prefix("again ")
                .map_or(name.into(), |it| format!("{it}, against the stand-in"))
                .into()
        };
        Ok([shown(a), shown(b), Cell::number(spearman(&means(a)?, &means(b)?), 2)])
    };
    let rows = pairs.iter().map(row).collect::<Result<Vec<_>>>()?;
    Ok(Table::new(["Measure", "Known answer", "Spearman"], rows).to_markdown())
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
    let ((measure, own), (_, first)) = (values(seeds, place, name)?, values(seeds, 0, name)?);
    let paired = |combine: fn(f64, f64) -> f64| {
        Vec::from_iter(own.iter().zip(&first).map(|(a, b)| combine(*a, *b)))
    };
    Ok(match sign {
        _ if own.is_empty() || place == 0 && !sign.is_empty() => Cell::Missing,
        "" => Cell::estimate(Some(estimate(&own)), measure.places),
        "Δ" => Cell::estimate(Some(estimate(&paired(|a, b| a - b))), measure.places),
        "×" => Cell::estimate(Some(estimate(&paired(|a, b| a / b))), 2),
        _ if own.len() > 1 => Cell::number(p_value_over_seeds(&paired(|a, b| a - b)), 3),
        // Tests over contexts are kept for the first scoring alone.
        _ if name.starts_with("again ") => Cell::Missing,
        _ => Cell::number(seeds[0].runs[place].p_values.as_ref().and_then(|it| it.of(measure)), 3),
    })
}
