//! A run in training, and its folder.
//!
//! The files are written in such an order that a kill between any two leaves a folder that resumes.

use std::path::Path;

use adapbridge_lab::{event::Record, experiment::file::*, metrics::outcome::Outcome};
use adapbridge_model::Trainer;

use crate::{
    context::{Engine, OpenDevice},
    error::{EngineError, Result, cannot},
    job::Job,
    log::Log,
    results::{Results, write_scores},
    saved::{SavedRun, Stage, checkpoint_path, checkpoint_steps},
    store::is_left_over,
};

/// Call `trainer.step`, pass what it returns to [`Self::record`], and at the end [`Self::finish`].
pub struct OpenRun {
    pub job: Job,
    pub trainer: Trainer,
    engine: Engine,
    device: String,
    log: Log,
}

impl OpenRun {
    /// Brings an unfinished run's folder to where its resume state stands, or sets it up.
    pub async fn open(engine: &Engine, job: Job, device: &OpenDevice) -> Result<Self> {
        let (shown, stage) = (job.folder.display(), job.saved.as_ref().map(|saved| saved.stage));
        let stranded = |cause: String| {
            let steps = checkpoint_steps(&*engine.store, &job.folder).unwrap_or_default();
            EngineError::CannotResume(format!(
                "the run in {shown} cannot go on ({cause}). Its log and its checkpoints of the steps \
                 {steps:?} are left as they are"
            ))
        };
        let mut trainer = match (stage, job.trainer(engine, &device.device)) {
            (Some(Stage::CheckpointsOnly), _) => {
                return Err(stranded(format!("its {STATE} is gone")));
            }
            (Some(Stage::Resumable), Err(error @ EngineError::File { .. })) => {
                return Err(stranded(error.to_string()));
            }
            (_, trainer) => trainer?,
        };
        trainer.record_build(&engine.host.build, &device.name);
        engine.give_truth(&mut trainer)?;

        let logged = job.header().and_then(|header| header.metrics_bytes).unwrap_or(0);
        if job.header().is_some() {
            engine.note(format!("{shown}: resuming from step {}", job.saved_step()));
        }
        set_up(engine, &job)?;
        let log = Log::open(engine, &job.folder, logged, trainer.seconds())?;
        let run = Self { job, trainer, engine: engine.clone(), device: device.name.clone(), log };
        run.update_checkpoints().await?;
        Ok(run)
    }

    /// Logs a step's records. It saves if it `must_save` or has a checkpoint to keep, and returns
    /// whether it did.
    pub async fn record(&mut self, records: &[Record], must_save: bool) -> Result<bool> {
        self.log.append(&self.engine, records)?;
        let saves = must_save || self.keeps(self.trainer.step_count());
        if saves {
            self.save().await?;
        }
        Ok(saves)
    }

    pub async fn save(&mut self) -> Result<()> {
        let (store, Log { path, bytes, .. }) = (&self.engine.store, &self.log);
        store.keep_first(path, *bytes).map_err(cannot("write", path))?;
        let (file, trainer) = (self.job.folder.join(STATE), &mut self.trainer);
        store.write_with(&file, async |out| trainer.save(out, Some(*bytes)).await).await?;
        self.update_checkpoints().await
    }

    fn keeps(&self, step: u64) -> bool {
        self.trainer.validations().kept().any(|kept| kept == step)
    }

    /// Makes `checkpoints/` what the resume state says. If a kill came after that state and before
    /// this step's checkpoint, the state still has those weights.
    async fn update_checkpoints(&self) -> Result<()> {
        let (store, folder, now) =
            (&self.engine.store, &self.job.folder, self.trainer.step_count());
        if self.keeps(now) {
            let file = checkpoint_path(folder, now);
            store.write_with(&file, async |out| self.trainer.save_validated(out).await).await?;
        }
        // A later checkpoint than the state stays until the run has come that far again.
        for step in checkpoint_steps(&**store, folder)? {
            if step <= now && !self.keeps(step) {
                store.remove(&checkpoint_path(folder, step));
            }
        }
        for folder in [folder, &folder.join(CHECKPOINTS)] {
            let names = store.list(folder).unwrap_or_default();
            let left_over = names.iter().filter(|name| is_left_over(name));
            left_over.for_each(|name| store.remove(&folder.join(name)));
        }
        Ok(())
    }

    /// Begins `job` from the saved `start` that it shares with other runs.
    pub async fn from_start(
        engine: &Engine,
        start: &Job,
        job: Job,
        device: &OpenDevice,
    ) -> Result<Self> {
        let start = Job { saved: SavedRun::find(&*engine.store, &start.folder)?, ..start.clone() };
        let mut trainer = start.trainer(engine, &device.device)?;
        trainer.record_build(&engine.host.build, &device.name);
        let logged = start.header().and_then(|header| header.metrics_bytes).unwrap_or(0);
        Self::inherit(engine.clone(), trainer, (&start.folder, logged), job, device.name.clone())
            .await
    }

    /// Goes on as `job`, which must have the same [start](Job::start_key) and be no further.
    pub async fn continue_as(self, job: Job) -> Result<Self> {
        let source = (&*self.job.folder, self.log.bytes);
        Self::inherit(self.engine, self.trainer, source, job, self.device).await
    }

    /// Gives `job`'s folder all that `trainer` has done in the folder `source`, and saves it.
    async fn inherit(
        engine: Engine,
        mut trainer: Trainer,
        (source, logged): (&Path, u64),
        job: Job,
        device: String,
    ) -> Result<Self> {
        let (store, folder) = (engine.store.clone(), job.folder.clone());
        trainer.continue_as(&job.experiment)?;
        engine.give_truth(&mut trainer)?;
        set_up(&engine, &job)?;
        store.copy(&source.join(METRICS), &folder.join(METRICS))?;
        let log = Log::open(&engine, &folder, logged, trainer.seconds())?;
        let mut run = Self { job, trainer, engine, device, log };
        // Checkpoints without a state would read as a run that has lost it, so they come after.
        run.save().await?;
        for step in checkpoint_steps(&*store, source)?.into_iter().filter(|&step| run.keeps(step)) {
            if !store.has(&checkpoint_path(&folder, step)) {
                store.copy(&checkpoint_path(source, step), &checkpoint_path(&folder, step))?;
            }
        }
        Ok(run)
    }

    /// Scores a run that has made its last update and is saved. Its model is written first, since
    /// the results can be made again from that.
    pub async fn finish(&mut self, results: Results) -> Result<Outcome> {
        let Self { job, trainer, engine, device, log } = self;
        if trainer.validations().stopped_early {
            let (step, patience) = (trainer.step_count(), job.experiment.training.patience);
            engine
                .note(format!("stopped at step {step}: {patience} validations brought no better"));
        }
        if let skipped @ 1.. = trainer.skipped() {
            engine
                .note(format!("warning: {skipped} updates were skipped for a NaN or an infinity"));
        }
        engine.note(format!("{}: scoring the test set", job.folder.display()));
        let outcome = job.named(
            trainer.outcome_against(engine.truth.as_deref(), log.history.records(), device).await?,
        );
        let model = job.folder.join(MODEL);
        engine.store.write_with(&model, async |out| trainer.save(out, None).await).await?;
        results.write(engine, &job.folder, std::slice::from_ref(&outcome))?;
        if results == Results::ReportOnly {
            write_scores(engine, job, &outcome)?;
        }
        Ok(outcome)
    }
}

/// Writes the files that say what a run is. The log comes first, and marks the folder as a run's.
fn set_up(engine: &Engine, job: &Job) -> Result<()> {
    let write = |name: &str, stale: bool, contents: &dyn Fn() -> Result<Vec<u8>>| {
        let file = job.folder.join(name);
        match stale || !engine.store.has(&file) {
            true => engine.store.write(&file, contents()?),
            false => Ok(()),
        }
    };
    let (is_new, dataset) = (job.header().is_none(), &job.dataset);
    let changed = job.saved.as_ref().is_none_or(|saved| saved.experiment != job.experiment);
    write(METRICS, false, &|| Ok(Vec::new()))?;
    write(EXPERIMENT, changed, &|| Ok(job.experiment.to_toml().into()))?;
    write(TOKENIZER, is_new, &|| Ok(dataset.vocabulary.to_json()?.into()))?;
    if let Some(ancestors) = &job.ancestors {
        write(ANCESTOR_CONTEXTS, is_new, &|| Ok(ancestors.to_bytes()))?;
    }
    write(TRAINED_CONTEXTS, is_new, &|| Ok(dataset.trained_contexts.to_bytes()))
}
