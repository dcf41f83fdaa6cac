//! The real binary, from the outside.

mod decoding;
mod errors;
mod folders;
mod rig;
mod scoring;
mod training;
