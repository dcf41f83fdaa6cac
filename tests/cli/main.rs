//! The real binary, from the outside.

mod arrays;
mod checkpoints;
mod comparing;
mod decoding;
mod devices;
mod errors;
mod exports;
mod folders;
mod grammar;
mod inspecting;
mod mock;
mod objectives;
mod preparing;
mod ranks;
mod recordings;
mod recovering;
mod rescoring;
mod rig;
mod scoring;
mod settings;
mod similarity;
mod stops;
mod training;
mod true_results;
