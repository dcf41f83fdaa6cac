//! `scores.json`: a finished run's scores and replies, so that adding to a comparison does not
//! decode every run's test set again. It holds nothing that the model cannot give again.

use std::{borrow::Cow, fs, path::Path};

use adapbridge_lab::metrics::outcome::{Outcome, Sample, Summary};
use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::{MODEL, hash_file};

const NAME: &str = "scores.json";

/// Only the build that wrote it reads it, which stands in for a format's version.
#[derive(Serialize, Deserialize)]
pub struct Scores<'a> {
    build: String,
    model: String,
    pub summary: Summary,
    pub samples: Cow<'a, [Sample]>,
}

impl Scores<'_> {
    /// The scores in a run's folder, if `build` gave them to the model that is there now.
    pub fn find(path: &Path, build: &str) -> Option<Self> {
        let scores: Self = serde_json::from_slice(&fs::read(path.join(NAME)).ok()?).ok()?;
        (scores.build == build && scores.model == hash_file(&path.join(MODEL)).ok()?)
            .then_some(scores)
    }

    pub async fn write(path: &Path, build: &str, outcome: &Outcome) -> Result<()> {
        let scores = Scores {
            build: build.into(),
            model: hash_file(&path.join(MODEL))?,
            summary: outcome.summary.clone(),
            samples: Cow::Borrowed(&outcome.samples),
        };
        super::write(path, NAME, &serde_json::to_string(&scores)?).await
    }
}
