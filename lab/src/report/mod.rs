//! Everything that shows results: tables, charts, the HTML report, the files that a comparison
//! exports, TensorBoard's event files and the sheets for human rating.

pub mod chart;
mod document;
mod export;
mod facts;
mod figures;
pub mod inspection;
pub mod rating;
pub mod table;
pub mod tensorboard;

pub use document::{Exercise, hand_in, html};
pub use export::files;
