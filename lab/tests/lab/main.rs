//! The crate's tests, in one binary so that they link once.

mod chart;
mod corpus;
mod experiment;
mod fixtures;
mod metrics;
mod random;
mod report;
mod schedule;
mod split;
mod table;
