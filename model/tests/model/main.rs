//! The Transformer, its decoding, the samplers and the trainer.

mod dataset;
mod decoding;
mod exposure;
mod faults;
mod inspect;
mod limits;
mod precision;
mod ranks;
mod rig;
mod samplers;
mod slips;
mod training;
mod transformer;
mod vocabulary;
