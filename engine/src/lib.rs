//! Runs and comparisons, written once for the command line and the page.
//!
//! A caller brings a [`Store`] and drives the steps. A run goes through these stages:
//!
//! 1. [`Request::resolve`] turns what a user asked for into experiments.
//! 2. [`SavedRun::find`] tells what a folder already holds.
//! 3. [`Job::prepare`] reads the data, and checks it against that.
//! 4. [`OpenRun`] trains and saves the run, and at its end scores it.
//!
//! A [`comparison`] lists several runs, and shares their teacher-forced start.

pub mod comparison;
mod context;
mod data;
mod defaults;
mod error;
mod job;
mod log;
mod pretrained;
mod request;
mod results;
mod run;
mod saved;
mod store;
mod truth;
mod weights;

pub use context::{Engine, Host, OpenDevice};
pub use error::{EngineError, Result};
pub use job::Job;
pub use request::{Base, Request};
pub use results::Results;
pub use run::OpenRun;
pub use saved::{SavedRun, Stage, find_file};
pub use store::{Draft, PARTIAL, Store};
pub use weights::{LoadedModel, Weights};
