//! What the runs of one command share, and how each of them begins and ends.

use std::{path::Path, sync::LazyLock, time::Instant};

use adapbridge_lab::{
    experiment::{DeviceChoice, Experiment, Precision},
    metrics::outcome::Outcome,
    report::rating,
};
use adapbridge_model::{
    Costs, Device, Trainer,
    checkpoint::Checkpoint,
    device::{self, Half},
    sampler::Registry,
};
use anyhow::{Context, Result, ensure};

use super::{Job, live::Live};
use crate::{
    folder::{self, *},
    interrupt,
    output::{self, note},
    progress::Forecast,
    ranks::Team,
};

/// A hash of this program, which any edit to a sampler changes. Take it first of all: during a
/// long command the file may be rebuilt.
pub fn build() -> Result<String> {
    let hash = std::env::current_exe().and_then(|program| folder::hash_file(&program));
    hash.context("cannot read this program, to record its build")
}

fn now() -> f64 {
    static START: LazyLock<Instant> = LazyLock::new(Instant::now);
    START.elapsed().as_secs_f64()
}

pub enum Role<'a> {
    /// Its own folder gets the tables, the replies and the rating file.
    Alone,
    /// With no weights of its own it goes on from the run in `start`, if there is one.
    Compared { start: Option<&'a Path>, forecast: &'a mut Forecast },
}

pub struct Session<'a> {
    registry: &'a Registry,
    device: Device,
    device_name: String,
    build: String,
    team: Option<&'a Team>,
}

impl<'a> Session<'a> {
    pub async fn open(
        choice: DeviceChoice,
        registry: &'a Registry,
        build: String,
        team: Option<&'a Team>,
    ) -> Result<Self> {
        let (device, device_name) = match team {
            Some(team) => team.open(choice, &build).await?,
            None => output::open_device(choice).await?,
        };
        Ok(Self { registry, device, device_name, build, team })
    }

    pub async fn rehearse(&self, job: &Job) -> Result<Option<Costs>> {
        let dataset = job.dataset.clone();
        Ok(Trainer::rehearse(&job.experiment, dataset, self.registry, &self.device, now).await?)
    }

    /// Trains a job to its end, in a folder that the caller has locked. A finished job is only
    /// scored.
    pub async fn train(&self, job: &Job, role: Role<'_>) -> Result<Outcome> {
        if job.path.join(MODEL).exists() {
            return Ok(named(self.finished(job).await?, job));
        }
        let finish = async {
            let alone = matches!(role, Role::Alone);
            let (start, forecast) = match role {
                Role::Alone => (None, None),
                Role::Compared { start, forecast } => (start, Some(forecast)),
            };
            let mut live = self.begin(job, start).await?;
            live.advance(job.steps, forecast).await?;
            let Live { mut trainer, log, .. } = live;
            if trainer.standing().stopped_early {
                let (step, patience) = (trainer.step_count(), job.experiment.training.patience);
                note(format!("stopped at step {step}: {patience} validations brought no better"));
            }
            if let skipped @ 1.. = trainer.skipped() {
                note(format!("warning: {skipped} updates were skipped for a NaN or an infinity"));
            }
            note(format!("{}: scoring the test set", job.path.display()));
            let outcome = trainer.outcome(log.history.records(), &self.device_name).await?;
            let outcome = named(outcome, job);
            let outcomes = std::slice::from_ref(&outcome);
            write_results(&job.path, outcomes, alone.then_some(rating::CONTEXTS)).await?;
            folder::write_with(&job.path, MODEL, async |out| Ok(trainer.save(out, None).await?))
                .await?;
            if !alone {
                Scores::write(&job.path, &self.build, &outcome).await?;
            }
            Ok(outcome)
        };
        finish.await.map_err(|error| interrupt::explain(error, &job.path))
    }

    async fn finished(&self, job: &Job) -> Result<Outcome> {
        let records = Log::read(&job.path)?.records();
        if let Some(Scores { summary, samples, .. }) = Scores::find(&job.path, &self.build) {
            let (name, experiment) = (job.name.clone(), job.experiment.clone());
            return Ok(Outcome { name, experiment, summary, records, samples: samples.into() });
        }
        note(format!("{}: scoring the test set", job.path.display()));
        let bytes = folder::read(&job.path, MODEL)?;
        let trainer = self.trainer(job, Some(&folder::parse(&job.path, MODEL, &bytes)?))?;
        Ok(trainer.outcome(records, &self.device_name).await?)
    }

    /// Trains a job as far as every sampler is teacher forcing.
    pub async fn train_start(&self, job: &Job, forecast: &mut Forecast) -> Result<()> {
        let advance = async {
            let mut live = self.begin(job, None).await?;
            live.advance(live.trainer.shared_steps(), Some(forecast)).await
        };
        advance.await.map_err(|error| interrupt::explain(error, &job.path))
    }

    fn trainer(&self, job: &Job, state: Option<&Checkpoint>) -> Result<Trainer> {
        let (Job { experiment, .. }, dataset) = (job, job.dataset.clone());
        let (registry, device) = (self.registry, &self.device);
        let mut trainer = match (state, &job.parent) {
            (None, Some(hash)) => {
                let from = &experiment.training.from;
                let parent = Parent::load(Path::new(from))?;
                ensure!(parent.hash == *hash, "the weights in {from} have changed meanwhile");
                let parent = (&Checkpoint::parse(&parent.bytes)?, &hash[..]);
                Trainer::fork(experiment, dataset, registry, parent, device, now)?
            }
            _ => Trainer::new(experiment, dataset, registry, state, device, now)?,
        };
        trainer.sign(&self.build, &self.device_name);
        Ok(trainer)
    }

    /// Says what the device makes of the experiment's precision and batches.
    async fn say_how(&self, trainer: &mut Trainer, Experiment { training, .. }: &Experiment) {
        if training.precision == Precision::Mixed {
            note(match device::half(&self.device) {
                Half::Absent => "precision: f32, as this device has no f16",
                Half::Shader => "precision: mixed (unverified on a real GPU)",
                Half::TensorCores => "precision: mixed, on tensor cores (unverified on a real GPU)",
            });
        }
        let rows = trainer.most_rows().await;
        if device::is_gpu(&self.device) && rows < training.batch_tokens {
            note(format!("batches are split into passes of about {rows} tokens, to fit the GPU"));
        }
    }

    /// Brings the folder to where its resume state stands, or sets it up.
    async fn begin<'j>(&'j self, job: &'j Job, start: Option<&Path>) -> Result<Live<'j>> {
        let path = &job.path;
        let resumes = path.join(STATE).exists();
        let source = if resumes { Some(&**path) } else { start };
        let bytes = source.map(|source| folder::read(source, STATE)).transpose()?;
        let state = source.zip(bytes.as_ref()).map(|(at, bytes)| folder::parse(at, STATE, bytes));
        let state = state.transpose()?;
        if let Some(state) = state.as_ref().filter(|_| resumes) {
            let fits = state.header.fits(&job.experiment, job.dataset.fingerprint);
            fits.with_context(|| format!("cannot resume {}", path.display()))?;
            note(format!("{}: resuming from step {}", path.display(), state.header.counters.step));
        }
        let mut trainer = self.trainer(job, state.as_ref())?;
        self.say_how(&mut trainer, &job.experiment).await;
        let (logged, seconds) = state.map_or((0, 0.0), |Checkpoint { header, .. }| {
            (header.metrics_bytes.unwrap_or(0), header.counters.seconds)
        });
        drop(bytes);

        // In this order, a kill between any two files leaves a folder that is known for a run.
        if !path.join(METRICS).exists() {
            folder::write(path, METRICS, "").await?;
        }
        if job.stored.as_ref().is_none_or(|stored| stored.experiment != job.experiment) {
            folder::write(path, EXPERIMENT, &job.experiment.to_toml()).await?;
        }
        if !resumes || !path.join(TOKENIZER).exists() {
            folder::write(path, TOKENIZER, &job.dataset.vocabulary.to_json()?).await?;
        }
        let inherited = source.filter(|_| !resumes);
        if let Some(start) = inherited {
            folder::copy(start, path, METRICS).await?;
            let (from, to) = (start.join(CHECKPOINTS), path.join(CHECKPOINTS));
            for name in trainer.standing().kept().map(checkpoint_name) {
                if from.join(&name).exists() {
                    folder::copy(&from, &to, &name).await?;
                }
            }
        }
        let mut live =
            Live { job, trainer, log: Log::open(path, logged, seconds)?, team: self.team };
        match inherited {
            Some(_) => live.save().await?,
            None => folder::tidy(path, live.trainer.standing())?,
        }
        Ok(live)
    }
}

fn named(mut outcome: Outcome, job: &Job) -> Outcome {
    outcome.name.clone_from(&job.name);
    outcome.summary.resumed_from_step = job.has_weights().then(|| job.saved());
    outcome
}
