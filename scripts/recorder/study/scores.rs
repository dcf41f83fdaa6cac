//! One seed of a study on one task, as `results/STUDY/TASK-seedN.json` keeps it: scores, and no text.

use std::{
    fs,
    path::{Path, PathBuf},
};

use adapbridge_lab::{
    experiment::{Variant, file::run_name},
    metrics::{PValues, outcome::Summary},
};
use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use super::RESULTS;
use crate::{binary::read, json};

const FORMAT: u32 = 1;

#[derive(Serialize, Deserialize)]
pub struct Scores {
    format: u32,
    flags: Vec<String>,
    pub runs: Vec<VariantScores>,
}

#[derive(Serialize, Deserialize)]
pub struct VariantScores {
    pub variant: Variant,
    pub summary: Summary,
    /// The scores under the study's `again` and `truth`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub again: Option<Summary>,
    /// The tests over contexts against the first variant, which itself has none.
    pub p_values: Option<PValues>,
}

fn path(study: &str, task: &str, seed: u32) -> PathBuf {
    Path::new(RESULTS).join(study).join(run_name(task, seed) + ".json")
}

/// The constant reply may be a line of the corpus, which is not ours to pass on.
fn without_text(printed: &serde_json::Value) -> Result<Summary> {
    let mut summary = Summary::deserialize(printed)?;
    if let Some(choice) = summary.controls.constant.as_mut().and_then(|it| it.choice.as_mut()) {
        choice.reply.clear();
    }
    Ok(summary)
}

impl Scores {
    /// Takes the scores from what `compare --json` printed.
    pub fn new(flags: &[String], printed: &serde_json::Value) -> Result<Self> {
        let variants = flags.windows(2).filter(|pair| pair[0] == "--variant");
        let run = |pair: &[String]| -> Result<VariantScores> {
            let variant: Variant = pair[1].parse()?;
            let printed = &printed["samplers"][&variant.name];
            let mut summary = without_text(printed)?;
            summary.exposure.by_position.clear();
            let p_values = Option::deserialize(&printed["p_values"])?;
            Ok(VariantScores { variant, summary, again: None, p_values })
        };
        let runs = variants.map(run).collect::<Result<_>>()?;
        Ok(Self { format: FORMAT, flags: flags.into(), runs })
    }

    /// Adds the scores that `evaluate --json` printed for the whole comparison.
    pub fn add_again(&mut self, printed: &serde_json::Value) -> Result<()> {
        for run in &mut self.runs {
            let mut summary = without_text(&printed["samplers"][&run.variant.name])?;
            summary.temperatures.clear();
            summary.exposure.by_position.iter_mut().for_each(|it| it.margins = Default::default());
            run.again = Some(summary);
        }
        Ok(())
    }

    /// Returns `None` unless this seed has been run with exactly these `flags`.
    pub fn read(study: &str, task: &str, seed: u32, flags: &[String]) -> Result<Option<Self>> {
        let path = path(study, task, seed);
        if !path.exists() {
            return Ok(None);
        }
        let scores: Self = serde_json::from_str(&read(&path)?)
            .with_context(|| format!("cannot read {}", path.display()))?;
        ensure!(scores.format == FORMAT, "{} is of a later format", path.display());
        Ok((scores.flags == flags).then_some(scores))
    }

    pub fn write(&self, study: &str, task: &str, seed: u32) -> Result<()> {
        let mut value = serde_json::to_value(self)?;
        json::round(&mut value)?;
        let path = path(study, task, seed);
        fs::create_dir_all(Path::new(RESULTS).join(study))?;
        let part = path.with_extension("part");
        fs::write(&part, value.to_string() + "\n")?;
        Ok(fs::rename(part, path)?)
    }
}
