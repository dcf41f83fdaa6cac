//! Samplers decide what the decoder reads in training: gold words, or the model's own.
//!
//! A new one is a type that implements [`Sampler`], and one [`Registry::with`].

mod adapbridge;
mod coins;
mod confidence;
mod decoding_steps;
mod explanation;
mod noise;
mod parallel;
mod probe;
mod registry;
mod scheduled;
mod sentence_oracle;
mod slips;
mod teacher;
mod word_oracle;

use adapbridge_lab::{event::Levels, experiment::ExperimentError, schedule::Time};
use adapbridge_shaders::token::{self, Ids};
use burn::tensor::Tensor;
use serde::{Serialize, de::DeserializeOwned};

pub use adapbridge_lab::metrics::question::{Coin, Feeds, Origin};
pub use explanation::Explanation;
pub(crate) use noise::random_word;
pub use probe::Probe;
pub(crate) use registry::Method;
pub use registry::Registry;

use crate::{ModelError, batch::Batch};

/// A sampler's fields are its settings, and [`Default`] gives their default values.
pub trait Sampler: Default + Serialize + DeserializeOwned + 'static {
    /// The sampler's name in `--sampler` and in experiment files.
    const NAME: &'static str;
    /// One sentence that describes the sampler in a menu.
    const ABOUT: &'static str;

    /// Checks the settings, for example with [`require`](adapbridge_lab::experiment::require).
    fn validate(&self) -> Result<(), ExperimentError> {
        Ok(())
    }

    /// How much the sampler mixes at `time`. Charts show this, and an α of 0 means that it is off.
    fn levels(&self, _time: Time) -> Levels {
        Levels { alpha: 1.0, beta: None }
    }

    /// Called for each batch between the clock's `start` and `stop`. Draw randomness from the
    /// batch's keys, so that the run can be repeated and resumed. Inspect shows whatever the sampler
    /// asks of `model`, and [`Probe::explain`] adds the reasons that only the sampler knows.
    fn mix(
        &self,
        batch: &Batch,
        time: Time,
        model: &Probe,
    ) -> impl Future<Output = Result<Mix, ModelError>>;
}

/// What to train on. Every tensor has a value for each row of the batch's replies.
pub struct Mix {
    /// What the decoder reads.
    pub inputs: Ids,
    /// What it should predict.
    pub labels: Ids,
    /// What each row's loss is multiplied by.
    pub weights: Tensor<1>,
    /// What the sampler did, or `None` if the inputs are all gold.
    pub trace: Option<Trace>,
}

/// What a sampler did at each row, from which a run's `accepted`, `changed` and `new` are counted.
#[derive(Clone)]
pub struct Trace {
    /// The candidate for each input, or [`NONE`](token::NONE) where the sampler had none.
    pub predicted: Ids,
    /// 1 where the candidate became the input, and otherwise 0.
    pub accepted: Ids,
    /// Each candidate's best cosine with the gold words, if the sampler measured it.
    pub similarity: Option<Tensor<1>>,
}

impl Mix {
    /// Gold inputs and labels, as in teacher forcing.
    pub fn gold(batch: &Batch) -> Self {
        let weights = token::floats(batch.weights(), [batch.rows()], &batch.gold.device());
        Self { inputs: batch.gold.clone(), labels: batch.labels.clone(), weights, trace: None }
    }

    /// Feeds `predicted` in place of gold in the rows where `take` is true. The labels stay gold.
    pub fn replacing(batch: &Batch, predicted: Ids, take: &[bool]) -> Self {
        let accepted: Vec<u32> = take.iter().map(|&take| take.into()).collect();
        let accepted = token::ids(&accepted, &predicted.device());
        Self::traced(batch, Trace { predicted, accepted, similarity: None })
    }

    /// Does what [`Self::replacing`] does, for a choice that was made on the device.
    pub fn traced(batch: &Batch, trace: Trace) -> Self {
        let change = (trace.predicted.clone() - batch.gold.clone()) * trace.accepted.clone();
        Self { inputs: batch.gold.clone() + change, trace: Some(trace), ..Self::gold(batch) }
    }
}
