use adapbridge_lab::metrics::mean_bleu_against_others;
use futures::future::LocalBoxFuture;
use rayon::prelude::*;

use super::{Decoder, Sampling};
use crate::{
    ModelError,
    search::{Hypothesis, Query},
    transformer::{Memory, Transformer},
};

/// Tokens under this probability are left out of the samples (Freitag et al. 2023).
const LEAST_PROBABILITY: f32 = 0.02;
const BLEU_ORDER: usize = 4;

/// Minimum Bayes risk decoding (Eikema and Aziz 2020). It samples several replies, and prefers those
/// with the best mean sentence BLEU against the others.
pub struct Mbr {
    sampling: Sampling,
    samples: usize,
}

impl Mbr {
    /// It draws more than `samples` if more replies are asked for.
    pub fn new(mut sampling: Sampling, samples: usize) -> Self {
        sampling.limits.truncation.least = LEAST_PROBABILITY;
        Self { sampling, samples }
    }
}

impl Decoder for Mbr {
    fn decode<'a>(
        &'a self,
        model: &'a Transformer,
        memory: &'a Memory,
        queries: &'a [Query],
        count: usize,
    ) -> LocalBoxFuture<'a, Result<Vec<Vec<Hypothesis>>, ModelError>> {
        Box::pin(async move {
            let mut found =
                self.sampling.decode(model, memory, queries, self.samples.max(count)).await?;
            found.par_iter_mut().for_each(|samples| {
                let texts: Vec<&[u32]> = samples.iter().map(|it| &it.words[..]).collect();
                let scores = mean_bleu_against_others(&texts, BLEU_ORDER);
                samples.iter_mut().zip(scores).for_each(|(sample, score)| sample.score = score);
                samples.sort_by(|a, b| b.score.total_cmp(&a.score));
                samples.truncate(count);
            });
            Ok(found)
        })
    }
}
