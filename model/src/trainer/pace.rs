//! How long a run will take, from a few updates that are thrown away.

use std::sync::Arc;

use adapbridge_lab::experiment::Experiment;
use burn::tensor::Device;

use super::Trainer;
use crate::{ModelError, dataset::Dataset, plan::Plan, sampler::Registry};

/// A rehearsal costs a run of this many updates about 1%. A shorter run goes without.
const WORTH_REHEARSING: u64 = 500;

impl Trainer {
    /// The updates in a whole run.
    pub fn length(experiment: &Experiment, dataset: &Dataset) -> u64 {
        Plan::new(&dataset.train, experiment).steps
    }

    /// The cost of an update while the sampler is on, in teacher-forced updates.
    pub async fn rehearse(
        experiment: &Experiment,
        dataset: Arc<Dataset>,
        registry: &Registry,
        device: &Device,
        now: fn() -> f64,
    ) -> Result<f64, ModelError> {
        let mut trainer = Self::empty(experiment, dataset, registry, device, now)?;
        let (clock, steps) = (experiment.clock, trainer.steps());
        let window = clock.window(steps);
        let middle = window.start.midpoint(window.end);
        if steps < WORTH_REHEARSING || trainer.levels(middle).alpha == 0.0 {
            return Ok(1.0);
        }
        trainer.model.transformer.initialise(experiment.seed);
        // The better of two, since a first update also compiles and allocates.
        let mut seconds = [f64::INFINITY; 2];
        for (kind, time) in [[(0, None), (1, clock.time(middle, steps))]; 2].concat() {
            let started = now();
            trainer.update(time).await?;
            trainer.tally.read(&trainer.model.vocabulary).await?;
            seconds[kind] = seconds[kind].min(now() - started);
        }
        Ok((seconds[1] / seconds[0]).max(1.0))
    }
}
