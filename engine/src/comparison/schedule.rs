//! The work that a comparison has left: its runs, the teacher-forced starts that they share, and
//! the folders that are in their way.

use std::{
    collections::{HashMap, HashSet},
    path::{Path, PathBuf},
};

use adapbridge_lab::experiment::{ExperimentError, file::*};

use super::plan::Comparison;
use crate::{
    context::Engine,
    error::{EngineError, Result},
    job::Job,
    saved::{SavedRun, Stage},
};

/// What to do with runs that another build trained, since a sampler may have been edited.
#[derive(Default)]
pub struct OtherBuilds<'a> {
    /// The names to train again, of which none stands for all. A run that cannot go on is trained
    /// again too.
    pub retrain: Option<&'a [String]>,
    /// Whether to take the others as they are.
    pub reuse: bool,
}

#[derive(Default)]
pub struct Schedule {
    /// Seed by seed, each with the place in `starts` of the start that it goes on from.
    pub runs: Vec<(Job, Option<usize>)>,
    pub starts: Vec<Job>,
    /// Folders to move aside before any training, with the builds that made them.
    pub superseded: Vec<(PathBuf, String)>,
}

impl Schedule {
    /// Reads the data and checks every run's folder in `out`. Nothing is written.
    pub fn new(
        engine: &Engine,
        comparison: &Comparison,
        out: &Path,
        others: &OtherBuilds,
    ) -> Result<Self> {
        let names: Vec<&str> = comparison.arms.iter().map(|arm| &*arm.variant.name).collect();
        if let Some(name) =
            others.retrain.into_iter().flatten().find(|it| !names.contains(&&it[..]))
        {
            let (name, known) = (name.clone(), names.join(", "));
            return Err(ExperimentError::UnknownName { kind: "run", name, known }.into());
        }

        let (mut schedule, build) = (Self::default(), &engine.host.build);
        let (mut found, mut undecided) = (Vec::new(), String::new());
        for (name, experiment) in comparison.runs() {
            let folder = out.join(run_name(name, experiment.seed));
            let mut saved = SavedRun::find(&*engine.store, &folder)?;
            if let Some(run) = &saved {
                run.check(&experiment)?;
                let is_named =
                    |names: &[String]| names.is_empty() || names.iter().any(|it| it == name);
                let other = run.other_builds(build);
                if others.retrain.is_some_and(is_named)
                    && (other.is_some() || !is_sound(engine, run))
                {
                    schedule.superseded.push((folder.clone(), other.unwrap_or(build.clone())));
                    saved = None;
                } else if let Some(other) = other.filter(|_| !others.reuse) {
                    undecided += &format!("\n  {} (build {other})", folder.display());
                }
            }
            found.push((name, experiment, folder, saved));
        }
        if !undecided.is_empty() {
            return Err(EngineError::Refused(format!(
                "another build trained these runs, and this one ({build}) might give other numbers:\
                 {undecided}\n--retrain trains them again and keeps the old ones in {}; --reuse takes \
                 them as they are; `--retrain NAME --reuse` retrains only that name",
                out.join(SUPERSEDED).display()
            )));
        }

        let (mut parents, mut starts, mut taken) = (HashMap::new(), HashMap::new(), HashSet::new());
        for (name, experiment, folder, saved) in found {
            let job = Job::prepare(engine, name, &experiment, &folder, saved)?;
            let from = &experiment.training.from;
            if *parents.entry(from.clone()).or_insert(job.forked_from.clone()) != job.forked_from {
                return Err(EngineError::Occupied(format!(
                    "the weights in {from} have changed since {} was forked from them",
                    out.display()
                )));
            }
            let key = job.start_key().filter(|_| job.header().is_none());
            if let Some(key) = key.as_ref().filter(|key| !starts.contains_key(*key)) {
                starts.insert(key.clone(), schedule.starts.len());
                let start = schedule.start_for(engine, &job, out, &mut taken)?;
                schedule.starts.push(start);
            }
            schedule.runs.push((job, key.map(|key| starts[&key])));
        }
        Ok(schedule)
    }

    /// The teacher-forced start of `job`: one that `out` holds already, or a new one in the first
    /// folder that is not `taken`.
    fn start_for(
        &mut self,
        engine: &Engine,
        job: &Job,
        out: &Path,
        taken: &mut HashSet<PathBuf>,
    ) -> Result<Job> {
        let serves = |run: &SavedRun| {
            let Some(header) = &run.header else { return true };
            header.experiment.start_key() == job.experiment.start_key()
                && header.was_trained_on(job.dataset.fingerprint)
                && header.lineage.forked_from == job.forked_from
                && header.check_tokenizer(&job.dataset.vocabulary).is_ok()
                && run.step() <= job.shared_steps()
                && run.stage != Stage::Finished
                && is_sound(engine, run)
        };
        for number in 1_u64.. {
            let folder =
                out.join(SHARED).join(run_name(&format!("start{number}"), job.experiment.seed));
            let mut saved = SavedRun::find(&*engine.store, &folder)?;
            if taken.contains(&folder) || !saved.as_ref().is_none_or(serves) {
                continue;
            }
            taken.insert(folder.clone());
            // A new run is this build's from its first step.
            if let Some(other) = saved.as_ref().and_then(|run| run.other_builds(&engine.host.build))
            {
                self.superseded.push((folder.clone(), other));
                saved = None;
            }
            let resumed = saved.as_ref().filter(|run| run.header.is_some());
            let mut experiment =
                resumed.map_or(job.experiment.teacher_forced(), SavedRun::trained_experiment);
            experiment.data.take_files_from(&job.experiment.data);
            return Ok(Job {
                name: "shared start".into(),
                experiment,
                folder,
                saved,
                ..job.clone()
            });
        }
        unreachable!("some number is free")
    }

    /// Whether any run has yet to be finished.
    pub fn has_work(&self) -> bool {
        self.runs.iter().any(|(job, _)| !job.is_finished())
    }
}

/// Whether a run's model or resume state is whole, if it has come as far as saving one.
fn is_sound(engine: &Engine, run: &SavedRun) -> bool {
    let is_whole =
        |file: &PathBuf| run.read(engine, file).is_ok_and(|bytes| run.parse(file, &bytes).is_ok());
    run.stage != Stage::CheckpointsOnly && run.files.first().is_none_or(is_whole)
}
