#![doc = include_str!("../README.md")]
#![doc = concat!("\n```no_run\n", include_str!("../examples/own_sampler.rs"), "```")]

pub mod batch;
#[cfg(not(target_arch = "wasm32"))]
pub mod bert;
pub mod checkpoint;
pub mod dataset;
pub mod decoder;
pub mod device;
mod error;
mod evaluation;
mod exposure;
mod inspect;
mod model;
pub mod objective;
mod plan;
mod precision;
pub mod pretrained;
pub mod sampler;
pub mod search;
mod trainer;
pub mod transformer;
pub mod vocabulary;

pub use adapbridge_lab as lab;
pub use adapbridge_shaders::{Masked, Scope, token};
pub use burn::{self, tensor::Device};
pub use checkpoint::{Counters, LossScale};
pub use error::ModelError;
pub use evaluation::{Evaluation, Test};
pub use exposure::Truth;
pub use model::Model;
pub use trainer::{Costs, Ranks, Trainer};
