use futures::future::LocalBoxFuture;

use super::Decoder;
use crate::{
    ModelError,
    search::{Hypothesis, Limits, Query, Search},
    transformer::{Memory, Transformer},
};

/// Draws each token from the model's distribution, and each reply independently of the others.
pub struct Sampling {
    /// What the logits are divided by.
    pub temperature: f32,
    pub limits: Limits,
}

impl Decoder for Sampling {
    fn decode<'a>(
        &'a self,
        model: &'a Transformer,
        memory: &'a Memory,
        queries: &'a [Query],
        count: usize,
    ) -> LocalBoxFuture<'a, Result<Vec<Vec<Hypothesis>>, ModelError>> {
        // The argmax of the logits plus Gumbel noise of scale T is a sample at temperature T.
        let search = Search { beam: 1, length_penalty: 0.0, noise: self.temperature };
        let draws = |&query: &Query| {
            (0..count as u32).map(move |draw| Query { key: query.key.with(draw), ..query })
        };
        let draws: Vec<Query> = queries.iter().flat_map(draws).collect();
        Box::pin(async move {
            let mut found =
                search.generate(model, memory, &draws, None, &self.limits).await?.into_iter();
            Ok(queries.iter().map(|_| found.by_ref().take(count).flatten().collect()).collect())
        })
    }
}
