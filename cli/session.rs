//! The device that a command trains on, and the loop that drives a run on it.

use std::time::{Duration, Instant};

use adapbridge_engine::{Engine, Job, OpenDevice, OpenRun};
use adapbridge_lab::experiment::{DeviceChoice, Experiment, Precision};
use adapbridge_model::device::{self, DeviceError, Half, HiddenGpu};
use anyhow::{Result, ensure};

use crate::{
    interrupt::{Interrupted, Watch},
    output::{self, note},
    profile::Profile,
    progress::{Forecast, Meter},
    ranks::{Team, has_reached},
};

/// Between these, the time from one save to the next is [`WORK_PER_SAVE`] times what a save took.
const SOONEST_SAVE: Duration = Duration::from_secs(30);
const LATEST_SAVE: Duration = Duration::from_secs(600);
const WORK_PER_SAVE: u32 = 100;
/// Training on this many tokens times weights takes a few cores about an hour.
const LONG_WORK: f64 = 1e14;

pub struct Session<'a> {
    pub device: OpenDevice,
    /// With this, every step's kernels are timed.
    pub profile: Option<Profile>,
    /// A GPU that `auto` could not reach.
    hidden: Option<HiddenGpu>,
    team: Option<&'a Team>,
}

impl<'a> Session<'a> {
    pub async fn open(
        engine: &Engine,
        choice: DeviceChoice,
        team: Option<&'a Team>,
    ) -> Result<Self> {
        let device = match team {
            Some(team) => team.open(choice, &engine.host.build).await?,
            None => output::open_device(choice).await?,
        };
        let hidden = match choice == DeviceChoice::Auto && !device::is_gpu(&device.device) {
            true => device::hidden_gpu().await,
            false => None,
        };
        Ok(Self { device, profile: None, hidden, team })
    }

    /// Refuses to spend hours on the CPU while a GPU that was probably meant stands idle.
    pub fn check_device<'j>(&self, jobs: impl IntoIterator<Item = &'j Job>) -> Result<()> {
        let work = |job: &Job| {
            let Experiment { model, training, .. } = &job.experiment;
            let steps = if job.is_finished() { 0 } else { job.steps - job.saved_step() };
            let tokens = steps as f64 * (training.batch_tokens * training.accumulation) as f64;
            tokens * model.weights(job.dataset.vocabulary.size()) as f64
        };
        match self.hidden.filter(|_| jobs.into_iter().map(work).sum::<f64>() > LONG_WORK) {
            Some(hidden) => Err(DeviceError::Hidden(hidden).into()),
            None => Ok(()),
        }
    }

    /// Trains until step `until` or the run's end, and saves there.
    pub async fn advance(
        &self,
        run: &mut OpenRun,
        until: u64,
        forecast: Option<&mut Forecast>,
    ) -> Result<()> {
        self.describe(run).await;
        let (job, until) = (run.job.clone(), until.min(run.job.steps));
        let done = |run: &OpenRun| has_reached(&run.trainer, until);
        if let Some(team) = self.team.filter(|_| !done(run)) {
            team.start_steps(run, until).await?;
        }
        let mut meter = Meter::new(&job, run.trainer.step_count()..until, forecast);
        let (watch, mut due) = (Watch::start(), Instant::now() + SOONEST_SAVE);
        let mut stopping = false;
        while !stopping && !done(run) {
            let records = match &self.profile {
                Some(profile) => profile.time(&self.device.device, run.trainer.step()).await?,
                None => run.trainer.step().await?,
            };
            stopping = self.team.map_or(watch.signalled(), |team| team.any(watch.signalled()));
            if let Some(team) = self.team.filter(|_| stopping || done(run)) {
                team.end_steps();
            }
            meter.show(run.trainer.step_count(), &records);

            let started = Instant::now();
            let must_save = stopping || done(run) || started >= due;
            if run.record(&records, must_save).await? {
                let between = (WORK_PER_SAVE * started.elapsed()).clamp(SOONEST_SAVE, LATEST_SAVE);
                due = Instant::now() + between;
            }
        }
        ensure!(!(watch.end() || stopping), Interrupted { step: run.trainer.step_count() });
        Ok(())
    }

    /// Says what the device makes of the experiment's precision and batches.
    async fn describe(&self, OpenRun { job, trainer, .. }: &mut OpenRun) {
        let (training, device) = (&job.experiment.training, &self.device.device);
        let precision = match (trainer.model().cpu_precision(), training.precision) {
            (Some(Precision::Bf16), _) => Some("bf16 products"),
            (Some(Precision::Int16), _) => Some("16-bit integer products"),
            (Some(_), Precision::Mixed) => {
                Some("f32, as this run did not begin on a CPU with 16-bit products")
            }
            (None, Precision::Mixed) => Some(match device::half(device) {
                Half::Absent => "f32, as this device has no f16",
                Half::Shader => "mixed, without tensor cores",
                Half::TensorCores => "mixed, on tensor cores",
            }),
            (None, Precision::Bf16 | Precision::Int16) => Some("f32, as this device is a GPU"),
            _ => None,
        };
        if let Some(precision) = precision {
            note(format!("precision: {precision}"));
        }
        let rows = trainer.most_rows().await;
        if device::is_gpu(device) && rows < training.batch_tokens {
            note(format!("batches are split into passes of about {rows} tokens, to fit the GPU"));
        }
    }
}
