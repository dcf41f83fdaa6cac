//! A sampler's own account of what it did to one reply, which Inspect shows.

use adapbridge_lab::metrics::question::{Coin, Feeds, Origin};
use adapbridge_shaders::{Scope, token::Ids};

/// The record that a [`Probe`](super::Probe) keeps while a reply is inspected.
///
/// The probe itself records each prediction and each use of the similarity mask. A sampler adds
/// what only it knows, through [`Probe::explain`](super::Probe::explain).
#[derive(Default)]
pub struct Explanation {
    /// The index of the inspected reply in the batch.
    pub reply: usize,
    /// How the sampler picks the places that it may change.
    pub coin: Coin,
    /// Whole sentences about anything else that a reader should know.
    pub notes: Vec<String>,
    /// Each set of candidates in the order in which it was made.
    pub(crate) candidates: Vec<(Ids, Origin)>,
    /// The scope and the threshold of the similarity test, if there is one.
    pub(crate) mask: Option<(Scope, f32)>,
    /// The candidates that were last put through the mask.
    pub(crate) masked: Option<Ids>,
    pub(crate) feeds: Option<Feeds>,
}

impl Explanation {
    /// Says where some candidates came from. `ids` has a token for each row of the batch, and
    /// [`NONE`](crate::token::NONE) in the rows that have no such candidate.
    pub fn candidates(&mut self, ids: Ids, origin: Origin) {
        self.candidates.push((ids, origin));
    }

    /// States the sampler's similarity test, and which side of it is fed.
    pub fn similarity_test(&mut self, scope: Scope, threshold: f32, feeds: Feeds) {
        (self.mask, self.feeds) = (Some((scope, threshold)), Some(feeds));
    }
}
