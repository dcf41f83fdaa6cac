//! How long a run will take, from a little work that is thrown away.

use std::sync::Arc;

use adapbridge_lab::experiment::Experiment;
use burn::tensor::Device;

use super::Trainer;
use crate::{
    ModelError,
    dataset::{Dataset, Encoded},
    plan::Plan,
    sampler::Registry,
};

/// A rehearsal costs a run of this many updates about 1%. A shorter run goes without,
const MANY_STEPS: u64 = 500;
/// unless it has this many test contexts to decode.
const MANY_CONTEXTS: usize = 2000;
/// A split is timed on one context in this many, and on no fewer than this many.
const SAMPLED: usize = 50;

/// Seconds for each part of a run.
#[derive(Debug, Clone, Copy)]
pub struct Costs {
    /// An update under teacher forcing.
    pub plain: f64,
    /// An update half-way through the sampler's part of the run.
    pub mixing: f64,
    pub validation: f64,
    /// The test set, at the end.
    pub scoring: f64,
}

/// Evenly spaced contexts, and how many each stands for.
fn sample(split: &[Encoded]) -> (Vec<Encoded>, f64) {
    let stride = (split.len() / SAMPLED).clamp(1, SAMPLED);
    (split.iter().step_by(stride).cloned().collect(), stride as f64)
}

impl Trainer {
    /// The updates in a whole run.
    pub fn length(experiment: &Experiment, dataset: &Dataset) -> u64 {
        Plan::new(&dataset.train, experiment).steps
    }

    /// `None` for a run so short that this would slow it.
    pub async fn rehearse(
        experiment: &Experiment,
        dataset: Arc<Dataset>,
        registry: &Registry,
        device: &Device,
        now: fn() -> f64,
    ) -> Result<Option<Costs>, ModelError> {
        let mut trainer = Self::empty(experiment, dataset.clone(), registry, device, now)?;
        let (clock, steps) = (experiment.clock, trainer.steps());
        if steps < MANY_STEPS && dataset.test.encoded.len() < MANY_CONTEXTS {
            return Ok(None);
        }
        trainer.model.transformer.initialise(experiment.seed);
        let window = clock.window(steps);
        let middle = clock.time(window.start.midpoint(window.end), steps);
        // The better of two, since a first update also compiles and allocates.
        let [mut plain, mut mixing] = [f64::INFINITY; 2];
        for _ in 0..2 {
            for (least, time) in [(&mut plain, None), (&mut mixing, middle)] {
                let started = now();
                trainer.update(time).await?;
                trainer.tally.read(&trainer.model.vocabulary, None).await?;
                *least = least.min(now() - started);
            }
        }

        let (model, (valid, weight)) = (&mut trainer.model, sample(&dataset.valid.encoded));
        let started = now();
        model.perplexity(&valid).await?;
        let validation = weight * (now() - started);

        // An untrained model never ends a reply, and a trained one does about where references do.
        let (test, weight) = sample(&dataset.test.encoded);
        let lengths: Vec<usize> = test.iter().flat_map(|it| &it.replies).map(Vec::len).collect();
        let usual = lengths.iter().sum::<usize>().div_ceil(lengths.len().max(1));
        model.experiment.data.max_length = usual.clamp(1, experiment.data.max_length);
        let contexts: Vec<_> = test.iter().map(|it| it.context.clone()).collect();
        model.generate(&contexts[..contexts.len().min(1)], 1, 0).await?;
        let started = now();
        model.perplexity(&test).await?;
        model.generate(&contexts, 1, 0).await?;
        Ok(Some(Costs { plain, mixing, validation, scoring: weight * (now() - started) }))
    }
}
