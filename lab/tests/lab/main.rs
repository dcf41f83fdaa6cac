//! The crate's tests, in one binary so that they link once.

mod chart;
mod collapse;
mod conclusion;
mod corpus;
mod experiment;
mod export;
mod fixtures;
mod grammar;
mod metrics;
mod random;
mod rating;
mod relevance;
mod report;
mod schedule;
mod table;
mod tensorboard;
mod warnings;
