//! A finished run's scores, and the files that show them.

use std::{borrow::Cow, path::Path};

use adapbridge_lab::{
    experiment::file::*,
    metrics::{
        exposure::Exposure,
        outcome::{Outcome, Sample, Summary},
    },
    report,
};
use adapbridge_model::Device;
use serde::{Deserialize, Serialize};

use crate::{
    context::{Engine, OpenDevice},
    error::Result,
    job::Job,
    log::Log,
};

/// Which files show a result.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Results {
    /// One run of a comparison has only its report, since the tables are of all the runs.
    ReportOnly,
    /// The report, the tables, the replies, and a sheet of this many contexts to rate.
    All { rated_contexts: usize },
}

impl Results {
    fn files(self, outcomes: &[Outcome]) -> Vec<(String, String)> {
        match self {
            Self::ReportOnly => vec![(REPORT.into(), report::html(outcomes))],
            Self::All { rated_contexts } => report::files(outcomes, rated_contexts),
        }
    }

    pub fn write(self, engine: &Engine, folder: &Path, outcomes: &[Outcome]) -> Result<()> {
        let write = |(name, text): (String, String)| engine.store.write(&folder.join(name), text);
        self.files(outcomes).into_iter().try_for_each(write)
    }

    /// Whether a finished run has lost its report or a table. It has no tables in a comparison.
    pub fn are_incomplete(engine: &Engine, folder: &Path) -> bool {
        let lacks = |name: &str| !engine.store.has(&folder.join(name));
        let tables = ["txt", "md", "tex", "csv"].map(|extension| format!("results.{extension}"));
        lacks(REPORT) || lacks(SCORES) && tables.iter().any(|name| lacks(name))
    }

    /// Writes those of the files that are gone, and returns their names.
    pub fn restore(
        self,
        engine: &Engine,
        folder: &Path,
        outcomes: &[Outcome],
    ) -> Result<Vec<String>> {
        let gone = self.files(outcomes).into_iter();
        let gone = gone.filter(|(name, _)| !engine.store.has(&folder.join(name)));
        gone.map(|(name, text)| engine.store.write(&folder.join(&name), text).map(|()| name))
            .collect()
    }
}

/// `scores.json`. Only the program that wrote it reads it, which stands in for a format's version.
#[derive(Serialize, Deserialize)]
struct Scores<'a> {
    /// The version and the build of that program, a hash of the model's file, and any truth's.
    identity: String,
    summary: Cow<'a, Summary>,
    samples: Cow<'a, [Sample]>,
}

fn identity(engine: &Engine, job: &Job) -> Result<String> {
    let model = engine.store.hash(&job.folder.join(MODEL))?;
    let truth = engine.truth.as_ref().map(|it| format!(" {}", it.name)).unwrap_or_default();
    Ok(format!("{} {} {model}{truth}", env!("CARGO_PKG_VERSION"), engine.host.build))
}

pub(crate) fn write_scores(engine: &Engine, job: &Job, outcome: &Outcome) -> Result<()> {
    let (summary, samples) = (Cow::Borrowed(&outcome.summary), Cow::Borrowed(&outcome.samples[..]));
    let scores = Scores { identity: identity(engine, job)?, summary, samples };
    let text = serde_json::to_string(&scores).expect("scores are plain data");
    engine.store.write(&job.folder.join(SCORES), text)
}

impl Job {
    /// A finished run's result: from `scores.json` if that is of this model, and otherwise scored
    /// again. Nothing is written.
    pub async fn outcome(&self, engine: &Engine, device: &OpenDevice) -> Result<Outcome> {
        let records = Log::read(engine, &self.folder)?;
        let bytes = engine.store.read_if_there(&self.folder.join(SCORES))?.unwrap_or_default();
        let mut outcome = match serde_json::from_slice::<Scores>(&bytes) {
            Ok(scores) if scores.identity == identity(engine, self)? => Outcome {
                name: String::new(),
                experiment: self.experiment.clone(),
                summary: scores.summary.into_owned(),
                records,
                samples: scores.samples.into_owned(),
            },
            _ => {
                engine.note(format!("{}: scoring the test set", self.folder.display()));
                self.trainer(engine, &device.device)?
                    .outcome_against(engine.truth.as_deref(), records, &device.name)
                    .await?
            }
        };
        // A fork of version 1 has no list of its ancestors' contexts, but they may still be there.
        let overlap = &mut outcome.summary.data.test_contexts_in_training;
        if let (None, Some(saved)) = (*overlap, &self.saved) {
            *overlap = saved.trained_contexts(engine)?.count(&self.dataset.test.context_hashes);
        }
        Ok(self.named(outcome))
    }

    /// Measures a finished run's exposure again, against the engine's truth or against none.
    pub async fn measure(
        &self,
        engine: &Engine,
        exposure: &mut Exposure,
        device: &Device,
    ) -> Result<()> {
        let truth = engine.truth_for(&self.dataset.vocabulary)?;
        let trainer = self.trainer(engine, device)?;
        let measured = trainer.model().exposure(&self.dataset.test, truth).await?;
        *exposure = Exposure { loops_in_references: exposure.loops_in_references, ..measured };
        Ok(())
    }

    pub(crate) fn named(&self, mut outcome: Outcome) -> Outcome {
        outcome.name.clone_from(&self.name);
        outcome.summary.resumed_from_step = self.header().map(|header| header.counters.step);
        outcome
    }
}
