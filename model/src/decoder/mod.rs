//! Decoders choose the replies of a trained model, for example by beam search or by sampling.
//!
//! A new one is a file here that implements [`Decoder`], and a case in [`from_settings`].

mod beam;
mod mbr;
mod sampling;

use adapbridge_lab::experiment::Decoding;
use futures::future::LocalBoxFuture;

pub use beam::Beam;
pub use mbr::Mbr;
pub use sampling::Sampling;

use crate::{
    ModelError,
    search::{Hypothesis, Limits, Query, Truncation},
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

/// The decoder that an experiment's settings ask for. It never chooses a `banned` token.
pub fn from_settings(settings: &Decoding, banned: Vec<u32>) -> Box<dyn Decoder> {
    let Decoding { beam, length_penalty, top_k, top_p, no_repeat, mbr, .. } = *settings;
    let truncation = Truncation { top_k, top_p: top_p as f32, least: 0.0 };
    let limits = Limits { truncation, no_repeat, banned };
    match settings
        .sampling_temperature()
        .map(|it| Sampling { temperature: it as f32, limits: limits.clone() })
    {
        Some(sampling) if mbr > 0 => Box::new(Mbr::new(sampling, mbr)),
        Some(sampling) => Box::new(sampling),
        None => Box::new(Beam { width: beam, length_penalty, limits }),
    }
}
