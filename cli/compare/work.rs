//! Trains a comparison's runs. Any number of processes may do so at once, since each takes a run's
//! lock before it begins, and passes over the runs that it cannot take.

use std::{
    collections::{HashMap, HashSet},
    path::PathBuf,
    slice,
};

use adapbridge_engine::{Engine, Job, OpenRun, Results, comparison::Schedule};
use adapbridge_lab::metrics::outcome::Outcome;
use anyhow::Result;

use crate::{interrupt, lock::Lock, progress::Forecast, session::Session};

pub struct Work<'a> {
    engine: &'a Engine,
    session: &'a Session<'a>,
    /// The results of the runs that this process has finished, by their folders.
    done: HashMap<PathBuf, Outcome>,
}

impl<'a> Work<'a> {
    pub fn new(engine: &'a Engine, session: &'a Session<'a>) -> Self {
        Self { engine, session, done: HashMap::new() }
    }

    /// Returns whether it trained any.
    pub async fn train_what_is_free(&mut self, schedule: &Schedule) -> Result<bool> {
        let (Self { engine, session, .. }, before) = (&*self, self.done.len());
        let (engine, session, device) = (*engine, *session, &session.device);
        let (mut forecast, mut trained_starts) = (None, HashSet::new());
        for (job, place) in schedule.runs.iter().filter(|(job, _)| !job.is_finished()) {
            let Some(_lock) = claim(engine, job, false)? else { continue };
            let start = place.map(|place| &schedule.starts[place]);
            let start_lock =
                start.map(|it| claim(engine, it, trained_starts.contains(place))).transpose()?;
            if matches!(start_lock, Some(None)) {
                continue;
            }
            let forecast = match &mut forecast {
                Some(forecast) => forecast,
                none => none.insert(Forecast::new(engine, schedule, &device.device).await?),
            };

            let is_untrained =
                |it: &&Job| it.header().is_none() || it.saved_step() < it.shared_steps();
            if let Some(start) =
                start.filter(is_untrained).filter(|_| trained_starts.insert(*place))
            {
                let train = async {
                    let mut run = OpenRun::open(engine, start.clone(), device).await?;
                    session.advance(&mut run, start.shared_steps(), Some(forecast)).await
                };
                train.await.map_err(|error| interrupt::explain(error, engine, &start.folder))?;
            }
            let train = async {
                let mut run = match start {
                    Some(start) => OpenRun::from_start(engine, start, job.clone(), device).await?,
                    None => OpenRun::open(engine, job.clone(), device).await?,
                };
                drop(start_lock);
                session.advance(&mut run, u64::MAX, Some(forecast)).await?;
                Ok(run.finish(Results::ReportOnly).await?)
            };
            let outcome =
                train.await.map_err(|error| interrupt::explain(error, engine, &job.folder))?;
            self.done.insert(job.folder.clone(), outcome);
        }
        Ok(self.done.len() > before)
    }

    /// The result of every run, once all are finished.
    pub async fn outcomes(mut self, schedule: &Schedule) -> Result<Vec<Outcome>> {
        let (engine, mut outcomes) = (self.engine, Vec::new());
        for (job, _) in &schedule.runs {
            if let Some(outcome) = self.done.remove(&job.folder) {
                outcomes.push(outcome);
                continue;
            }
            let outcome = job.outcome(engine, &self.session.device).await?;
            if Results::are_incomplete(engine, &job.folder)
                && let Some(_lock) = Lock::try_take(&job.folder)?
            {
                Results::ReportOnly.restore(engine, &job.folder, slice::from_ref(&outcome))?;
            }
            outcomes.push(outcome);
        }
        Ok(outcomes)
    }
}

/// Takes a job's folder, unless another process holds it or has gone on with it since it was
/// prepared. One that this process has trained itself `is_ours`.
fn claim(engine: &Engine, job: &Job, is_ours: bool) -> Result<Option<Lock>> {
    let Some(lock) = Lock::try_take(&job.folder)? else { return Ok(None) };
    Ok((is_ours || job.is_current(engine)?).then_some(lock))
}

/// The runs that other processes hold, if no work is left for this one.
pub fn left_to_others(schedule: &Schedule) -> Vec<String> {
    let (held, free): (Vec<_>, Vec<_>) =
        schedule.runs.iter().map(|(job, _)| job).partition(|job| Lock::is_held(&job.folder));
    let name = |job: &Job| job.folder.file_name().unwrap_or_default().display().to_string();
    held.into_iter().filter(|_| free.iter().all(|job| job.is_finished())).map(name).collect()
}
