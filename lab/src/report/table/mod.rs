//! Tables of results, for a terminal, a report and the page.

mod cells;
mod controls;
mod differences;
mod exposure;
mod formats;
mod html;
mod json;
mod notes;
pub(super) mod results;
mod scoring;
mod spreadsheet;
pub(super) mod temperatures;
mod terminal;
mod warnings;

pub use cells::{Cell, MISSING, Table};
pub(super) use formats::{latex, markdown};
pub use json::{comparison_json, summary_json};
pub(super) use notes::{distinct, plain, shortened};
pub use results::{REPLIES_SHOWN, REPLIES_TITLE, all, replies, results};
pub(super) use results::{of_systems, side_by_side};
pub use scoring::{Scoring, systems};
pub(super) use spreadsheet::spreadsheet;
pub use terminal::paragraph;
