//! Everything that shows results: tables, charts, the HTML report, the files that a comparison
//! exports, TensorBoard's event files and the sheets for human rating.

pub mod chart;
mod conclusion;
mod document;
mod export;
mod facts;
mod figures;
pub mod inspection;
mod plots;
pub mod rating;
mod sweep;
pub mod table;
pub mod tensorboard;

pub use conclusion::conclusion;
pub use document::{Exercise, hand_in, html};
pub use export::files;
pub use plots::{Plot, plots};
