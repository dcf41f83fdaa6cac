//! How many columns a table's rows have, and what the columns hold.

use std::{cmp::Reverse, collections::BTreeMap};

use super::quoting::{Malformed, Row};

#[derive(Default)]
pub(super) struct Shape {
    /// How many rows have each number of columns.
    pub widths: BTreeMap<usize, usize>,
    pub columns: Vec<Contents>,
    rows: usize,
    /// The first column's latest number, for as long as each is one more than the last.
    count: Option<u64>,
}

/// The most text-like thing that any of a column's cells holds.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Contents {
    #[default]
    Nothing,
    Numbers,
    /// Single words of ASCII, as ids and labels are.
    Words,
    Sentences,
}

impl Contents {
    fn of(cell: &str) -> Self {
        match cell.trim() {
            "" => Self::Nothing,
            cell if cell.parse::<f64>().is_ok() => Self::Numbers,
            cell if cell.is_ascii() && !cell.contains(' ') && !cell.ends_with(['.', '!', '?']) => {
                Self::Words
            }
            _ => Self::Sentences,
        }
    }
}

impl Shape {
    pub fn of(rows: impl Iterator<Item = Result<Row, Malformed>>) -> Result<Self, Malformed> {
        let mut shape = Self::default();
        for row in rows {
            let fields = row?.fields;
            *shape.widths.entry(fields.len()).or_default() += 1;
            shape.columns.resize(fields.len().max(shape.columns.len()), Contents::Nothing);
            for (column, field) in shape.columns.iter_mut().zip(&fields) {
                if *column != Contents::Sentences {
                    *column = Contents::of(&field.text).max(*column);
                }
            }
            if shape.rows == 0 || shape.count.is_some() {
                let number = fields[0].text.trim().parse::<u64>().ok();
                shape.count =
                    number.filter(|it| shape.rows == 0 || it.checked_sub(1) == shape.count);
            }
            shape.rows += 1;
        }
        Ok(shape)
    }

    /// The commonest number of columns above 1, so that a stray tab in the first row is blamed on
    /// that row, and how many rows have it.
    pub fn usual(&self) -> (usize, usize) {
        let widths = self.widths.range(2..).map(|(&width, &count)| (width, count));
        widths.max_by_key(|&(width, count)| (count, Reverse(width))).unwrap_or((1, 0))
    }

    pub fn starts_with_row_numbers(&self) -> bool {
        self.rows > 2 && self.count.is_some()
    }

    /// The first two columns among those that are most like text.
    pub fn likeliest_pair(&self) -> [usize; 2] {
        let mut places: Vec<usize> = (0..self.columns.len().max(2)).collect();
        places.sort_by_key(|&place| Reverse(self.columns.get(place)));
        [places[0].min(places[1]), places[0].max(places[1])]
    }
}
