//! The training loop, an update at a time. The command line and the worker only drive it.

mod pace;
mod saving;
mod standing;
mod tally;

use std::sync::Arc;

use adapbridge_lab::{
    event::{Event, Levels, Record},
    experiment::{BestFrom, Experiment, Model as Shape},
    random::Purpose,
    schedule::Time,
};
use adapbridge_shaders::{Adam, Targets, adam, backpropagate, device::is_gpu};
use burn::tensor::Device;

use crate::{
    Model, ModelError,
    batch::{Batch, Unit},
    checkpoint::{Checkpoint, Makers, Shelf},
    dataset::Dataset,
    plan::{Plan, cut_evenly},
    sampler::{AnySampler, Mix, Probe, Registry},
    transformer::Transformer,
};
pub use pace::Costs;
pub use standing::Standing;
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
    standing: Standing,
    makers: Makers,
    shelf: Shelf,
    /// A finished run's model, where `select` takes other weights than the last.
    selected: Option<Model>,
    /// As in [`Header`](crate::checkpoint::Header), for [`Self::model`].
    weights_of: Vec<u64>,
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
        let mut trainer = Self::empty(experiment, dataset, registry, device, now)?;
        let Some(state) = state else {
            if !experiment.training.from.is_empty() {
                return Err(ModelError::NoParent(experiment.training.from.clone()));
            }
            trainer.model.transformer.initialise(experiment.seed);
            return Ok(trainer);
        };
        state.load(&trainer.model.transformer)?;
        let header = state.header.clone();
        trainer.tally = Tally::new(header.counters);
        trainer.standing = header.standing.counting_after(trainer.counts_after());
        (trainer.makers, trainer.weights_of) = (header.makers, header.weights_of);
        let candidates = trainer.standing.candidates(experiment.training.select).into_iter();
        trainer.shelf =
            candidates.filter_map(|step| Some((step, state.shelved(step)?.to_vec()))).collect();
        trainer.settle()?;
        Ok(trainer)
    }

    /// Starts a run from another's weights, which `hash` names. The clock, the learning rate and
    /// Adam's moments begin afresh. `dataset` must use that run's vocabulary.
    pub fn fork(
        experiment: &Experiment,
        dataset: Arc<Dataset>,
        registry: &Registry,
        (parent, hash): (&Checkpoint, &str),
        device: &Device,
        now: fn() -> f64,
    ) -> Result<Self, ModelError> {
        let mut trainer = Self::empty(experiment, dataset, registry, device, now)?;
        parent.load_weights(&trainer.model.transformer)?;
        trainer.makers.forked_from = Some(hash.into());
        Ok(trainer)
    }

    /// At step 0, with no weights yet.
    fn empty(
        experiment: &Experiment,
        dataset: Arc<Dataset>,
        registry: &Registry,
        device: &Device,
        now: fn() -> f64,
    ) -> Result<Self, ModelError> {
        experiment.validate()?;
        let mut trainer = Self {
            sampler: registry.build(&experiment.sampler)?,
            plan: Plan::new(&dataset.train, experiment),
            model: Model {
                experiment: experiment.clone(),
                vocabulary: dataset.vocabulary.clone(),
                transformer: Transformer::new(&experiment.model, dataset.vocabulary.size(), device),
            },
            dataset,
            tally: Tally::new(Counters::default()),
            standing: Standing::default(),
            makers: Makers::default(),
            shelf: Shelf::new(),
            selected: None,
            weights_of: Vec::new(),
            now,
        };
        trainer.standing = Standing::default().counting_after(trainer.counts_after());
        Ok(trainer)
    }

    /// The weights in training, and once the run is finished those that `select` chose.
    pub fn model(&self) -> &Model {
        self.selected.as_ref().unwrap_or(&self.model)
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

    /// Updates that changed no weight because their gradient was not finite, as of the last read.
    pub fn skipped(&self) -> u64 {
        self.tally.counters.skipped
    }

    /// Updates in the whole run.
    pub fn steps(&self) -> u64 {
        self.plan.steps
    }

    pub fn is_finished(&self) -> bool {
        self.step_count() >= self.steps() || self.standing.stopped_early
    }

    /// The first updates, in which every sampler is teacher forcing.
    pub fn shared_steps(&self) -> u64 {
        self.model.experiment.clock.window(self.steps()).start
    }

    /// The step after which validations count towards the best and towards `patience`.
    fn counts_after(&self) -> u64 {
        let Experiment { training, clock, .. } = &self.model.experiment;
        match training.best_from {
            BestFrom::Start => 0,
            BestFrom::Sampler => {
                standing::first_on(clock.window(self.steps()), |step| self.levels(step).alpha)
            }
        }
    }

    /// Makes one update. The device is read only at a step that returns records.
    pub async fn step(&mut self) -> Result<Vec<Record>, ModelError> {
        let started = (self.now)();
        self.update(self.model.experiment.clock.time(self.step_count(), self.steps())).await?;
        let (step, steps, training) =
            (self.step_count(), self.steps(), &self.model.experiment.training);
        let validates =
            training.validations_by(step, steps) > training.validations_by(step - 1, steps);

        let mut events = Vec::new();
        if step == 1
            || step == steps
            || validates
            || self.traces(step)
            || step.is_multiple_of(training.log_every)
        {
            events = self.tally.read(&self.model.vocabulary).await?;
            let levels = self.levels(step - 1);
            events.extend(self.tally.counters.progress(steps, levels).map(Event::Progress));
        }
        self.tally.counters.seconds += (self.now)() - started;
        if validates {
            let ppl = self.model.perplexity(&self.dataset.valid.encoded).await?;
            events.push(Event::Validation { step, ppl: self.finite(ppl)? });
            self.standing.note(step, ppl, &self.model.experiment.training);
            self.shelve().await?;
            self.settle()?;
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

    /// With no `time` the update is teacher-forced.
    async fn update(&mut self, time: Option<Time>) -> Result<(), ModelError> {
        let (step, dataset) = (self.step_count(), self.dataset.clone());
        let units = self.plan.update(&dataset.train, step);
        let sizes: Vec<usize> = units.iter().map(Unit::tokens).collect();
        let scale = 1.0 / sizes.iter().sum::<usize>() as f32;
        for part in cut_evenly(&sizes, self.model.experiment.training.accumulation) {
            let rows: Vec<usize> = units[part.clone()].iter().map(Unit::rows).collect();
            let most = most_rows(&self.model.experiment.model, self.model.transformer.device());
            for pass in cut_evenly(&rows, rows.iter().sum::<usize>().div_ceil(most)) {
                self.learn(&units[part.clone()][pass], time, scale).await?;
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
        self.tally.end_update(adam(&self.model.transformer.parameters, &settings));
        Ok(())
    }

    /// Adds one batch's gradient: encode once, let the sampler mix the inputs, then decode them.
    async fn learn(
        &mut self,
        units: &[Unit<'_>],
        time: Option<Time>,
        scale: f32,
    ) -> Result<(), ModelError> {
        let (Model { experiment, transformer: model, .. }, step) = (&self.model, self.step_count());
        let batch = Batch::new(units, experiment.seed, step, model.device());
        let memory = model
            .encode(&batch.contexts, model.learning(&batch.context_row_keys(Purpose::Dropout), 0));
        let mix = match time {
            Some(time) => {
                let probe = Probe::new(model, &batch, &memory, &self.dataset.frequencies);
                self.sampler.mix(&batch, time, &probe).await?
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
}
