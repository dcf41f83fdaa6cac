use futures::future::LocalBoxFuture;

use super::Decoder;
use crate::{
    ModelError,
    search::{Hypothesis, Limits, Query, Search},
    transformer::{Memory, Transformer},
};

/// Beam search, which gives the best replies first. A width of 1 is greedy decoding.
pub struct Beam {
    /// The beam is widened if more replies than this are asked for.
    pub width: usize,
    /// A reply's score is its log-probability over its length to this power.
    pub length_penalty: f64,
    pub limits: Limits,
}

impl Decoder for Beam {
    fn decode<'a>(
        &'a self,
        model: &'a Transformer,
        memory: &'a Memory,
        queries: &'a [Query],
        count: usize,
    ) -> LocalBoxFuture<'a, Result<Vec<Vec<Hypothesis>>, ModelError>> {
        let search =
            Search { beam: self.width.max(count), length_penalty: self.length_penalty, noise: 0.0 };
        Box::pin(async move {
            let mut found = search.generate(model, memory, queries, None, &self.limits).await?;
            found.iter_mut().for_each(|replies| replies.truncate(count));
            Ok(found)
        })
    }
}
