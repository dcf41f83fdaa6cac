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

    /// The seconds that an update takes under teacher forcing, and half-way through the sampler's
    /// part of the run.
    pub async fn rehearse(
        experiment: &Experiment,
        dataset: Arc<Dataset>,
        registry: &Registry,
        device: &Device,
        now: fn() -> f64,
    ) -> Result<Option<[f64; 2]>, ModelError> {
        let mut trainer = Self::empty(experiment, dataset, registry, device, now)?;
        let (clock, steps) = (experiment.clock, trainer.steps());
        let window = clock.window(steps);
        let middle = window.start.midpoint(window.end);
        if steps < WORTH_REHEARSING {
            return Ok(None);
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
        Ok(Some(seconds))
    }
}
