//! Choosing a device by a few steps on each.

use std::sync::Arc;

use adapbridge_app_shared::protocol::{Trial, after_trial};
use adapbridge_engine::Job;
use adapbridge_lab::{
    event::Event,
    experiment::{DeviceChoice, DeviceReport, Experiment},
};
use adapbridge_model::{Device, ModelError, Trainer, dataset::Dataset, device, sampler::Registry};

use crate::runs::now;

/// The steps of a trial.
const STEPS: u64 = 12;
/// A trial stops early after this long, once it has timed two steps.
const SECONDS: f64 = 1.0;
/// The first steps compile shaders, or wait for the browser to optimise the kernels.
const WARM_UP_STEPS: u64 = 2;
/// A larger update is timed at this many target tokens.
const TOKENS: usize = 512;
/// The experiment at a few small steps, each of which reads its loss.
fn shortened(experiment: &Experiment, steps: u64) -> Experiment {
    let mut short = experiment.clone();
    // A sampler's argmax may tip either way on rounding, which would part the losses.
    (short.clock.start, short.clock.stop) = (1.0, 1.0);
    let training = &mut short.training;
    training.from.clear();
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
) -> Result<Trial, ModelError> {
    let trainer = |steps| {
        Trainer::new(
            &shortened(experiment, steps),
            dataset.clone(),
            &Registry::standard(),
            None,
            device,
            now,
        )
    };
    let mut losses = Vec::new();
    let mut step = async |trainer: &mut Trainer| {
        for record in trainer.step().await? {
            if let Event::Progress(progress) = record.event {
                losses.push(progress.loss);
            }
        }
        Ok::<_, ModelError>(())
    };
    let mut warm = trainer(WARM_UP_STEPS)?;
    while !warm.is_finished() {
        step(&mut warm).await?;
    }
    drop(warm);
    let mut timed = trainer(STEPS)?;
    let started = now();
    while !timed.is_finished() && (timed.step_count() < 2 || now() - started < SECONDS) {
        step(&mut timed).await?;
    }
    let seconds = (now() - started) / timed.step_count() as f64;
    Ok(Trial { losses, seconds })
}

/// Under `auto`, a real GPU has to beat the CPU and to agree with it.
pub async fn choose(job: &Job, choice: DeviceChoice) -> Result<DeviceReport, ModelError> {
    let Job { experiment, dataset, .. } = job;
    let (device, report) = device::open(choice).await?;
    if choice != DeviceChoice::Auto || !report.gpu {
        return Ok(report);
    }
    let on_cpu = trial(experiment, dataset, &device::open(DeviceChoice::Cpu).await?.0).await?;
    Ok(match trial(experiment, dataset, &device).await {
        Ok(on_gpu) => after_trial(report, &on_gpu, &on_cpu),
        Err(error) => DeviceReport::cpu(format!("the GPU failed a trial ({error})")),
    })
}
