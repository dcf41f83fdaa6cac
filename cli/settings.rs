//! From flags to validated experiments. A preset comes first, then `--config`, then the other
//! flags, then `--set`.

use std::{fs, path::Path};

use adapbridge_lab::experiment::{
    Experiment, Named, Preset, SamplerChoice, Value, Variant, shipped::Shipped,
};
use adapbridge_model::sampler::Registry;
use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};

use crate::{
    args::{Common, Run, Testing},
    folder::{self, Parent},
};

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

/// What the variants of a comparison have in common.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Base {
    pub experiment: Experiment,
    /// It may bring its own defaults for the samplers.
    pub preset: Option<String>,
}

pub struct Resolved {
    pub base: Base,
    pub runs: Vec<Named>,
}

/// The experiment under each of `variants`, or with none under the sampler of `--config`. It starts
/// from `stored` if that is given.
pub fn resolve(
    run: &Run,
    variants: &[Variant],
    stored: Option<&Base>,
    registry: &Registry,
) -> Result<Resolved> {
    let mut registered: Vec<_> = registry.samplers().into_iter().map(|it| it.defaults).collect();
    let unusable = |path: &Path| format!("cannot use {}", path.display());
    let config = run.config.as_deref().map(|it| read_config(it).with_context(|| unusable(it)));
    let (configured, mut assignments) = config.transpose()?.unwrap_or_default();
    let default = [Variant::of(configured.as_deref().unwrap_or(DEFAULT_SAMPLER))];
    let variants = if variants.is_empty() { &default } else { variants };
    // A file may hold settings for samplers that this command does not run.
    assignments.retain(|(key, _)| {
        let (owner, setting) = key.split_once('.').unwrap_or_default();
        let has_it = |it: &SamplerChoice| it.name == owner && it.settings.contains_key(setting);
        variants.iter().any(|it| it.sampler == owner) || !registered.iter().any(has_it)
    });
    assignments.retain(|(key, _)| run.data.is_empty() || !SOURCES.contains(&&key[..]));
    assignments.retain(|(key, _)| run.preset.is_none() || !SHAPE.contains(&&key[..]));

    let data = match take(&mut assignments, "data.train") {
        Some(data) => data.try_into().context("`train` must be a list of one or two files")?,
        None => run.data.clone(),
    };
    let mut base = stored.cloned().map_or_else(|| base(run, data), Ok)?;
    let from = run.from.as_ref().map(|path| path.to_string_lossy().into_owned().into());
    assignments.extend(given([("from", from)]).chain(run.assignments()));
    if let Some(preset) = &base.preset {
        Preset::named(preset)?.tune(&mut registered);
    }
    let mut runs = base.experiment.compared(&registered, variants, &assignments)?.runs;
    for (key, value) in assignments {
        // Each was accepted above, so one that fails here is some sampler's or variant's own.
        let _ = base.experiment.set(&key, value);
    }
    for experiment in runs.iter_mut().map(|run| &mut run.experiment).chain([&mut base.experiment]) {
        registry.validate(&experiment.sampler)?;
        folder::locate(experiment, |name| name.into())?;
    }
    Ok(Resolved { base, runs })
}

/// A preset on `data`, or the experiment of `--from`.
fn base(run: &Run, mut data: Vec<String>) -> Result<Base> {
    if let Some(from) = &run.from {
        let mut experiment = Parent::load(from)?.experiment;
        experiment.sampler = SamplerChoice::teacher();
        if !data.is_empty() {
            (experiment.data.train, experiment.data.valid) = (data, Vec::new());
            (experiment.data.test, experiment.data.columns) = (Vec::new(), Vec::new());
        }
        return Ok(Base { experiment, preset: None });
    }
    if data.is_empty() {
        let preset = run.preset.as_deref().unwrap_or_default();
        ensure!(
            Preset::PAPER.iter().all(|paper| paper.name != preset),
            "the `{preset}` preset is for a corpus that does not ship; name your copy with --data"
        );
        data.push(Shipped::ALL[0].name.into());
    }
    let experiment = Experiment::new(&data, run.preset.as_deref())?;
    Ok(Base { experiment, preset: run.preset.clone() })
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

impl Run {
    fn assignments(&self) -> impl Iterator<Item = (String, Value)> + use<> {
        let flags = given([
            ("valid", list(&self.valid)),
            ("steps", self.steps.map(Value::from)),
            ("epochs", self.epochs.map(Value::from)),
        ]);
        flags.chain(self.testing.assignments()).chain(self.common.assignments())
    }

    /// Whether the flags say what to start from, and not only what to change.
    pub fn names_an_experiment(&self) -> bool {
        !self.data.is_empty()
            || self.preset.is_some()
            || self.config.is_some()
            || self.from.is_some()
    }

    pub fn changes_anything(&self) -> bool {
        self.names_an_experiment() || self.assignments().next().is_some()
    }

    /// Whether they change any setting but the seed.
    pub fn sets_anything(&self) -> bool {
        self.assignments().any(|(key, _)| key != "seed")
    }

    pub fn sets_the_seed(&self) -> bool {
        self.assignments().any(|(key, _)| key == "seed")
    }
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

/// The sampler that a file names, and its settings. The files that it names are found from its own
/// folder.
fn read_config(path: &Path) -> Result<(Option<String>, Assignments)> {
    let mut assignments = Experiment::assignments(&fs::read_to_string(path)?)?;
    let sampler = take(&mut assignments, "sampler.name").map(Value::try_into::<String>);
    let sampler = sampler.transpose().context("the sampler's `name` must be text")?;
    let folder = path.parent().unwrap_or(path);
    let find = |name: &str| Value::from(folder.join(name).to_string_lossy().into_owned());
    for (key, value) in &mut assignments {
        if SOURCES.contains(&&key[..]) {
            let source: Vec<String> = (value.clone().try_into())
                .with_context(|| format!("`{key}` must be a list of files"))?;
            if Shipped::find(&source).is_none() {
                *value = source.iter().map(|name| find(name)).collect::<Vec<_>>().into();
            }
        } else if key == "training.from"
            && let Some(from) = value.as_str().filter(|from| !from.is_empty())
        {
            *value = find(from);
        } else if let Some((owner, setting)) = sampler.as_ref().zip(key.strip_prefix("sampler.")) {
            // A file's sampler settings belong to the sampler that it names.
            *key = format!("{owner}.{setting}");
        }
    }
    Ok((sampler, assignments))
}
