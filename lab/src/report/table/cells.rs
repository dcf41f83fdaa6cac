//! What a table holds, apart from any way of showing it.

use std::fmt;

use crate::metrics::{Estimate, measure::Better};

/// Stands for a value that does not apply, or is not known yet.
pub const MISSING: &str = "–";
/// Stands for a value that is not comparable with the first row's.
pub(super) const WITHHELD: &str = "n/c";

#[derive(Debug, Clone, PartialEq)]
pub enum Cell {
    /// Plain text, which each format escapes in its own way.
    Text(String),
    /// A number with its interval, if it has one, to so many decimal places.
    Number { estimate: Estimate, places: usize },
    /// The value does not apply, or is not known yet.
    Missing,
    /// The value cannot be compared with the first row's, so a note gives it instead.
    Withheld,
}

impl Cell {
    /// A number without an interval. `None` gives a missing cell.
    pub fn number(value: impl Into<Option<f64>>, places: usize) -> Self {
        Self::estimate(value.into().map(|mean| Estimate { mean, margin: None }), places)
    }

    /// A mean with its interval. `None` gives a missing cell.
    pub fn estimate(estimate: Option<Estimate>, places: usize) -> Self {
        estimate.map_or(Self::Missing, |estimate| Self::Number { estimate, places })
    }

    /// The cell as text, without any interval.
    pub(super) fn value(&self) -> String {
        match self {
            Self::Text(text) => text.clone(),
            Self::Number { estimate, places } => {
                // What rounds to zero has no sign.
                let is_zero = estimate.mean.abs() < 0.5 / 10f64.powi(*places as i32);
                format!("{:.*}", places, if is_zero { 0.0 } else { estimate.mean })
            }
            Self::Missing => MISSING.into(),
            Self::Withheld => WITHHELD.into(),
        }
    }

    /// Half the width of the cell's interval, as text.
    pub(super) fn margin(&self) -> Option<String> {
        let Self::Number { estimate, places } = self else { return None };
        Some(format!("{:.*}", places, estimate.margin?))
    }
}

impl fmt::Display for Cell {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.value())?;
        self.margin().map_or(Ok(()), |margin| write!(out, " ± {margin}"))
    }
}

impl From<String> for Cell {
    fn from(text: String) -> Self {
        Self::Text(text)
    }
}

impl From<&str> for Cell {
    fn from(text: &str) -> Self {
        Self::Text(text.into())
    }
}

/// A table whose first column names its rows. `Display` aligns it for a terminal.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Table {
    pub header: Vec<String>,
    pub rows: Vec<Vec<Cell>>,
    /// What must be said of each row, as clauses that can follow the row's name and a colon. It is
    /// either empty or as long as `rows`.
    pub row_notes: Vec<Vec<String>>,
    /// Sentences about the whole table.
    pub notes: Vec<String>,
    /// Which way each column improves. It is either empty or as long as `header`.
    pub better: Vec<Better>,
    /// How many of the last rows are controls, which do not compete for the best value.
    pub controls: usize,
}

impl Table {
    /// A table without notes. A row may hold [`Cell`]s or plain strings.
    pub fn new(
        header: impl IntoIterator<Item = impl Into<String>>,
        rows: impl IntoIterator<Item = impl IntoIterator<Item = impl Into<Cell>>>,
    ) -> Self {
        Self {
            header: header.into_iter().map(Into::into).collect(),
            rows: rows.into_iter().map(|row| row.into_iter().map(Into::into).collect()).collect(),
            ..Self::default()
        }
    }

    pub fn with_notes(self, notes: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { notes: notes.into_iter().map(Into::into).collect(), ..self }
    }

    /// Every line that stands under the table. The rows' notes come first, and one that several
    /// rows share is given once, after the notes that fewer share.
    pub fn all_notes(&self) -> Vec<String> {
        let mut shared: Vec<(&String, Vec<String>)> = Vec::new();
        for (name, notes) in self.column(0).zip(&self.row_notes) {
            for note in notes {
                match shared.iter_mut().find(|(other, _)| *other == note) {
                    Some((_, names)) => names.push(name.value()),
                    None => shared.push((note, vec![name.value()])),
                }
            }
        }
        shared.sort_by_key(|(_, names)| names.len());
        let line = |(note, names): (&String, Vec<String>)| match names.len() {
            count if count > 1 && count == self.rows.len() => format!("Every row: {note}."),
            count if count > 1 && count == self.rows.len() - self.controls => {
                format!("Every model: {note}.")
            }
            _ => format!("{}: {note}.", names.join(", ")),
        };
        shared.into_iter().map(line).chain(self.notes.iter().cloned()).collect()
    }

    /// Every cell as it is shown, such as `21.00 ± 12.71`.
    pub fn text_rows(&self) -> Vec<Vec<String>> {
        self.rows.iter().map(|row| row.iter().map(Cell::to_string).collect()).collect()
    }

    /// `↑` or `↓`, for a column in which higher or lower is better.
    pub(super) fn arrow(&self, column: usize) -> Option<char> {
        match self.better.get(column)? {
            Better::Higher => Some('↑'),
            Better::Lower => Some('↓'),
            Better::Neither => None,
        }
    }

    /// The headings, each with its column's arrow.
    pub(super) fn headings(&self) -> impl Iterator<Item = String> {
        self.header.iter().enumerate().map(|(column, name)| match self.arrow(column) {
            Some(arrow) => format!("{name} {arrow}"),
            None => name.clone(),
        })
    }

    /// For each column, the rows that show its best value. None does if all show the same.
    pub fn best_rows(&self) -> Vec<Vec<usize>> {
        let best = |column: usize| {
            let sign = if self.arrow(column)? == '↑' { 1.0 } else { -1.0 };
            let shown =
                |(row, cell): (usize, &Cell)| Some((row, sign * cell.value().parse::<f64>().ok()?));
            let rivals = self.column(column).take(self.rows.len() - self.controls);
            let values: Vec<_> = rivals.enumerate().filter_map(shown).collect();
            let best = values.iter().map(|it| it.1).reduce(f64::max)?;
            let rows: Vec<_> = values.iter().filter(|it| it.1 == best).map(|it| it.0).collect();
            (rows.len() < values.len()).then_some(rows)
        };
        (0..self.header.len()).map(|column| best(column).unwrap_or_default()).collect()
    }

    /// Every cell as `show` writes it, given its text and whether it is its column's best.
    pub(super) fn marked_rows(&self, show: impl Fn(String, bool) -> String) -> Vec<Vec<String>> {
        let best = self.best_rows();
        let cells = |(row, cells): (usize, Vec<String>)| {
            cells
                .into_iter()
                .zip(&best)
                .map(|(text, best)| show(text, best.contains(&row)))
                .collect()
        };
        self.text_rows().into_iter().enumerate().map(cells).collect()
    }

    /// One cell for each row. A row that is too short gives a missing cell.
    pub(super) fn column(&self, column: usize) -> impl Iterator<Item = &Cell> {
        self.rows.iter().map(move |row| row.get(column).unwrap_or(&Cell::Missing))
    }

    /// Whether a column holds no text, and so lines up on the right.
    pub(super) fn is_numeric(&self, column: usize) -> bool {
        column > 0 && !self.column(column).any(|cell| matches!(cell, Cell::Text(_)))
    }
}
