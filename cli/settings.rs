//! From flags to validated experiments. A preset comes first, then `--config`, then the other
//! flags, then `--set`.

use std::{fs, path::Path};

use adapbridge_lab::{
    experiment::{Experiment, Value},
    shipped::Shipped,
};
use adapbridge_model::sampler::Registry;
use anyhow::{Context, Result, bail};

use crate::args::{Common, Run, Testing};

type Assignments = Vec<(String, Value)>;

const DEFAULT_SAMPLER: &str = "adapbridge";
const SOURCES: [&str; 3] = ["data.train", "data.valid", "data.test"];
/// What `--preset` decides even when `--config` gives it too.
const SHAPE: [&str; 5] = [
    "model.width",
    "model.encoder_layers",
    "model.decoder_layers",
    "model.heads",
    "model.feed_forward",
];

/// The experiment under each of `samplers`, or with none under the sampler of `--config`.
pub fn experiments(run: &Run, samplers: &[String], registry: &Registry) -> Result<Vec<Experiment>> {
    let mut assignments = match &run.config {
        Some(path) => {
            read_config(path).with_context(|| format!("cannot use {}", path.display()))?
        }
        None => Vec::new(),
    };
    assignments.retain(|(key, _)| run.data.is_empty() || !SOURCES.contains(&&key[..]));
    assignments.retain(|(key, _)| run.preset.is_none() || !SHAPE.contains(&&key[..]));
    let configured =
        take(&mut assignments, "sampler.name").and_then(|name| name.try_into::<String>().ok());
    let default = [configured.clone().unwrap_or(DEFAULT_SAMPLER.into())];
    let names = if samplers.is_empty() { &default } else { samplers };
    if let Some(owner) = configured {
        // A file's sampler settings belong to the sampler that it names.
        assignments.retain(|(key, _)| names.contains(&owner) || !key.starts_with("sampler."));
        assignments
            .iter_mut()
            .for_each(|(key, _)| *key = key.replace("sampler.", &format!("{owner}.")));
    }

    let data = match take(&mut assignments, "data.train") {
        Some(data) => data.try_into().context("`train` must be a list of one or two files")?,
        None if run.data.is_empty() => vec![Shipped::ALL[0].name.into()],
        None => run.data.clone(),
    };
    assignments.extend(given([
        ("valid", list(&run.valid)),
        ("steps", run.steps.map(Value::from)),
        ("epochs", run.epochs.map(Value::from)),
    ]));
    assignments.extend(run.testing.assignments().chain(run.common.assignments()));

    let choices =
        names.iter().map(|name| registry.defaults(name)).collect::<Result<Vec<_>, _>>()?;
    let mut experiments =
        Experiment::new(&data, run.preset.as_deref())?.for_samplers(&choices, &assignments)?;
    for Experiment { data, sampler, .. } in &mut experiments {
        registry.validate(sampler)?;
        // A run folder is then good from any working directory.
        for source in [&mut data.train, &mut data.valid, &mut data.test] {
            *source = locate(source, Path::new("."))?;
        }
    }
    Ok(experiments)
}

/// A trained model's experiment, with the flags' changes to how it reads, decodes and scores.
pub fn for_decoding(
    trained: &Experiment,
    assignments: impl Iterator<Item = (String, Value)>,
) -> Result<Experiment> {
    let mut experiment = trained.clone();
    for (key, value) in assignments {
        experiment.set(&key, value)?;
        let mut fixed =
            Experiment { seed: trained.seed, decoding: trained.decoding, ..experiment.clone() };
        fixed.data.test.clone_from(&trained.data.test);
        fixed.data.encoding.clone_from(&trained.data.encoding);
        fixed.data.columns.clone_from(&trained.data.columns);
        fixed.data.max_length = trained.data.max_length;
        if fixed != *trained {
            bail!("`{key}` cannot change once a model is trained");
        }
    }
    experiment.validate()?;
    Ok(experiment)
}

impl Testing {
    pub fn assignments(&self) -> impl Iterator<Item = (String, Value)> + use<> {
        given([
            ("test", list(&self.test)),
            ("columns", list(&self.columns)),
            ("encoding", self.encoding.clone().map(Value::from)),
            ("tokenize", self.tokenize.map(|tokenize| tokenize.name().into())),
        ])
    }
}

impl Common {
    pub fn assignments(&self) -> impl Iterator<Item = (String, Value)> + use<> {
        let flags = given([
            ("seed", self.seed.map(Value::from)),
            ("beam", self.beam.map(Value::from)),
            ("length_penalty", self.length_penalty.map(Value::from)),
            ("temperature", self.temperature.map(Value::from)),
        ]);
        flags.chain(self.set.clone())
    }
}

fn given<const N: usize>(
    flags: [(&'static str, Option<Value>); N],
) -> impl Iterator<Item = (String, Value)> {
    flags.into_iter().filter_map(|(key, value)| Some((key.into(), value?)))
}

fn list<T: Clone + Into<Value>>(values: &[T]) -> Option<Value> {
    (!values.is_empty()).then(|| values.to_vec().into())
}

fn take(assignments: &mut Assignments, key: &str) -> Option<Value> {
    assignments.extract_if(.., |(other, _)| other == key).last().map(|(_, value)| value)
}

/// A file's settings. The data files that it names are found from its own folder.
fn read_config(path: &Path) -> Result<Assignments> {
    let mut assignments = Experiment::assignments(&fs::read_to_string(path)?)?;
    for (key, value) in assignments.iter_mut().filter(|(key, _)| SOURCES.contains(&&key[..])) {
        let source: Vec<String> =
            value.clone().try_into().with_context(|| format!("`{key}` must be a list of files"))?;
        *value = locate(&source, path.parent().unwrap_or(path))?.into();
    }
    Ok(assignments)
}

/// A source with its files' paths made absolute.
fn locate(source: &[String], folder: &Path) -> Result<Vec<String>> {
    if Shipped::find(source).is_some() {
        return Ok(source.to_vec());
    }
    let absolute =
        |file| Ok(std::path::absolute(folder.join(file))?.to_string_lossy().into_owned());
    source.iter().map(absolute).collect()
}
