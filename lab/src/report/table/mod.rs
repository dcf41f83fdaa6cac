//! Tables of results, for a terminal, a report and the page.

mod cells;
mod formats;
mod html;
mod json;
mod notes;
mod results;
mod scoring;
mod terminal;
mod warnings;

pub use cells::{Cell, MISSING, Table};
pub use json::{comparison_json, summary_json};
pub(super) use notes::{distinct, plain, shortened};
pub use results::{all, replies, results};
pub(super) use results::{of_section, of_systems, side_by_side, spreadsheet};
pub use scoring::{Scoring, systems};
