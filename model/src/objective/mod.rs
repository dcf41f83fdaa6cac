//! Objectives decide what the loss is, once the sampler has decided what the decoder reads.
//!
//! A new one is a file here that implements [`Objective`], and a case in [`from_settings`].

mod cross_entropy;

use adapbridge_lab::{experiment::Experiment, random::Key, schedule::Time};
pub use adapbridge_shaders::Targets;
use adapbridge_shaders::token::Ids;
use futures::future::LocalBoxFuture;

pub use cross_entropy::CrossEntropy;

use crate::{
    ModelError,
    batch::{Batch, Packed},
    sampler::{Mix, Probe},
};

/// What training minimises. Like a sampler, it must let no row depend on the rest of its batch.
pub trait Objective {
    /// Describes one batch's loss. `mix` is the sampler's result, and `time` is `None` outside the
    /// clock's `start` and `stop`. Through `model` it may have the model write replies of its own.
    fn loss<'a>(
        &'a self,
        batch: &'a Batch,
        mix: &'a Mix,
        time: Option<Time>,
        model: &'a Probe,
    ) -> LocalBoxFuture<'a, Result<Loss, ModelError>>;
}

/// A loss, as replies for the trainer to decode and a target for each of their rows. They need not
/// be the batch's replies. The trainer divides the sum by the number of gold tokens in the update.
pub struct Loss {
    /// How the rows are divided into replies.
    pub replies: Packed,
    /// Each reply's index among the batch's contexts. Every context needs a reply, and the replies
    /// must be in the order of their contexts.
    pub context_of: Vec<usize>,
    /// The token that the decoder reads in each row.
    pub inputs: Ids,
    /// The key that each row's dropout is drawn from.
    pub dropout_keys: Vec<Key>,
    pub targets: Targets,
}

/// The objective that an experiment's settings ask for.
pub fn from_settings(experiment: &Experiment) -> Box<dyn Objective> {
    Box::new(CrossEntropy { smoothing: experiment.training.label_smoothing as f32 })
}
