//! A comparison: named variants of one experiment, each run under every seed.
//!
//! `comparison.json` lists them, and a later request can add to it.

mod gather;
mod plan;
mod schedule;

pub use gather::gather;
pub use plan::{Arm, Comparison};
pub use schedule::{OtherBuilds, Schedule};
