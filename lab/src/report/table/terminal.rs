//! A table as aligned text.

use std::{fmt, iter::once};

use unicode_width::UnicodeWidthStr;

use super::cells::{Cell, Table};
use crate::corpus::harmless;

const LINE_WIDTH: usize = 120;
/// This stands before the best value of a column.
const BEST: &str = "*";
const GAP: &str = "  ";
/// A column narrows no further than its longest word, unless that is longer than this.
const LONGEST_WHOLE_WORD: usize = 16;
/// The same for the first column, which names the rows.
const LONGEST_WHOLE_NAME: usize = 40;
/// A space that does not break keeps `±` with its number when a cell is wrapped.
const GLUED_MARGIN: &str = "±\u{a0}";

impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let columns = wrapped_columns(self);
        let widths: Vec<usize> = columns
            .iter()
            .map(|cells| widest(cells.iter().flatten().map(String::as_str)))
            .collect();
        let numeric: Vec<bool> = (0..columns.len()).map(|column| self.is_numeric(column)).collect();
        let height = |row: usize| columns.iter().map(|cells| cells[row].len()).max().unwrap_or(0);
        let tall = (1..=self.rows.len()).any(|row| height(row) > 1);

        let mut lines = Vec::new();
        for row in 0..=self.rows.len() {
            lines.extend((tall && row > 1).then(String::new));
            for line in 0..height(row) {
                let cells = columns.iter().enumerate().map(|(column, cells)| {
                    let text = cells[row].get(line).map_or("", String::as_str);
                    let padding = " ".repeat(widths[column] - text.width());
                    if numeric[column] { padding + text } else { format!("{text}{padding}") }
                });
                lines.push(cells.collect::<Vec<_>>().join(GAP).trim_end().to_owned());
            }
            if row == 0 {
                lines.push(widths.iter().map(|&w| "-".repeat(w)).collect::<Vec<_>>().join(GAP));
            }
        }
        let notes = self.all_notes();
        lines.extend((!notes.is_empty()).then(String::new));
        lines.extend(notes.iter().map(|note| filled(note, GAP)));
        f.write_str(&lines.join("\n"))
    }
}

/// Plain text, in lines as wide as a table.
pub fn paragraph(text: &str) -> String {
    filled(text, "")
}

/// A flag or a name such as `BLEU-2` is not broken at its hyphen.
fn filled(text: &str, indent: &str) -> String {
    let options =
        textwrap::Options::new(LINE_WIDTH).word_splitter(textwrap::WordSplitter::NoHyphenation);
    textwrap::fill(&harmless(text), options.subsequent_indent(indent))
}

/// The lines of each cell of each column, header first. To fit the screen, the widest columns are
/// narrowed first.
fn wrapped_columns(table: &Table) -> Vec<Vec<Vec<String>>> {
    let text = |cell: &Cell| match cell.margin() {
        Some(margin) => format!("{} {GLUED_MARGIN}{margin}", cell.value()),
        None => harmless(&cell.value()),
    };
    let best = table.best_rows();
    let column = |(column, name): (usize, String)| {
        let mark = |row| if best[column].contains(&row) { BEST } else { "" };
        let cells =
            table.column(column).enumerate().map(|(row, cell)| mark(row).to_owned() + &text(cell));
        once(harmless(&name)).chain(cells).collect()
    };
    let columns: Vec<Vec<String>> = table.headings().enumerate().map(column).collect();
    let limits: Vec<(usize, usize)> = (columns.iter().enumerate())
        .map(|(column, cells)| {
            let whole = if column == 0 { LONGEST_WHOLE_NAME } else { LONGEST_WHOLE_WORD };
            let word = widest(cells.iter().flat_map(|cell| cell.split(' ')));
            (word.min(whole), word.max(widest(cells.iter().map(String::as_str))))
        })
        .collect();
    let widths = |cap: usize| limits.iter().map(move |&(least, most)| cap.clamp(least, most));
    let room = LINE_WIDTH.saturating_sub(GAP.len() * columns.len().saturating_sub(1));
    let cap = (1..=room).rev().find(|&cap| widths(cap).sum::<usize>() <= room).unwrap_or(1);

    // If one margin has to go under its mean, all do, so that the means share a line.
    let stacked = columns.iter().zip(widths(cap)).any(|(cells, width)| {
        cells.iter().any(|cell| cell.contains(GLUED_MARGIN) && cell.width() > width)
    });
    let wrap = |cell: &String, width: usize| {
        let cell = if stacked { cell.replace(" ±", "\n±") } else { cell.clone() };
        let lines = textwrap::wrap(&cell, width.max(2));
        lines.iter().map(|line| line.replace(GLUED_MARGIN, "± ")).collect()
    };
    let columns = columns.iter().zip(widths(cap));
    columns.map(|(cells, width)| cells.iter().map(|cell| wrap(cell, width)).collect()).collect()
}

fn widest<'a>(texts: impl Iterator<Item = &'a str>) -> usize {
    texts.map(|text| text.width()).max().unwrap_or(0)
}
