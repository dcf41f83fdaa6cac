//! The Transformer, its samplers, the trainer and decoding.
//!
//! Nothing here touches files, a clock or the DOM, so the command line and the page's worker drive
//! the same code.

pub mod batch;
#[cfg(not(target_arch = "wasm32"))]
pub mod bert;
pub mod checkpoint;
pub mod dataset;
mod error;
mod exposure;
mod inspect;
mod model;
mod plan;
pub mod sampler;
pub mod search;
mod trainer;
pub mod transformer;
pub mod vocabulary;

pub use adapbridge_shaders::{device, token};
pub use burn::tensor::Device;
pub use error::ModelError;
pub use model::{Evaluation, Model};
pub use trainer::{Costs, Counters, LossScale, Ranks, Trainer};
