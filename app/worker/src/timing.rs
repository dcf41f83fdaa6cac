//! Timing a few steps, to choose a device and to tell how long a run will take.

use std::sync::{Arc, LazyLock};

use adapbridge_app_shared::protocol::{Failure, Trial, after_trial};
use adapbridge_lab::{
    event::Event,
    experiment::{DeviceChoice, DeviceReport, Experiment},
};
use adapbridge_model::{Device, ModelError, Trainer, dataset::Dataset, device, sampler::Registry};
use web_time::Instant;

use crate::{Error, Result};

/// The steps of a trial. Its schedule runs through in them, so they cost what a whole run's do.
const STEPS: u64 = 12;
/// A trial stops early after this long, once it has timed two steps.
const SECONDS: f64 = 1.0;
/// The first steps compile shaders, or wait for the browser to optimise the kernels.
const WARM_UP_STEPS: u64 = 2;
/// A larger update is timed at this many target tokens.
const TOKENS: usize = 512;
/// The final scoring decodes the test set several times, and takes about this many validations.
const SCORING: f64 = 6.0;

pub fn now() -> f64 {
    static START: LazyLock<Instant> = LazyLock::new(Instant::now);
    START.elapsed().as_secs_f64()
}

fn trainer(
    experiment: &Experiment,
    dataset: &Arc<Dataset>,
    device: &Device,
) -> std::result::Result<Trainer, ModelError> {
    Trainer::new(experiment, dataset.clone(), &Registry::standard(), None, device, now)
}

/// The experiment at a few small steps, each of which reads its loss.
fn shortened(experiment: &Experiment, steps: u64) -> Experiment {
    let mut short = experiment.clone();
    let training = &mut short.training;
    (training.steps, training.epochs, training.accumulation) = (steps, 0, 1);
    (training.log_every, training.validations, training.trace_every) = (1, 0, 0);
    (training.patience, training.select) = (0, Default::default());
    training.batch_tokens = training.batch_tokens.min(TOKENS);
    // A rate that diverges is for the run to report, and would magnify rounding.
    training.learning_rate = training.learning_rate.min(1e-3);
    short
}

async fn trial(
    experiment: &Experiment,
    dataset: &Arc<Dataset>,
    device: &Device,
) -> std::result::Result<(Trial, Trainer), ModelError> {
    let mut losses = Vec::new();
    let mut step = async |trainer: &mut Trainer| {
        for record in trainer.step().await? {
            if let Event::Progress(progress) = record.event {
                losses.push(progress.loss);
            }
        }
        Ok::<_, ModelError>(())
    };
    let mut warm = trainer(&shortened(experiment, WARM_UP_STEPS), dataset, device)?;
    while !warm.is_finished() {
        step(&mut warm).await?;
    }
    drop(warm);
    let mut timed = trainer(&shortened(experiment, STEPS), dataset, device)?;
    let started = now();
    while !timed.is_finished() && (timed.step_count() < 2 || now() - started < SECONDS) {
        step(&mut timed).await?;
    }
    let seconds = (now() - started) / timed.step_count() as f64;
    Ok((Trial { losses, seconds }, timed))
}

/// Under `auto`, a real GPU has to beat the CPU and to agree with it.
pub async fn choose(
    experiment: &Experiment,
    dataset: &Arc<Dataset>,
    choice: DeviceChoice,
) -> Result<DeviceReport> {
    let (device, report) =
        device::open(choice).await.map_err(|error| Error(Failure::Device(error.to_string())))?;
    if choice != DeviceChoice::Auto || !report.gpu {
        return Ok(report);
    }
    // A sampler's argmax may tip either way on rounding, which would part the losses.
    let mut plain = experiment.clone();
    (plain.clock.start, plain.clock.stop) = (1.0, 1.0);
    let (on_cpu, _) = trial(&plain, dataset, &device::open(DeviceChoice::Cpu).await?.0).await?;
    Ok(match trial(&plain, dataset, &device).await {
        Ok((on_gpu, _)) => after_trial(report, &on_gpu, &on_cpu),
        Err(error) => DeviceReport::cpu(format!("the GPU failed a trial ({error})")),
    })
}

/// Seconds for every step, every validation and the final scoring.
pub async fn whole_run(
    experiment: &Experiment,
    dataset: &Arc<Dataset>,
    device: &Device,
) -> Result<f64> {
    let steps = Trainer::length(experiment, dataset);
    let (trial, trainer) = trial(experiment, dataset, device).await?;
    let training = &experiment.training;
    let larger = training.accumulation * training.batch_tokens;
    let step = trial.seconds * larger as f64 / training.batch_tokens.min(TOKENS) as f64;

    let valid = &dataset.valid.encoded;
    let (some, started) = (&valid[..valid.len().min(16)], now());
    trainer.model().perplexity(some).await?;
    let validation = (now() - started) * valid.len() as f64 / some.len().max(1) as f64;
    let validations = steps.min(training.validations.into()) as f64;
    Ok(step * steps as f64 + validation * (validations + SCORING))
}
