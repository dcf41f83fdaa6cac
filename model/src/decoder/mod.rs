//! Decoders choose the replies of a trained model, for example by beam search or by sampling.
//!
//! A new one is a file here that implements [`Decoder`], and a case in [`from_settings`].

mod beam;
mod sampling;

use adapbridge_lab::experiment::Decoding;
use futures::future::LocalBoxFuture;

pub use beam::Beam;
pub use sampling::Sampling;

use crate::{
    ModelError,
    search::{Hypothesis, Query},
    transformer::{Memory, Transformer},
};

/// A way to choose replies. Draw randomness from a query's key alone, so that its replies do not
/// depend on the other queries.
pub trait Decoder {
    /// Returns up to `count` replies to each query, whose context is encoded in `memory`.
    fn decode<'a>(
        &'a self,
        model: &'a Transformer,
        memory: &'a Memory,
        queries: &'a [Query],
        count: usize,
    ) -> LocalBoxFuture<'a, Result<Vec<Vec<Hypothesis>>, ModelError>>;
}

/// The decoder that an experiment's settings ask for.
pub fn from_settings(settings: &Decoding) -> Box<dyn Decoder> {
    match settings.temperature > 0.0 {
        true => Box::new(Sampling { temperature: settings.temperature as f32 }),
        false => Box::new(Beam { width: settings.beam, length_penalty: settings.length_penalty }),
    }
}
