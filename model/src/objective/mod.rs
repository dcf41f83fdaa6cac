//! Objectives decide what the loss is, once the sampler has decided what the decoder reads.
//!
//! A new one is a type that implements [`Objective`], and one
//! [`Registry::with_objective`](crate::sampler::Registry::with_objective).

mod distil;
mod loss;
mod rarity;
mod reward;
mod step;
mod truth;

use adapbridge_lab::experiment::ExperimentError;
pub use adapbridge_shaders::{Expected, Logits, Targets};
use futures::{FutureExt, future::LocalBoxFuture};
use serde::{Serialize, de::DeserializeOwned};

pub use distil::Distil;
pub use loss::{Earned, Loss, Reply};
pub(crate) use rarity::weigh_by_rarity;
pub use reward::Reward;
pub use step::{Step, longest_reply};
pub use truth::TrainingTruth;

use crate::ModelError;

/// What training minimises in place of the usual cross-entropy. An objective's fields are its
/// settings, and [`Default`] gives their default values.
pub trait Objective: Default + Serialize + DeserializeOwned + 'static {
    /// The objective's name in `--sampler` and in experiment files.
    const NAME: &'static str;
    /// One sentence that describes the objective in a menu.
    const ABOUT: &'static str;
    /// Whether a run is refused unless it has a [`Step::truth`].
    const NEEDS_TRUTH: bool = false;

    /// Checks the settings, for example with [`require`](adapbridge_lab::experiment::require).
    fn validate(&self) -> Result<(), ExperimentError> {
        Ok(())
    }

    /// The most replies that it adds to a context with this many `gold` ones. The trainer leaves room
    /// for them in a pass.
    fn added_replies(&self, _gold: usize) -> usize {
        0
    }

    /// Called for each batch between the clock's `start` and `stop`. Like a sampler, it must draw
    /// from the batch's keys, and let no reply depend on the rest of its batch.
    fn loss(&self, step: &Step) -> impl Future<Output = Result<Loss, ModelError>>;
}

/// An [`Objective`] behind a pointer, so that a trainer can hold one of any type.
pub(crate) trait AnyObjective {
    fn needs_truth(&self) -> bool;

    fn added_replies(&self, gold: usize) -> usize;

    fn loss<'a>(&'a self, step: &'a Step) -> LocalBoxFuture<'a, Result<Loss, ModelError>>;
}

impl<O: Objective> AnyObjective for O {
    fn needs_truth(&self) -> bool {
        O::NEEDS_TRUTH
    }

    fn added_replies(&self, gold: usize) -> usize {
        Objective::added_replies(self, gold)
    }

    fn loss<'a>(&'a self, step: &'a Step) -> LocalBoxFuture<'a, Result<Loss, ModelError>> {
        Objective::loss(self, step).boxed_local()
    }
}
