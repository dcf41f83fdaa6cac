//! The Transformer, its decoding, the samplers and the trainer.

mod decoding;
mod rig;
mod samplers;
mod training;
mod transformer;
mod vocabulary;
