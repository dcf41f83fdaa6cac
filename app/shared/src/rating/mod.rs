//! The paper's human evaluation: raters' scores on a sheet of blind replies, and its Table 4.

mod agreement;
mod file;
mod panel;
mod rater;
mod results;

pub use adapbridge_lab::report::rating::Sheet;
pub use agreement::Agreement;
pub use file::{RatingError, RatingFile};
pub use panel::{Merged, Panel};
pub use rater::{Rater, Score};
pub use results::{RatingResults, SystemScores};
