//! The Transformer, its decoding, the samplers and the trainer.

mod dataset;
mod decoding;
mod distil;
mod exposure;
mod faults;
mod inspect;
mod later_samplers;
mod limits;
mod objectives;
mod precision;
mod ranks;
mod reward;
mod rig;
mod samplers;
mod slips;
mod training;
mod transformer;
mod vocabulary;
