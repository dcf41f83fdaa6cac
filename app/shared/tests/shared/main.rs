//! The crate's tests, in one binary so that they link once.

mod archive;
mod columns;
#[allow(dead_code)]
#[path = "../../../../lab/tests/lab/fixtures.rs"]
mod fixtures;
mod link;
mod overlap;
mod rating;
mod recorded;
mod swap;
