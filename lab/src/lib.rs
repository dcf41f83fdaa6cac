//! Everything about an experiment that needs neither Burn nor Leptos. It has four jobs, and each
//! builds only on those before it:
//!
//! 1. [`experiment`] describes a run.
//! 2. [`corpus`] reads and splits its data.
//! 3. [`metrics`] measures it.
//! 4. [`report`] shows the results.

pub mod corpus;
pub mod experiment;
pub mod metrics;
pub mod report;

pub use experiment::{random, schedule};
pub use metrics::event;
pub use report::table;

// `Cargo.toml` says why this crate is named.
use serde_core as _;
