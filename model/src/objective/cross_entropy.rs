use adapbridge_lab::{random::Purpose, schedule::Time};
use futures::future::{self, LocalBoxFuture};

use super::{Loss, Objective, Targets};
use crate::{
    ModelError,
    batch::Batch,
    sampler::{Mix, Probe},
};

/// The negative log-likelihood of the labels, given the sampler's inputs (the paper's equation 3).
pub struct CrossEntropy {
    /// The share of each label's probability that is spread evenly over the vocabulary.
    pub smoothing: f32,
}

impl Objective for CrossEntropy {
    fn loss<'a>(
        &'a self,
        batch: &'a Batch,
        mix: &'a Mix,
        _: Option<Time>,
        _: &'a Probe,
    ) -> LocalBoxFuture<'a, Result<Loss, ModelError>> {
        let (labels, weights) = (mix.labels.clone(), mix.weights.clone());
        Box::pin(future::ok(Loss {
            replies: batch.replies.clone(),
            context_of: batch.context_of.clone(),
            inputs: mix.inputs.clone(),
            dropout_keys: batch.row_keys(Purpose::Dropout),
            targets: Targets { labels, weights, smoothing: self.smoothing },
        }))
    }
}
