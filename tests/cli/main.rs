//! The real binary, from the outside.

mod decoding;
mod errors;
mod exports;
mod folders;
mod grammar;
mod preparing;
mod rig;
mod scoring;
mod training;
