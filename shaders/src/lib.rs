//! The few operations that the Transformer is written on, as extensions of Burn's backends.
//!
//! Each operation is a folder: `mod.rs` says what it computes and joins it to Burn's autodiff,
//! `cpu.rs` is its SIMD kernel on Flex, and `gpu.rs` declares its parameters and launches its WGSL
//! on wgpu. Tokens are packed, a row each, so no operation sees padding. A backward pass adds its
//! weights' gradients straight into [`Parameters`].

/// Calls the calling operation's kernel for the backend of `$device`.
macro_rules! kernel {
    ($device:expr, $name:ident($($argument:expr),* $(,)?)) => {
        match crate::gpu::is_gpu(&$device) {
            true => gpu::$name($($argument),*),
            false => cpu::$name($($argument),*),
        }
    };
}

mod activation;
mod adam;
mod attention;
mod buffer;
mod cache;
mod choose;
mod cpu;
mod dense;
pub mod device;
mod distribution;
mod dropout;
mod embed;
mod error;
mod gather;
mod gpu;
mod loss;
mod mask;
mod matmul;
mod norm;
mod parameters;
pub mod random;
mod rotary;
pub mod token;
mod track;

pub use activation::{Smooth, activate};
pub use adam::{Adam, adam};
pub use attention::{Prompted, Span, Spans, attention};
pub use cache::{Ancestry, Cache, PromptRows, cached_attention};
pub use choose::{Allowed, Choice, Pick, Truncation, choose, rank};
pub use dense::{Linear, Sublayer, dense};
pub use distribution::log_probabilities;
pub use dropout::Dropout;
pub use embed::{Embedding, Positions, embed};
pub use loss::{Expected, Logits, Targets, backpropagate, cross_entropy};
pub use mask::{Masked, References, Scope, Sentence, similarity_mask};
pub use matmul::Precision;
pub use norm::{Norm, layer_norm};
pub use parameters::{Layout, Parameters, Quantity, Weight};
pub use rotary::Rotation;
