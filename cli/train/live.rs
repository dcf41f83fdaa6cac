//! The loop that drives a trainer, and saves it.

use std::time::{Duration, Instant};

use adapbridge_model::Trainer;
use anyhow::{Result, ensure};

use super::Job;
use crate::{
    folder::{self, CHECKPOINTS, Log, STATE, checkpoint_name},
    interrupt::{Interrupted, Watch},
    progress::{Forecast, Meter},
    ranks::Team,
};

/// Between these, the time from one save to the next is [`WORK_PER_SAVE`] times what a save took.
const SOONEST_SAVE: Duration = Duration::from_secs(30);
const LATEST_SAVE: Duration = Duration::from_secs(600);
const WORK_PER_SAVE: u32 = 100;

/// A run in progress, and its open folder.
pub struct Live<'a> {
    pub job: &'a Job,
    pub trainer: Trainer,
    pub log: Log,
    pub team: Option<&'a Team>,
}

/// Whether the run is at step `until`, or at its end.
pub fn has_reached(trainer: &Trainer, until: u64) -> bool {
    trainer.is_finished() || trainer.step_count() >= until
}

impl Live<'_> {
    /// Trains until step `until` or the run's end, and saves there.
    pub async fn advance(&mut self, until: u64, forecast: Option<&mut Forecast>) -> Result<()> {
        let done = |trainer: &Trainer| has_reached(trainer, until);
        if let Some(team) = self.team.filter(|_| !done(&self.trainer)) {
            team.enlist(&mut self.trainer, until).await?;
        }
        let mut meter = Meter::new(self.job, self.trainer.step_count()..until, forecast);
        let (watch, mut due) = (Watch::start(), Instant::now() + SOONEST_SAVE);
        let mut stopping = false;
        while !stopping && !done(&self.trainer) {
            let records = self.trainer.step().await?;
            stopping = self.team.map_or(watch.signalled(), |team| team.any(watch.signalled()));
            if let Some(team) = self.team.filter(|_| stopping || done(&self.trainer)) {
                team.dismiss();
            }
            let step = self.trainer.step_count();
            meter.show(step, &records);
            self.log.append(records)?;

            // A checkpoint is written before the state that keeps it, and removed after one that
            // does not. So whichever state a kill leaves has all of its own.
            let validated = self.trainer.standing().kept().any(|kept| kept == step);
            if validated {
                let (folder, name) = (self.job.path.join(CHECKPOINTS), checkpoint_name(step));
                let fill = async |out: &mut _| Ok(self.trainer.save_validated(out).await?);
                folder::write_with(&folder, &name, fill).await?;
            }
            if stopping || validated || done(&self.trainer) || Instant::now() >= due {
                let started = Instant::now();
                self.save().await?;
                let between = (WORK_PER_SAVE * started.elapsed()).clamp(SOONEST_SAVE, LATEST_SAVE);
                due = Instant::now() + between;
            }
        }
        ensure!(!(watch.end() || stopping), Interrupted { step: self.trainer.step_count() });
        Ok(())
    }

    pub async fn save(&mut self) -> Result<()> {
        let (path, bytes) = (&self.job.path, Some(self.log.bytes()?));
        folder::write_with(path, STATE, async |out| Ok(self.trainer.save(out, bytes).await?))
            .await?;
        folder::tidy(path, self.trainer.standing())
    }
}
