//! Everything about an experiment that needs neither Burn nor Leptos, shared by the command line,
//! the page and the worker.

pub mod archive;
pub mod chart;
pub mod corpus;
pub mod event;
pub mod experiment;
pub mod exposure;
pub mod grammar;
pub mod link;
pub mod metrics;
pub mod outcome;
pub mod overlap;
pub mod protocol;
pub mod question;
pub mod random;
pub mod rating;
pub mod recorded;
pub mod report;
pub mod schedule;
pub mod shipped;
pub mod table;
pub mod tensorboard;
