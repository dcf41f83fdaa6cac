//! Reading a run's weights: to decode with, or to start another run from.

use std::{path::Path, str::FromStr, sync::Arc};

use adapbridge_lab::experiment::{Data, Experiment};
use adapbridge_model::{
    Device, Model,
    checkpoint::{Checkpoint, Header},
    vocabulary::Vocabulary,
};
use anyhow::{Context, Result, bail, ensure};
use xxhash_rust::xxh3::xxh3_64;

use super::{
    stored::{locate_beside, read_experiment},
    *,
};
use crate::output::note;

/// What `--checkpoint` names.
#[derive(Debug, Clone, Copy)]
pub enum Which {
    Last,
    Best,
    Average,
    Step(u64),
}

impl FromStr for Which {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text {
            "last" => Ok(Self::Last),
            "best" => Ok(Self::Best),
            "average" => Ok(Self::Average),
            step => step.parse().map(Self::Step).map_err(|_| "give last, best, average or a step"),
        }
    }
}

/// The file that stands for a run: its model, or while it is unfinished its resume state.
pub fn run_file(path: &Path) -> Result<&'static str> {
    if let Some(name) = [MODEL, STATE].into_iter().find(|name| path.join(name).exists()) {
        return Ok(name);
    }
    let shown = path.display();
    ensure!(
        !path.join(METRICS).exists(),
        "the run in {shown} has saved no weights yet; `adapbridge train --out {shown}` resumes it"
    );
    let runs = contents(path, &[])?.into_iter().map(|name| path.join(name));
    match runs.into_iter().find(|run| run.join(EXPERIMENT).exists()) {
        Some(run) => bail!("{shown} is a folder of runs; name one, such as {}", run.display()),
        None => bail!("there is no run in {shown}: it has no {MODEL}"),
    }
}

/// A header's experiment, with the data where `experiment.toml` now says that it lies.
pub fn located(path: &Path, header: &Header) -> Result<Experiment> {
    let mut experiment = header.experiment.clone();
    if let Ok(Experiment { data: Data { train, valid, test, encoding, columns, .. }, .. }) =
        read_experiment(path)
    {
        experiment.data = Data { train, valid, test, encoding, columns, ..experiment.data };
    }
    locate_beside(&mut experiment, path)?;
    Ok(experiment)
}

/// A run's model, or the weights that `which` names. The header says which they are.
pub fn load_model(path: &Path, which: Option<Which>, device: &Device) -> Result<(Model, Header)> {
    let name = run_file(path)?;
    let bytes = read(path, name)?;
    let mut header = parse(path, name, &bytes)?.header;
    let last = header.counters.step;
    if name == STATE {
        note(format!("the run in {} is not finished; it is saved at step {last}", path.display()));
    }
    let own = if header.weights_of.is_empty() { vec![last] } else { header.weights_of.clone() };
    header.weights_of = which.map_or(Ok(own.clone()), |which| steps(which, &header))?;

    let files = match &header.weights_of[..] {
        steps if steps == own => vec![(name.to_owned(), bytes)],
        [step] if *step == last && path.join(STATE).exists() => {
            vec![(STATE.to_owned(), read(path, STATE)?)]
        }
        steps => steps.iter().map(|&step| kept(path, step)).collect::<Result<_>>()?,
    };
    let checkpoints = files.iter().map(|(name, bytes)| parse(path, name, bytes));
    let checkpoints = checkpoints.collect::<Result<Vec<_>>>()?;
    header.experiment = located(path, &header)?;
    let vocabulary = Vocabulary::from_json(&read(path, TOKENIZER)?, &header.experiment)
        .with_context(|| format!("cannot load {}", path.join(TOKENIZER).display()))?;
    let mut model = Checkpoint::mean(&checkpoints, Arc::new(vocabulary), device)
        .with_context(|| format!("cannot load {}", path.join(&files[0].0).display()))?;
    model.experiment = header.experiment.clone();
    Ok((model, header))
}

fn steps(which: Which, Header { counters, standing, .. }: &Header) -> Result<Vec<u64>> {
    match which {
        Which::Last => Ok(vec![counters.step]),
        Which::Step(step) => Ok(vec![step]),
        Which::Best => standing.best().map(|step| vec![step]).context(
            "this run has no best checkpoint: it has had no validation with its sampler on",
        ),
        Which::Average => {
            ensure!(!standing.latest.is_empty(), "this run has kept no checkpoints to average");
            Ok(standing.latest.clone())
        }
    }
}

/// The name and the bytes of a file in `checkpoints/`.
fn kept(path: &Path, step: u64) -> Result<(String, Vec<u8>)> {
    let name = format!("{CHECKPOINTS}/{}", checkpoint_name(step));
    if let Some(bytes) = read_if_there(path, &name)? {
        return Ok((name, bytes));
    }
    let names = entries(&path.join(CHECKPOINTS))?;
    let mut steps: Vec<u64> = names.iter().filter_map(|name| checkpoint_step(name)).collect();
    steps.sort_unstable();
    bail!("{} has no checkpoint of step {step}; it keeps the steps {steps:?}", path.display())
}

/// The run that `--from` names.
pub struct Parent {
    pub experiment: Experiment,
    pub bytes: Vec<u8>,
    /// Of its tensors alone, since a header also holds times.
    pub hash: String,
}

impl Parent {
    /// What its weights and its tokeniser settle.
    const FIXED: [&str; 9] = [
        "data.tokenizer",
        "data.vocabulary",
        "data.lowercase",
        "model.width",
        "model.encoder_layers",
        "model.decoder_layers",
        "model.heads",
        "model.feed_forward",
        "model.norm",
    ];

    pub fn load(path: &Path) -> Result<Self> {
        let name = run_file(path).context("cannot start from that run")?;
        let bytes = read(path, name)?;
        let checkpoint = parse(path, name, &bytes)?;
        let hash = format!("{:016x}", xxh3_64(checkpoint.tensor_bytes));
        Ok(Self { experiment: located(path, &checkpoint.header)?, bytes, hash })
    }

    /// Fails unless `experiment` has the same model and tokeniser.
    pub fn check(&self, experiment: &Experiment) -> Result<()> {
        for (theirs, ours) in self.experiment.settings().into_iter().zip(experiment.settings()) {
            let (key, value) = &theirs;
            ensure!(
                theirs == ours || !Self::FIXED.contains(&&key[..]),
                "`{key}` cannot change in a fork: the run in {} has {value}",
                experiment.training.from
            );
        }
        Ok(())
    }
}
