//! The training loop, an update at a time. The command line and the worker only drive it.

mod pace;
mod passes;
mod ranks;
mod saving;
mod tally;
mod update;

use std::{rc::Rc, sync::Arc};

use adapbridge_lab::{
    event::{Event, Levels, Record},
    experiment::{BestFrom, Experiment},
};
use adapbridge_shaders::Quantity;
use burn::tensor::Device;

use crate::{
    Model, ModelError, Truth,
    checkpoint::{Checkpoint, Counters, KeptCheckpoints, Lineage, ValidationHistory, first_on},
    dataset::Dataset,
    objective::TrainingTruth,
    plan::Plan,
    sampler::{Method, Registry},
    transformer::Transformer,
};
pub use pace::Costs;
pub use ranks::Ranks;
use tally::Tally;

/// Results wait on the device until they are read, and each one slows every allocation there.
const MOST_UNREAD_STEPS: u64 = 50;

/// A run in training. Call [`Self::step`] until it [is finished](Self::is_finished).
pub struct Trainer {
    pub(crate) model: Model,
    pub(crate) dataset: Arc<Dataset>,
    pub(crate) method: Method,
    /// What an objective may learn from.
    truth: Option<TrainingTruth>,
    pub(crate) plan: Plan,
    /// The samplers that [`Self::inspect`] can try in place of the run's own.
    pub(crate) registry: Registry,
    tally: Tally,
    validations: ValidationHistory,
    lineage: Lineage,
    kept: KeptCheckpoints,
    /// A finished run's model, where `select` takes other weights than the last.
    selected: Option<Model>,
    /// The steps whose weights [`Self::model`] is the mean of. Empty stands for the latest step.
    pub(crate) weights_of: Vec<u64>,
    most_rows: Option<usize>,
    ranks: Option<Arc<dyn Ranks>>,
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
        state.header.check_tokenizer(&trainer.model.vocabulary)?;
        state.load(&trainer.model)?;
        let header = state.header.clone();
        trainer.model.began_in = header.began_in();
        trainer.tally = Tally::new(header.counters);
        trainer.validations = header.validations.counting_after(trainer.counts_after());
        (trainer.lineage, trainer.weights_of) = (header.lineage, header.weights_of);
        let candidates = trainer.validations.candidates(experiment.training.select).into_iter();
        trainer.kept =
            candidates.filter_map(|step| Some((step, state.kept(step)?.to_vec()))).collect();
        trainer.select_weights()?;
        Ok(trainer)
    }

    /// Starts a run from another's weights. The clock, the learning rate and
    /// Adam's moments begin afresh. `dataset` must use that run's vocabulary.
    pub fn fork(
        experiment: &Experiment,
        dataset: Arc<Dataset>,
        registry: &Registry,
        parent: &Checkpoint,
        device: &Device,
        now: fn() -> f64,
    ) -> Result<Self, ModelError> {
        let mut trainer = Self::empty(experiment, dataset, registry, device, now)?;
        parent.header.check_tokenizer(&trainer.model.vocabulary)?;
        parent.load_weights(&trainer.model)?;
        trainer.lineage.forked_from = Some(parent.hash.clone());
        Ok(trainer)
    }

    /// A trainer on `device` that [answers](Self::answer) as this one does now. It has no optimiser
    /// state, so it is not for training.
    pub async fn copy_for_questions(&self, device: &Device) -> Result<Self, ModelError> {
        let Model { experiment, transformer, .. } = self.model();
        let mut copy =
            Self::empty(experiment, self.dataset.clone(), &self.registry, device, self.now)?;
        let mut weights = Vec::new();
        transformer
            .parameters
            .read(Quantity::Value, |_, values| weights.push(values.to_vec()))
            .await?;
        let mut weights = weights.into_iter();
        copy.model.transformer.parameters.load(Quantity::Value, |_, values| {
            values.copy_from_slice(&weights.next().expect("both models have the same weights"));
        });
        copy.model.began_in = self.model.began_in;
        copy.tally = Tally::new(self.tally.counters);
        (copy.validations, copy.weights_of) = (self.validations.clone(), self.weights_of.clone());
        Ok(copy)
    }

    /// Goes on as a run of `experiment`, which must have the same [start](Experiment::start_key).
    /// That is exact up to [`Self::shared_steps`].
    pub fn continue_as(&mut self, experiment: &Experiment) -> Result<(), ModelError> {
        self.method = self.registry.build(&experiment.sampler)?;
        // An objective adds rows to a pass, so the room for one is found anew.
        self.most_rows.take_if(|_| self.method.objective.is_some());
        (self.model.experiment, self.selected) = (experiment.clone(), None);
        self.weights_of.clear();
        self.validations = self.validations.clone().counting_after(self.counts_after());
        self.select_weights()
    }

    /// Makes a trainer at step 0, with no weights yet.
    fn empty(
        experiment: &Experiment,
        dataset: Arc<Dataset>,
        registry: &Registry,
        device: &Device,
        now: fn() -> f64,
    ) -> Result<Self, ModelError> {
        experiment.validate()?;
        let mut trainer = Self {
            method: registry.build(&experiment.sampler)?,
            truth: None,
            plan: Plan::new(&dataset.train, experiment),
            registry: registry.clone(),
            model: Model {
                experiment: experiment.clone(),
                vocabulary: dataset.vocabulary.clone(),
                transformer: Transformer::new(&experiment.model, dataset.vocabulary.size(), device),
                began_in: None,
            },
            dataset,
            tally: Tally::new(Counters::default()),
            validations: ValidationHistory::default(),
            lineage: Lineage::default(),
            kept: KeptCheckpoints::new(),
            selected: None,
            weights_of: Vec::new(),
            most_rows: None,
            ranks: None,
            now,
        };
        trainer.validations = ValidationHistory::default().counting_after(trainer.counts_after());
        if experiment.training.truth.is_empty() {
            trainer.truth = TrainingTruth::grammar(&trainer.model)?;
        }
        Ok(trainer)
    }

    /// Has `distil` learn from `truth`, which must have the same tokeniser and be on the same device.
    /// A run keeps to the truth that it began with.
    pub fn learn_from(&mut self, truth: Rc<Truth>) -> Result<(), ModelError> {
        if truth.model.vocabulary.hash() != self.model.vocabulary.hash() {
            return Err(ModelError::OtherTokenizer);
        }
        match self.lineage.distilled_from.get_or_insert_with(|| truth.name.clone()) {
            earlier if *earlier != truth.name => {
                return Err(ModelError::OtherTruth(earlier.clone()));
            }
            _ => self.truth = Some(TrainingTruth::model(truth)),
        }
        Ok(())
    }

    /// From here on every step is shared with the other `ranks`, whose trainers must have the same
    /// state. Together they make this trainer's updates, up to rounding. A trace holds this rank's
    /// replies alone.
    pub fn join(&mut self, ranks: Arc<dyn Ranks>) {
        self.ranks = Some(ranks);
    }

    fn ranks(&self) -> Option<&dyn Ranks> {
        // A page is one process, and its download is spared this code.
        self.ranks.as_deref().filter(|_| cfg!(not(target_family = "wasm")))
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
        time.map(|time| self.method.sampler.levels(time)).unwrap_or_default()
    }

    /// Updates done.
    pub fn step_count(&self) -> u64 {
        self.tally.counters.step
    }

    /// Updates that changed no weight because their gradient was not finite, as of the last read.
    pub fn skipped(&self) -> u64 {
        self.tally.counters.skipped
    }

    /// The time that the updates took, as of the last read.
    pub fn seconds(&self) -> f64 {
        self.tally.counters.seconds
    }

    /// Updates in the whole run.
    pub fn steps(&self) -> u64 {
        self.plan.steps
    }

    /// Whether it has made every update, or `patience` has stopped it.
    pub fn is_finished(&self) -> bool {
        self.step_count() >= self.steps() || self.validations.stopped_early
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
            BestFrom::Sampler if self.method.objective.is_some() || training.rarity > 0.0 => {
                self.shared_steps()
            }
            BestFrom::Sampler => {
                first_on(clock.window(self.steps()), |step| self.levels(step).alpha)
            }
        }
    }

    /// Makes one update. The device is seldom read but at a step that returns records.
    pub async fn step(&mut self) -> Result<Vec<Record>, ModelError> {
        let started = (self.now)();
        self.update(self.model.experiment.clock.time(self.step_count(), self.steps())).await?;
        let (step, steps, training) =
            (self.step_count(), self.steps(), &self.model.experiment.training);
        let validates =
            training.validations_by(step, steps) > training.validations_by(step - 1, steps);

        let reports = step == 1
            || step == steps
            || validates
            || self.traces(step)
            || step.is_multiple_of(training.log_every);
        let (ranks, mut events) = (self.ranks.as_deref(), Vec::new());
        self.lineage.ranks = ranks.map(|ranks| ranks.count() as u32);
        // Ranks read at every step, so that one of them can save without the others.
        if reports || ranks.is_some() || step.is_multiple_of(MOST_UNREAD_STEPS) {
            events = self.tally.read(&self.model.vocabulary, ranks).await?;
        }
        if reports {
            let levels = self.levels(step - 1);
            events.extend(self.tally.counters.progress(steps, levels).map(Event::Progress));
        }
        self.tally.counters.seconds += (self.now)() - started;
        if validates {
            let ppl = self.validate().await?;
            events.push(Event::Validation { step, ppl: self.finite(ppl)? });
            self.validations.note(step, ppl, &self.model.experiment.training);
            self.keep_candidates().await?;
            self.select_weights()?;
            let scores = self.model.grammar_scores().await?;
            events.extend(scores.map(|scores| Event::Grammar { step, scores }));
        }
        let seconds = self.tally.counters.seconds;
        Ok(events.into_iter().map(|event| Record { seconds, event }).collect())
    }

    /// The validation perplexity, to which each rank adds a run of dialogues.
    async fn validate(&self) -> Result<f64, ModelError> {
        let all = &self.dataset.valid.encoded;
        let Some(ranks) = self.ranks() else { return self.model.perplexity(all).await };
        let own = all.chunks(all.len().div_ceil(ranks.count()).max(1)).nth(ranks.rank());
        let mut sums = self.model.loss_and_tokens(own.unwrap_or_default()).await?;
        ranks.total(&mut sums);
        Ok((sums[0] / sums[1]).exp())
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
}
