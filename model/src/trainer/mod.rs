//! The training loop, an update at a time. The command line and the worker only drive it.

mod tally;

use std::{io::Write, sync::Arc};

use adapbridge_lab::{
    event::{Event, Levels, Record},
    experiment::{Experiment, Model as Shape},
    outcome::{Outcome, Summary},
    random::Purpose,
};
use adapbridge_shaders::{Adam, Targets, adam, backpropagate, device::is_gpu};
use burn::tensor::Device;

use crate::{
    Model, ModelError,
    batch::{Batch, Unit},
    checkpoint::{self, Checkpoint, Header},
    dataset::Dataset,
    plan::{Plan, cut_evenly},
    sampler::{AnySampler, Mix, Probe, Registry},
    transformer::Transformer,
};
pub use tally::Counters;
use tally::Tally;

/// About the most rows that the encoder or the decoder takes in one pass. A larger batch is cut,
/// which changes nothing but rounding. It keeps activations inside a GPU's bindings, and near a
/// CPU's cache.
fn most_rows(shape: &Shape, device: &Device) -> usize {
    const CPU_ROWS: usize = 1536;
    // Three quarters of a binding, as passes are only nearly equal.
    const GPU_FLOATS: usize = 24 << 20;
    if is_gpu(device) { GPU_FLOATS / shape.feed_forward.max(3 * shape.width) } else { CPU_ROWS }
}

pub struct Trainer {
    pub(crate) model: Model,
    pub(crate) dataset: Arc<Dataset>,
    pub(crate) sampler: Box<dyn AnySampler>,
    pub(crate) plan: Plan,
    tally: Tally,
    /// The driver's clock, in seconds.
    now: fn() -> f64,
}

impl Trainer {
    /// Starts a run, or with `state` goes on from there. The state may come from another sampler's
    /// run of the same experiment, if that was no further than [`Self::shared_steps`].
    pub fn new(
        experiment: &Experiment,
        dataset: Arc<Dataset>,
        registry: &Registry,
        state: Option<&Checkpoint>,
        device: &Device,
        now: fn() -> f64,
    ) -> Result<Self, ModelError> {
        experiment.validate()?;
        let sampler = registry.build(&experiment.sampler)?;
        let plan = Plan::new(&dataset.train, experiment);
        let transformer = Transformer::new(&experiment.model, dataset.vocabulary.size(), device);
        match state {
            Some(state) => state.load(&transformer)?,
            None => transformer.initialise(experiment.seed),
        }
        let tally = Tally::new(state.map(|state| state.header.counters).unwrap_or_default());
        let model = Model {
            experiment: experiment.clone(),
            vocabulary: dataset.vocabulary.clone(),
            transformer,
        };
        Ok(Self { model, dataset, sampler, plan, tally, now })
    }

    pub fn model(&self) -> &Model {
        &self.model
    }

    pub fn dataset(&self) -> &Dataset {
        &self.dataset
    }

    /// The sampler's schedule in the update that follows `step` finished ones.
    pub fn levels(&self, step: u64) -> Levels {
        let time = self.model.experiment.clock.time(step, self.steps());
        time.map(|time| self.sampler.levels(time)).unwrap_or_default()
    }

    /// Updates done.
    pub fn step_count(&self) -> u64 {
        self.tally.counters.step
    }

    /// Updates in the whole run.
    pub fn steps(&self) -> u64 {
        self.plan.steps
    }

    pub fn is_finished(&self) -> bool {
        self.step_count() >= self.steps()
    }

    /// The first updates, in which every sampler is teacher forcing.
    pub fn shared_steps(&self) -> u64 {
        let clock = self.model.experiment.clock;
        (0..self.steps())
            .find(|&step| clock.time(step, self.steps()).is_some())
            .unwrap_or(self.steps())
    }

    /// Makes one update. The device is read only at a step that returns records.
    pub async fn step(&mut self) -> Result<Vec<Record>, ModelError> {
        let started = (self.now)();
        self.update().await?;
        let (step, steps, training) =
            (self.step_count(), self.steps(), &self.model.experiment.training);
        let share =
            |step: u64| u128::from(step) * u128::from(training.validations) / u128::from(steps);
        let validates = share(step) > share(step - 1);

        let mut events = Vec::new();
        if step == 1
            || step == steps
            || validates
            || self.traces(step)
            || step.is_multiple_of(training.log_every)
        {
            events = self.tally.read(&self.model.vocabulary).await?;
            let levels = self.levels(step - 1);
            events.push(Event::Progress(self.tally.counters.progress(steps, levels)));
        }
        self.tally.counters.seconds += (self.now)() - started;
        if validates {
            let ppl = self.model.perplexity(&self.dataset.valid.encoded).await?;
            events.push(Event::Validation { step, ppl: self.finite(ppl)? });
            let scores = self.model.grammar_scores().await?;
            events.extend(scores.map(|scores| Event::Grammar { step, scores }));
        }
        let seconds = self.tally.counters.seconds;
        Ok(events.into_iter().map(|event| Record { seconds, event }).collect())
    }

    fn traces(&self, step: u64) -> bool {
        step.checked_rem(self.model.experiment.training.trace_every) == Some(0)
    }

    fn finite(&self, ppl: f64) -> Result<f64, ModelError> {
        if ppl.is_finite() {
            Ok(ppl)
        } else {
            Err(ModelError::Diverged { step: self.step_count() })
        }
    }

    async fn update(&mut self) -> Result<(), ModelError> {
        let (step, dataset) = (self.step_count(), self.dataset.clone());
        let units = self.plan.update(&dataset.train, step);
        let sizes: Vec<usize> = units.iter().map(Unit::tokens).collect();
        let scale = 1.0 / sizes.iter().sum::<usize>() as f32;
        for part in cut_evenly(&sizes, self.model.experiment.training.accumulation) {
            let rows: Vec<usize> = units[part.clone()].iter().map(Unit::rows).collect();
            let most = most_rows(&self.model.experiment.model, self.model.transformer.device());
            for pass in cut_evenly(&rows, rows.iter().sum::<usize>().div_ceil(most)) {
                self.learn(&units[part.clone()][pass], scale).await?;
            }
        }
        let training = &self.model.experiment.training;
        let settings = Adam {
            update: step + 1,
            rate: training.rate(step, self.plan.steps),
            beta1: training.adam_beta1,
            beta2: training.adam_beta2,
            epsilon: training.adam_epsilon,
            clip: training.clip,
        };
        adam(&self.model.transformer.parameters, &settings);
        self.tally.counters.step += 1;
        Ok(())
    }

    /// Adds one batch's gradient: encode once, let the sampler mix the inputs, then decode them.
    async fn learn(&mut self, units: &[Unit<'_>], scale: f32) -> Result<(), ModelError> {
        let (Model { experiment, transformer: model, .. }, step) = (&self.model, self.step_count());
        let batch = Batch::new(units, experiment.seed, step, model.device());
        let memory = model
            .encode(&batch.contexts, model.learning(&batch.context_row_keys(Purpose::Dropout), 0));
        let mix = match experiment.clock.time(step, self.steps()) {
            Some(time) => {
                self.sampler.mix(&batch, time, &Probe::new(model, &batch, &memory)).await?
            }
            None => Mix::gold(&batch),
        };
        let pass = model.learning(&batch.row_keys(Purpose::Dropout), 1);
        let hidden =
            model.decode(mix.inputs.clone(), &batch.replies, &batch.context_of, &memory, pass);
        drop(memory);

        let smoothing = experiment.training.label_smoothing as f32;
        let targets =
            Targets { labels: mix.labels.clone(), weights: mix.weights.clone(), smoothing };
        let (losses, _) = backpropagate(hidden, &model.embedding, &targets, scale);
        self.tally.note(&batch, losses, mix, self.traces(step + 1));
        Ok(())
    }

    /// Writes the weights alone, or with `metrics_bytes` all that is needed to resume.
    pub async fn save(
        &mut self,
        out: &mut impl Write,
        metrics_bytes: Option<u64>,
    ) -> Result<(), ModelError> {
        if self.tally.has_unread() {
            // Traces are read in their own step, so no event is lost here.
            let started = (self.now)();
            self.tally.read(&self.model.vocabulary).await?;
            self.tally.counters.seconds += (self.now)() - started;
        }
        let header = Header::new(
            &self.model.experiment,
            self.dataset.fingerprint,
            self.tally.counters,
            metrics_bytes,
        );
        checkpoint::write(out, &header, &self.model.transformer).await
    }

    /// Scores the model on the test split. `records` are all that the run returned.
    pub async fn outcome(
        &self,
        mut records: Vec<Record>,
        device: &str,
    ) -> Result<Outcome, ModelError> {
        let evaluation = self.model.evaluate(&self.dataset.test).await?;
        records.retain(|record| !matches!(record.event, Event::Trace { .. }));
        let summary = self.tally.counters.summary(device, &evaluation);
        let summary = Summary { ppl: self.finite(summary.ppl)?, ..summary };
        Ok(Outcome {
            name: self.model.experiment.sampler.name.clone(),
            experiment: self.model.experiment.clone(),
            summary,
            records,
            samples: evaluation.samples,
        })
    }
}
