//! The controls' rows, which stand under the models' in a table of text scores.

use std::iter::once;

use super::{
    cells::{Cell, Table},
    notes::shortened,
};
use crate::metrics::{
    Measure,
    controls::{Control, Controls},
};

/// The most characters of the constant reply that a note quotes.
const QUOTED: usize = 120;

/// Adds a row for each control to a table whose columns after the first are `measures`. They have
/// `places` decimal places, or else their measure's own.
pub(super) fn append(
    table: &mut Table,
    controls: &Controls,
    measures: &[&Measure],
    places: Option<usize>,
) {
    table.row_notes.resize(table.rows.len(), Vec::new());
    let models = table.clone();
    for (name, control) in controls.named() {
        let value =
            |it: &&Measure| Cell::number(it.of_text(&control.text), places.unwrap_or(it.places));
        table.rows.push(once(name.into()).chain(measures.iter().map(value)).collect());
        let mut note = describe(name, control);
        if let beaten @ [_, ..] = &beaten(&models, control, measures)[..]
            && name == "constant"
        {
            note += &format!(". No model beats it on {}", beaten.join(" or "));
        }
        table.row_notes.push(vec![note]);
        table.controls += 1;
    }
}

fn describe(name: &str, control: &Control) -> String {
    match (&control.choice, name) {
        (Some(it), _) => {
            let reply = shortened(&it.reply, QUOTED);
            format!(
                "this control always says \"{reply}\", which did best on the {} set",
                it.chosen_on
            )
        }
        (None, "echo") => "this control repeats the context's last turn".into(),
        _ => format!(
            "this control is one reference of each of {} contexts, scored against the others, so it \
             has one reference fewer than the models",
            control.contexts
        ),
    }
}

/// The tested measures on which a control is above 0, and no row of `models` above it.
fn beaten(models: &Table, control: &Control, measures: &[&Measure]) -> Vec<&'static str> {
    let is_beaten = |(column, measure): &(usize, &&Measure)| {
        let score = measure.of_text(&control.text).unwrap_or_default();
        let is_above =
            |cell: &Cell| matches!(cell, Cell::Number { estimate, .. } if estimate.mean > score);
        measure.tested && score > 0.01 && !models.column(*column).any(is_above)
    };
    (1..).zip(measures).filter(is_beaten).map(|(_, measure)| measure.name).collect()
}
