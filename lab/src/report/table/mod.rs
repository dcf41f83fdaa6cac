//! Tables of results, for a terminal, a report and the page.

mod columns;
mod comparison;
mod formats;
mod html;
mod json;
mod notes;
mod results;
mod systems;
mod terminal;

use serde::{Deserialize, Serialize};

pub use columns::Figure;
pub use comparison::{Comparison, same_test_set};
pub use json::{comparison_json, summary_json};
pub(crate) use notes::{distinct, plain};
pub use results::{all, replies, results};
pub use systems::{Scoring, systems};

use crate::corpus::harmless;

/// Stands for a value that does not apply, or is not known yet.
pub const MISSING: &str = "–";

/// Plain text throughout: each way of showing it does its own escaping.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Table {
    pub header: Vec<String>,
    pub rows: Vec<Vec<String>>,
    pub notes: Vec<String>,
}

impl Table {
    /// Whether a column holds only numbers, which line up on the right.
    fn is_numeric(&self, column: usize) -> bool {
        let number = |cell: &String| {
            let is_number = |part: &str| part.trim_end_matches('%').parse::<f64>().is_ok();
            cell == MISSING || cell.split(" ± ").all(is_number)
        };
        column > 0 && self.rows.iter().filter_map(|row| row.get(column)).all(number)
    }
}
