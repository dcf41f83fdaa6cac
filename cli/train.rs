//! `adapbridge train`, and the loop that `compare` also runs.

use std::{
    path::Path,
    sync::{Arc, LazyLock},
    time::{Duration, Instant},
};

use adapbridge_lab::{event::Record, experiment::Experiment, outcome::Outcome, report};
use adapbridge_model::{
    Device, Trainer, checkpoint::Checkpoint, dataset::Dataset, sampler::Registry,
};
use anyhow::{Result, ensure};

use crate::{
    args, data,
    folder::{self, Log},
    interrupt::{Interrupted, Watch},
    output::{self, note},
    progress::Meter,
    settings,
};

const BETWEEN_SAVES: Duration = Duration::from_secs(30);

pub async fn run(arguments: args::Train, registry: &Registry) -> Result<()> {
    let experiment =
        settings::experiments(&arguments.run, arguments.sampler.as_slice(), registry)?.remove(0);
    let out = arguments.run.out.clone().unwrap_or_else(|| folder::unused(&experiment));
    let finished = folder::check(&out, &experiment)?;
    ensure!(
        !finished,
        "the run in {} is already finished; `adapbridge evaluate` scores it again",
        out.display()
    );

    let session = Session::open(&experiment, &arguments.run, registry, &out).await?;
    let outcome = session.train(&experiment, &out, &mut Start::Alone).await?;
    match arguments.run.common.json {
        true => output::print_json(&outcome.summary),
        false => output::print_tables(&[outcome], Some(&out)),
    }
}

/// Where a run that has no state of its own begins.
pub enum Start {
    Alone,
    /// From nothing, leaving the teacher-forced start here for the other samplers.
    ToShare,
    Shared {
        state: Vec<u8>,
        records: Vec<Record>,
    },
}

/// What the runs of one command share.
pub struct Session<'a> {
    dataset: Arc<Dataset>,
    registry: &'a Registry,
    device: Device,
    device_name: String,
    out: &'a Path,
}

fn now() -> f64 {
    static START: LazyLock<Instant> = LazyLock::new(Instant::now);
    START.elapsed().as_secs_f64()
}

impl<'a> Session<'a> {
    pub async fn open(
        experiment: &Experiment,
        run: &args::Run,
        registry: &'a Registry,
        out: &'a Path,
    ) -> Result<Self> {
        let dataset = Arc::new(data::dataset(experiment, None, None)?);
        let (device, device_name) = output::open_device(run.common.device).await?;
        Ok(Self { dataset, registry, device, device_name, out })
    }

    /// Trains `experiment` to its end in `path`, which [`folder::check`] has passed. A finished run
    /// is only scored.
    pub async fn train(
        &self,
        experiment: &Experiment,
        path: &Path,
        start: &mut Start,
    ) -> Result<Outcome> {
        let mut log = Log::open(path)?;
        let (mut trainer, resumed) = self.begin(experiment, path, start, &mut log).await?;
        if !trainer.is_finished() {
            self.advance(&mut trainer, path, start, &mut log).await?;
        }
        let mut outcome = trainer.outcome(log.records.clone(), &self.device_name).await?;
        outcome.summary.resumed_from_step = resumed;
        if !path.join(folder::MODEL).exists() {
            folder::write(path, folder::REPORT, &report::html(std::slice::from_ref(&outcome)))
                .await?;
            folder::write_with(path, folder::MODEL, async |out| {
                Ok(trainer.save(out, None).await?)
            })
            .await?;
        }
        Ok(outcome)
    }

    /// The trainer, and the step that it resumes from.
    async fn begin(
        &self,
        experiment: &Experiment,
        path: &Path,
        start: &Start,
        log: &mut Log,
    ) -> Result<(Trainer, Option<u64>)> {
        let trainer = |state: Option<&Checkpoint>| {
            Trainer::new(experiment, self.dataset.clone(), self.registry, state, &self.device, now)
        };
        if let Some(bytes) = folder::read_state(path)? {
            let state = folder::parse(path, folder::STATE, &bytes)?;
            let (shown, header) = (path.display(), &state.header);
            ensure!(
                header.experiment == *experiment,
                "{shown} holds the state of another experiment; choose another --out"
            );
            ensure!(
                header.was_trained_on(self.dataset.fingerprint),
                "the data has changed since the run in {shown} began; restore it, or choose another --out"
            );
            let trainer = trainer(Some(&state))?;
            log.rewind(header.metrics_bytes.unwrap_or(0))?;
            note(format!("{shown}: resuming from step {}", trainer.step_count()));
            return Ok((trainer, Some(header.counters.step)));
        }

        ensure!(
            !path.join(folder::MODEL).exists(),
            "the run in {} is finished, and its {} is gone",
            path.display(),
            folder::STATE
        );
        folder::write(path, folder::EXPERIMENT, &experiment.to_toml()).await?;
        folder::write(path, folder::TOKENIZER, &self.dataset.vocabulary.to_json()?).await?;
        log.rewind(0)?;
        let Start::Shared { state, records } = start else {
            return Ok((trainer(None)?, None));
        };
        log.append(records.clone())?;
        Ok((trainer(Some(&Checkpoint::parse(state)?))?, None))
    }

    async fn advance(
        &self,
        trainer: &mut Trainer,
        path: &Path,
        start: &mut Start,
        log: &mut Log,
    ) -> Result<()> {
        let Experiment { sampler, seed, .. } = &trainer.model().experiment;
        let mut meter = Meter::new(
            format!("{}, seed {seed}", sampler.name),
            trainer.step_count(),
            trainer.steps(),
        );
        let (watch, shared_steps, mut saved) =
            (Watch::start(), trainer.shared_steps(), Instant::now());
        while !trainer.is_finished() {
            if matches!(start, Start::ToShare)
                && shared_steps > 0
                && trainer.step_count() == shared_steps
            {
                let mut state = Vec::new();
                trainer.save(&mut state, Some(0)).await?;
                *start = Start::Shared { state, records: log.records.clone() };
            }
            let records = trainer.step().await?;
            meter.show(&records);
            log.append(records)?;

            let stopping = watch.signalled();
            if stopping || trainer.is_finished() || saved.elapsed() >= BETWEEN_SAVES {
                let bytes = Some(log.bytes()?);
                folder::write_with(path, folder::STATE, async |out| {
                    Ok(trainer.save(out, bytes).await?)
                })
                .await?;
                saved = Instant::now();
            }
            ensure!(!stopping, Interrupted { step: trainer.step_count(), out: self.out.into() });
        }
        Ok(())
    }
}
