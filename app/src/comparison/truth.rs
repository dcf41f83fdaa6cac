//! Measuring the finished runs against a trained model, which stands in for the truth.

use adapbridge_app_shared::protocol::{OUTCOME, Request, RunFile, TRUTH};
use adapbridge_files::Files;
use adapbridge_lab::experiment::file::run_name;
use leptos::prelude::*;

use super::{Comparison, training::changes_from};
use crate::{error::PageError, run, worker::Worker};

/// A finished run of a kept comparison.
#[derive(Clone, PartialEq)]
pub struct Candidate {
    pub label: String,
    /// The comparison's id, and the run's place in it.
    id: String,
    run: usize,
    /// The name that its folder has on the command line.
    folder: String,
}

impl Comparison {
    /// The runs that could be the truth, with the latest first.
    pub async fn truths(self) -> Vec<Candidate> {
        let mut found = Vec::new();
        for kept in self.kept.0.get_untracked().into_iter().filter(|kept| !kept.deleted) {
            let (id, files) = (&kept.summary.id, kept.files().await.unwrap_or_default());
            for run in 0.. {
                let Ok(RunFile { name, experiment, position }) = run::read_file(&files, run).await
                else {
                    break;
                };
                let (seed, width, steps) =
                    (experiment.seed, experiment.model.width, position.steps);
                let data = adapbridge_lab::corpus::label(&experiment.data.train);
                let label = format!("{name} on {data}, seed {seed}: width {width}, {steps} steps");
                let candidate =
                    Candidate { label, id: id.clone(), run, folder: run_name(&name, seed) };
                found.extend(files.get(run, OUTCOME).map(|_| candidate));
            }
        }
        found
    }

    /// Measures every finished run, and says how many are done as it goes. Nothing changes unless
    /// all succeed, since rows under different truths do not compare.
    pub async fn measure_against(
        self,
        truth: Option<Candidate>,
        progress: impl Fn(usize, usize),
    ) -> Result<(), PageError> {
        self.acquire_lock(false).await?;
        let (job, mut files) = (self.which(0).job, self.files());
        if let Some(Candidate { id, run, folder, .. }) = &truth {
            let theirs = self.kept.find(id).unwrap_or_default().files().await?;
            for (name, blob) in theirs.within(run) {
                files.put(format!("{TRUTH}/{folder}"), name, blob.clone());
            }
        }
        let count = self.runs.read_untracked().len();
        let finished: Vec<_> = (0..count).filter(|run| files.get(run, OUTCOME).is_some()).collect();
        let (worker, mut changed) = (Worker::start().await?, Files::default());
        for (done, &run) in finished.iter().enumerate() {
            progress(done, finished.len());
            let truth = truth.as_ref().map(|it| it.folder.clone());
            let request = Request::Measure { which: self.which(run), truth };
            changed.0.extend(changes_from(&worker, request, &files).await?.0.0);
        }
        files.0.extend(changed.0.clone());
        let runs = run::read_all(&files).await?;
        if self.which(0).job == job {
            self.store(changed);
            self.runs.set(runs);
        }
        Ok(())
    }
}
