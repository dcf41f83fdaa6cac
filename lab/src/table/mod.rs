//! Tables of results, for a terminal, a report and the page.

mod comparison;
mod html;
mod results;
mod terminal;

pub use comparison::comparison_json;
pub use results::{replies, results, systems};
pub use terminal::harmless;

/// Stands for a value that does not apply, or is not known yet.
pub const MISSING: &str = "–";

/// Plain text throughout: each way of showing it does its own escaping.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Table {
    pub header: Vec<String>,
    pub rows: Vec<Vec<String>>,
    pub notes: Vec<String>,
}

impl Table {
    /// Whether a column holds only numbers, which line up on the right.
    fn is_numeric(&self, column: usize) -> bool {
        let number = |cell: &String| {
            let first = cell.split(' ').next().unwrap_or_default();
            first == MISSING || first.trim_end_matches('%').parse::<f64>().is_ok()
        };
        column > 0 && self.rows.iter().filter_map(|row| row.get(column)).all(number)
    }
}
