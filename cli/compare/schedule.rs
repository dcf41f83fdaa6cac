//! The work that a comparison has left: its runs, the starts that they share, and the folders that
//! another build left in their way.

use std::{
    fs,
    path::{Path, PathBuf},
};

use adapbridge_lab::experiment::{
    Experiment, ExperimentError,
    file::{SHARED, SUPERSEDED},
};
use anyhow::{Context, Result, ensure};

use super::plan::Plan;
use crate::{
    args,
    folder::{self, Lock, Stored, TOKENIZER},
    output::note,
    train::{Job, Jobs},
};

pub struct Schedule {
    /// By seed and then by name, each with the place of its start in `starts`.
    pub runs: Vec<(Job, Option<usize>)>,
    pub starts: Vec<Job>,
    /// Folders to move aside, with their builds.
    stale: Vec<(PathBuf, String)>,
}

impl Schedule {
    /// Reads the data and checks every folder. Nothing is written.
    pub fn new(plan: &Plan, out: &Path, flags: &args::Compare, build: &str) -> Result<Self> {
        let names: Vec<&str> = plan.arms.iter().map(|arm| &arm.variant.name[..]).collect();
        if let Some(name) = flags.retrain.iter().flatten().find(|it| !names.contains(&&it[..])) {
            let (name, known) = (name.clone(), names.join(", "));
            return Err(ExperimentError::UnknownName { kind: "run", name, known }.into());
        }
        let mut schedule = Self { runs: Vec::new(), starts: Vec::new(), stale: Vec::new() };
        let (mut found, mut undecided) = (Vec::new(), Vec::new());
        for (&seed, arm) in plan.seeds.iter().flat_map(|it| plan.arms.iter().map(move |a| (it, a)))
        {
            let (name, experiment) =
                (&arm.variant.name, Experiment { seed, ..arm.experiment.clone() });
            let path = out.join(folder::run_name(name, seed));
            let mut stored = Stored::find(&path)?;
            stored.as_ref().map(|stored| stored.check(&path, &experiment)).transpose()?;
            if let Some(other) = stored.as_ref().and_then(|stored| stored.other_builds(build)) {
                if flags.retrain.as_ref().is_some_and(|it| it.is_empty() || it.contains(name)) {
                    schedule.stale.push((path.clone(), other));
                    stored = None;
                } else if !flags.reuse {
                    undecided.push(format!("\n  {} (build {other})", path.display()));
                }
            }
            found.push((name, experiment, path, stored));
        }
        ensure!(
            undecided.is_empty(),
            "another build trained these runs, and this one ({build}) might give other numbers:{}\n\
             --retrain trains them again and keeps the old ones in {}; --reuse takes them as they \
             are; `--retrain NAME --reuse` retrains only that name",
            undecided.concat(),
            out.join(SUPERSEDED).display()
        );

        let mut jobs = Jobs::default();
        for (name, experiment, path, stored) in found {
            let job = jobs.prepare(name, &experiment, &path, stored)?;
            let same_parent = |(other, _): &(Job, _)| {
                other.experiment.training.from != experiment.training.from
                    || other.forked_from() == job.forked_from()
            };
            ensure!(
                schedule.runs.iter().all(same_parent),
                "the weights in {} have changed since {} was forked from them; choose another --out",
                experiment.training.from,
                out.display()
            );
            let start = schedule.start_for(&job, out, build)?;
            schedule.runs.push((job, start));
        }
        Ok(schedule)
    }

    /// The teacher-forced start that a run can go on from, unless it has weights of its own.
    fn start_for(&mut self, job: &Job, out: &Path, build: &str) -> Result<Option<usize>> {
        let shares = |other: &Experiment| other.shares_start_with(&job.experiment);
        if job.has_weights() || !shares(&job.experiment) {
            return Ok(None);
        }
        if let Some(place) = self.starts.iter().position(|start| shares(&start.experiment)) {
            return Ok(Some(place));
        }
        let tokenizer = job.dataset.vocabulary.to_json()?.into_bytes();
        for number in 1_u64.. {
            let name = folder::run_name(&format!("start{number}"), job.experiment.seed);
            let path = out.join(SHARED).join(name);
            if self.starts.iter().any(|start| start.path == path) {
                continue;
            }
            let mut stored = Stored::find(&path)?;
            if let Some(found @ Stored { header: Some(header), .. }) = &stored {
                let serves = shares(&found.experiment)
                    && header.was_trained_on(job.dataset.fingerprint)
                    && header.makers.forked_from == job.parent
                    && found.step() <= job.experiment.clock.window(job.steps).start
                    && folder::read_if_there(&path, TOKENIZER)?.as_ref() == Some(&tokenizer);
                if !serves {
                    continue;
                }
                // A new run is this build's from its first step.
                if let Some(other) = found.other_builds(build) {
                    self.stale.push((path.clone(), other));
                    stored = None;
                }
            }
            let resumed = stored.as_ref().filter(|stored| stored.header.is_some());
            let experiment =
                resumed.map_or_else(|| job.experiment.teacher_forced(), |it| it.experiment.clone());
            self.starts.push(Job {
                name: "shared start".into(),
                experiment,
                path,
                stored,
                ..job.clone()
            });
            break;
        }
        Ok(Some(self.starts.len() - 1))
    }

    /// Whether any run has yet to be finished.
    pub fn has_work(&self) -> bool {
        self.runs.iter().any(|(job, _)| !job.stored.as_ref().is_some_and(|stored| stored.finished))
    }

    /// Moves what is to be trained again out of the way. Nothing is deleted.
    pub fn set_aside(&self, out: &Path) -> Result<()> {
        for (path, build) in &self.stale {
            drop(Lock::take(path)?);
            // A build's name comes from a file, and must stay one part of a path.
            let build = build.replace(|it: char| !it.is_ascii_alphanumeric() && it != '+', "_");
            let folder = out.join(SUPERSEDED).join(&build[..build.len().min(100)]);
            let name = path.file_name().unwrap_or_default().display().to_string();
            let numbered = (2_u64..).map(|number| format!("{name}-{number}"));
            let mut targets = [name.clone()].into_iter().chain(numbered).map(|it| folder.join(it));
            let target = targets.find(|target| !target.exists()).expect("some number is free");
            (fs::create_dir_all(&folder).and_then(|()| fs::rename(path, &target)))
                .with_context(|| format!("cannot move {} aside", path.display()))?;
            note(format!("{}: of another build, moved to {}", path.display(), target.display()));
        }
        Ok(())
    }
}
