//! Everything about an experiment that needs neither Burn nor Leptos, shared by the command line,
//! the page and the worker.

pub mod chart;
pub mod corpus;
pub mod event;
pub mod experiment;
pub mod metrics;
pub mod outcome;
pub mod protocol;
pub mod random;
pub mod report;
pub mod schedule;
pub mod shipped;
pub mod table;
