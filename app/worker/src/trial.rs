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

/// The steps whose results are compared. They also compile the shaders, and give the browser time
/// to optimise the CPU's kernels.
const COMPARED_STEPS: u64 = 4;
/// Steps that take this long have timed the device and not the read after them. Firefox completes
/// a read from the GPU only ten times a second.
const ENOUGH_SECONDS: f64 = 0.5;
/// A larger update is timed at this many target tokens.
const TOKENS: usize = 512;
/// At this β an untrained model's predictions pass for some words and not for others.
const ACCEPT_THRESHOLD: f64 = 0.3;

/// The experiment at small steps of AdapBridge, which runs every kernel. It reads the device after
/// its first step and after its last, and every `log_every`.
fn shortened(
    experiment: &Experiment,
    steps: u64,
    log_every: u64,
) -> Result<Experiment, ModelError> {
    let mut short = experiment.clone();
    short.sampler = Registry::standard().defaults("adapbridge")?;
    short
        .sampler
        .settings
        .extend([("alpha".into(), 1.0.into()), ("beta".into(), ACCEPT_THRESHOLD.into())]);
    (short.clock.start, short.clock.stop) = (0.0, 1.0);
    let training = &mut short.training;
    training.from.clear();
    (training.steps, training.epochs, training.accumulation) = (steps, 0, 1);
    (training.log_every, training.validations, training.trace_every) = (log_every, 0, 0);
    (training.patience, training.select) = (0, Default::default());
    training.batch_tokens = training.batch_tokens.min(TOKENS);
    // A rate that diverges is for the run to report, and would magnify rounding.
    training.learning_rate = training.learning_rate.min(1e-3);
    Ok(short)
}

async fn trial(
    experiment: &Experiment,
    dataset: &Arc<Dataset>,
    device: &Device,
) -> Result<Trial, ModelError> {
    let trainer = |steps, log_every| {
        let short = shortened(experiment, steps, log_every)?;
        Trainer::new(&short, dataset.clone(), &Registry::standard(), None, device, now)
    };
    let (mut trial, mut compared) = (Trial::default(), trainer(COMPARED_STEPS, 1)?);
    while !compared.is_finished() {
        for record in compared.step().await? {
            if let Event::Progress(progress) = record.event {
                trial.losses.push(progress.loss);
                trial.accepted.push(progress.rates.accepted);
            }
        }
    }
    drop(compared);

    // The run itself will read once in `log_every` steps, so that is the longest round.
    let (most, mut steps) = (experiment.training.log_every, 1);
    loop {
        steps = most.min(4 * steps);
        let mut timed = trainer(1 + steps, 1 + steps)?;
        timed.step().await?;
        let started = now();
        while !timed.is_finished() {
            timed.step().await?;
        }
        let seconds = now() - started;
        if steps == most || seconds >= ENOUGH_SECONDS {
            return Ok(Trial { seconds: seconds / steps as f64, ..trial });
        }
    }
}

/// Under `auto`, a real GPU has to beat the CPU and to agree with it.
pub async fn choose(job: &Job, choice: DeviceChoice) -> Result<DeviceReport, ModelError> {
    let Job { experiment, dataset, .. } = job;
    let (device, report) = device::open(choice).await?;
    if choice != DeviceChoice::Auto || !report.gpu {
        return Ok(report);
    }
    let on_cpu = trial(experiment, dataset, &Device::flex()).await?;
    Ok(match trial(experiment, dataset, &device).await {
        Ok(on_gpu) => after_trial(report, &on_gpu, &on_cpu),
        Err(error) => DeviceReport::cpu(format!("the GPU failed a trial ({error})")),
    })
}
