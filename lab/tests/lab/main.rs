//! The crate's tests, in one binary so that they link once.

mod archive;
mod chart;
mod corpus;
mod experiment;
mod fixtures;
mod grammar;
mod link;
mod metrics;
mod overlap;
mod random;
mod rating;
mod recorded;
mod report;
mod schedule;
mod table;
mod tensorboard;
