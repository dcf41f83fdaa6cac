//! `results/plan.toml`, whose comments describe these fields.

use std::{collections::BTreeMap, path::Path};

use adapbridge_lab::{
    experiment::{Table, Variant},
    metrics::{Measure, measure::Better},
};
use anyhow::{Context, Result};
use serde::Deserialize;

use super::{RESULTS, scores::Scores};
use crate::binary::read;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Plan {
    pub tasks: BTreeMap<String, Task>,
    #[serde(rename = "study")]
    pub studies: Vec<Study>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Task {
    flags: String,
    #[serde(default)]
    valid: String,
    #[serde(default)]
    test: String,
    best: Vec<String>,
}

#[derive(Deserialize)]
pub struct Study {
    pub name: String,
    pub tasks: Vec<String>,
    pub seeds: Vec<u32>,
    #[serde(default)]
    on_validation: bool,
    #[serde(default)]
    pub unseen: bool,
    pub bert: Option<String>,
    #[serde(default)]
    settings: String,
    pub again: Option<String>,
    pub truth: Option<Variant>,
    #[serde(flatten)]
    variants: VariantChoice,
}

/// How a study gets its variants: from a list, or from the scores of the study of this name.
#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum VariantChoice {
    Variants(Vec<Variant>),
    BestOf(String),
    EqualTime(String),
}

impl Plan {
    pub fn read() -> Result<Self> {
        Ok(read(&Path::new(RESULTS).join("plan.toml"))?.parse::<Table>()?.try_into()?)
    }

    /// A study's scores on a task, for each seed that is done as the plan now stands.
    pub fn scores(&self, name: &str, task: &str) -> Result<Vec<Scores>> {
        let study = self.study(name, task)?;
        let Some(flags) = self.flags(study, task)? else { return Ok(Vec::new()) };
        let seeds = study.seeds.iter().map(|&seed| Scores::read(name, task, seed, &flags));
        seeds.filter_map(Result::transpose).collect()
    }

    pub fn study(&self, name: &str, task: &str) -> Result<&Study> {
        let mut named = self.studies.iter().filter(|study| study.name == name);
        let study = named.find(|study| study.tasks.iter().any(|it| it == task));
        study.with_context(|| format!("the plan has no study {name} of {task}"))
    }

    /// The flags that `compare` gets, except the seed. They are `None` until the study that this
    /// one builds on is done.
    pub fn flags(&self, study: &Study, name: &str) -> Result<Option<Vec<String>>> {
        let task = self.tasks.get(name).with_context(|| format!("the plan has no task {name}"))?;
        let variants = match &study.variants {
            VariantChoice::Variants(variants) => variants.clone(),
            VariantChoice::BestOf(earlier) | VariantChoice::EqualTime(earlier) => {
                let seeds = self.scores(earlier, name)?;
                if seeds.len() < self.study(earlier, name)?.seeds.len() {
                    return Ok(None);
                }
                match study.variants {
                    VariantChoice::BestOf(_) => best(&seeds, &task.best)?,
                    _ => equal_time(&seeds),
                }
            }
        };
        let with_settings = |it: &Variant| format!("{it} {}", study.settings).trim_end().to_owned();
        let test = if study.on_validation { &task.valid } else { &task.test };
        let mut flags: Vec<String> = task.flags.split_whitespace().map(String::from).collect();
        for (flag, files) in [("--valid", &task.valid), ("--test", test)] {
            flags.extend((!files.is_empty()).then(|| flag.into()));
            flags.extend(files.split_whitespace().map(String::from));
        }
        flags.extend(variants.iter().flat_map(|it| ["--variant".into(), with_settings(it)]));
        Ok(Some(flags))
    }
}

/// Each sampler's best trial, under the sampler's name. Trials are ranked by the product of
/// `measures`, which divides by those in which lower is better.
fn best(seeds: &[Scores], measures: &[String]) -> Result<Vec<Variant>> {
    let mut best: Vec<(Variant, f64)> = Vec::new();
    for (place, run) in seeds[0].runs.iter().enumerate() {
        let mut merit = 1.0;
        for name in measures {
            let measure = Measure::find(name).with_context(|| format!("no table has {name}"))?;
            let power = if measure.better == Better::Lower { -1 } else { 1 };
            let values = seeds.iter().filter_map(|seed| measure.of(&seed.runs[place].summary));
            merit *= values.sum::<f64>().powi(power);
        }
        let trial = (Variant { name: run.variant.sampler.clone(), ..run.variant.clone() }, merit);
        match best.iter_mut().find(|(variant, _)| variant.name == trial.0.name) {
            Some(leader) if merit > leader.1 => *leader = trial,
            Some(_) => {}
            None => best.push(trial),
        }
    }
    Ok(best.into_iter().map(|(variant, _)| variant).collect())
}

/// Each variant with the steps that it makes in the first one's time.
fn equal_time(seeds: &[Scores]) -> Vec<Variant> {
    let speed = |place: usize| -> f64 {
        seeds.iter().map(|seed| seed.runs[place].summary.target_tokens_per_second).sum()
    };
    let timed = seeds[0].runs.iter().enumerate().map(|(place, run)| {
        let steps = (run.summary.steps as f64 * speed(place) / speed(0)).round() as i64;
        let mut variant = run.variant.clone();
        variant.settings.push(("steps".into(), steps.into()));
        variant
    });
    timed.collect()
}
