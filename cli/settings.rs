//! From flags to a request. A preset comes first, then `--config`, then the other flags, and then
//! `--set`. Each flag stands for one setting, which it names by its whole path.

use std::{fs, path::Path};

use adapbridge_engine::{Base, Engine, Request};
use adapbridge_lab::experiment::{
    Experiment, Preset, Role, SamplerChoice, Setting, Value, Variant, shipped::Shipped,
};
use anyhow::{Context, Result, ensure};

use crate::{
    args::{Common, Testing, Training},
    output::note,
    source,
};

pub type Assignments = Vec<(String, Value)>;

fn role(key: &str) -> Option<Role> {
    Setting::find(key).map(|setting| setting.role)
}

impl Training {
    /// What the flags ask for. Without `variants` it runs the sampler that `--config` names, or else
    /// the `default`. It starts from `stored`, unless the flags describe an experiment of their own.
    pub fn request(
        &self,
        engine: &Engine,
        mut variants: Vec<Variant>,
        default: Option<&str>,
        stored: Option<&Base>,
    ) -> Result<Request> {
        let unusable = |path: &Path| format!("cannot use {}", path.display());
        let config = self.config.as_deref().map(|it| read_config(it).with_context(|| unusable(it)));
        let (configured, mut assignments) = config.transpose()?.unwrap_or_default();
        if variants.is_empty() && default.is_some() {
            variants.extend(configured.as_deref().or(default).map(Variant::of));
        }

        // A file may hold settings for samplers that this command does not run.
        let samplers = engine.host.registry.samplers();
        assignments.retain(|(key, _)| {
            let (owner, setting) = key.split_once('.').unwrap_or_default();
            let has_it = |it: &SamplerChoice| {
                it.name == owner
                    && (it.settings.contains_key(setting) || Setting::find(setting).is_some())
            };
            variants.iter().any(|it| SamplerChoice::is_named(&it.sampler, owner))
                || !samplers.iter().any(|it| has_it(&it.defaults))
        });
        assignments.retain(|(key, _)| self.preset.is_none() || role(key) != Some(Role::Size));
        let data = match take(&mut assignments, "data.train").filter(|_| self.data.is_empty()) {
            Some(data) => data.try_into().context("`train` must be a list of files")?,
            None => source::files(&self.data, Path::new(""))?,
        };
        assignments.extend(self.assignments()?);

        let base = match (stored, &self.from) {
            (Some(stored), _) if !self.names_an_experiment() || self.names_only_files()? => {
                assignments.extend(sources([("data.train", &self.data)])?);
                stored.clone()
            }
            (_, Some(parent)) => Base::fork(engine, parent, &data)?,
            _ if data.is_empty() => {
                ensure!(
                    !Preset::is_the_papers(self.preset.as_deref()),
                    "that preset is for a corpus that does not ship; name your copy with --data"
                );
                Base::preset(&[Shipped::ALL[0].name.into()], self.preset.as_deref())?
            }
            _ => Base::preset(&data, self.preset.as_deref())?,
        };
        Ok(Request { base, assignments, variants })
    }

    pub fn assignments(&self) -> Result<Assignments> {
        let from = self.from.as_ref().map(|path| path.to_string_lossy().into_owned().into());
        let mut assignments = given([
            ("training.from", from),
            ("training.steps", self.steps.map(Value::from)),
            ("training.epochs", self.epochs.map(Value::from)),
        ]);
        assignments.extend(sources([("data.valid", &self.valid)])?);
        assignments
            .extend(self.testing.assignments()?.into_iter().chain(self.common.assignments()));
        Ok(assignments)
    }

    /// Whether the flags say what to start from, and not only what to change.
    pub fn names_an_experiment(&self) -> bool {
        !self.data.is_empty()
            || self.preset.is_some()
            || self.config.is_some()
            || self.from.is_some()
    }

    /// Whether they say at most where the data lies, as after it has moved.
    pub fn names_only_files(&self) -> Result<bool> {
        let of_files =
            |(key, _): &(String, _)| matches!(role(key), Some(Role::Files | Role::FileFormat));
        Ok(self.preset.is_none()
            && self.config.is_none()
            && self.assignments()?.iter().all(of_files))
    }
}

impl Testing {
    pub fn assignments(&self) -> Result<Assignments> {
        let mut assignments = sources([("data.test", &self.test)])?;
        assignments.extend(given([
            ("data.columns", (!self.columns.is_empty()).then(|| self.columns.join(",").into())),
            (
                "data.header",
                self.header.then_some("yes").or(self.no_header.then_some("no")).map(Value::from),
            ),
            ("data.separator", self.separator.clone().map(Value::from)),
            ("data.turns", self.turns.clone().map(Value::from)),
            ("data.encoding", self.encoding.clone().map(Value::from)),
            ("decoding.tokenize", self.tokenize.map(|tokenize| tokenize.name().into())),
        ]));
        Ok(assignments)
    }
}

impl Common {
    pub fn assignments(&self) -> Assignments {
        let flags = given([
            ("seed", self.seed.map(Value::from)),
            ("decoding.beam", self.beam.map(Value::from)),
            ("decoding.length_penalty", self.length_penalty.map(Value::from)),
            ("decoding.temperature", self.temperature.map(Value::from)),
            ("decoding.top_k", self.top_k.map(Value::from)),
            ("decoding.top_p", self.top_p.map(Value::from)),
            ("decoding.no_repeat", self.no_repeat.map(Value::from)),
            ("decoding.mbr", self.mbr.map(Value::from)),
        ]);
        [flags, self.set.clone()].concat()
    }
}

/// Changes how a trained model reads, decodes and scores.
pub fn change_trained(experiment: &mut Experiment, changes: Assignments) -> Result<()> {
    let names_a_beam = changes.iter().any(|(key, _)| key.ends_with("beam"));
    changes.into_iter().try_for_each(|(key, value)| experiment.set_after_training(&key, value))?;
    if names_a_beam && experiment.decoding.sampling_temperature().is_some() {
        note(format!("warning: the beam is not used under {}", experiment.decoding.describe()));
    }
    Ok(experiment.validate()?)
}

/// An assignment for each flag that names files.
pub fn sources<const N: usize>(flags: [(&str, &[String]); N]) -> Result<Assignments> {
    let named = flags.into_iter().filter(|(_, names)| !names.is_empty());
    named
        .map(|(key, names)| Ok((key.into(), source::files(names, Path::new(""))?.into())))
        .collect()
}

fn given<const N: usize>(flags: [(&str, Option<Value>); N]) -> Assignments {
    flags.into_iter().filter_map(|(key, value)| Some((key.into(), value?))).collect()
}

fn take(assignments: &mut Assignments, key: &str) -> Option<Value> {
    assignments.extract_if(.., |(other, _)| other == key).last().map(|(_, value)| value)
}

/// The sampler that a file names, and its settings. The files that it names are found from its own
/// folder.
fn read_config(path: &Path) -> Result<(Option<String>, Assignments)> {
    let mut assignments = Experiment::assignments(&fs::read_to_string(path)?)?;
    let sampler = take(&mut assignments, "sampler.name").map(Value::try_into::<String>);
    let sampler = sampler.transpose().context("the sampler's `name` must be text")?;
    let folder = path.parent().unwrap_or(path);
    for (key, value) in &mut assignments {
        if role(key) == Some(Role::Files) {
            let names: Vec<String> = (value.clone().try_into())
                .with_context(|| format!("`{key}` must be a list of files"))?;
            *value = source::files(&names, folder)?.into();
        } else if ["training.from", "training.truth"].contains(&key.as_str())
            && let Some(from) = value.as_str().filter(|from| !from.is_empty())
        {
            *value = folder.join(from).to_string_lossy().into_owned().into();
        } else if let Some((owner, setting)) = sampler.as_ref().zip(key.strip_prefix("sampler.")) {
            // A file's sampler settings belong to the sampler that it names.
            *key = format!("{owner}.{setting}");
        }
    }
    Ok((sampler, assignments))
}
