//! Where a flag takes a run, it also takes a pretrained model: a folder, or a name on Hugging Face.

use std::{
    fs,
    path::{Path, PathBuf},
};

use adapbridge_lab::experiment::file::{EXPERIMENT, MODEL, TOKENIZER};
use adapbridge_model::{
    device,
    pretrained::{self, CHAT_TEMPLATE, CONFIG, Config, INDEX, TOKENIZER_CONFIG},
};
use anyhow::{Context, Result, bail, ensure};

use crate::{hub::Repository, lock};

/// What a model is wanted for. Each has the bytes that a weight then takes.
#[derive(Clone, Copy)]
pub enum Purpose {
    /// The weight, and its file while that is read.
    Running = 8,
    /// The same, with its gradient and Adam's two moments.
    Training = 20,
}

/// Replaces a model's name by its folder in the cache, and fetches what that lacks. A path stays as it is.
pub fn locate(given: &mut PathBuf, purpose: Purpose) -> Result<()> {
    let shown = given.display().to_string();
    if given.join(CONFIG).is_file() && !given.join(EXPERIMENT).exists() {
        check(&given.join(CONFIG), purpose).with_context(|| format!("cannot load {shown}"))?;
    } else if is_a_name(given) {
        *given = fetch(&shown, purpose).with_context(|| format!("cannot load {shown}"))?;
    }
    Ok(())
}

/// Whether it is `OWNER/MODEL`, and cannot be a slip in the name of a run's folder.
fn is_a_name(given: &Path) -> bool {
    let Some((owner, model)) = given.to_str().and_then(|it| it.split_once('/')) else {
        return false;
    };
    let is_a_run = owner == lock::RUNS
        || model.rsplit_once("-seed").is_some_and(|it| it.1.parse::<u32>().is_ok());
    !Path::new(owner).exists()
        && !is_a_run
        && [owner, model].iter().flat_map(|it| it.split('@')).all(crate::hub::is_plain)
}

fn check(config: &Path, purpose: Purpose) -> Result<()> {
    let Config { shape, vocabulary, .. } = Config::parse(&fs::read(config)?)?;
    let needed = shape.weights(vocabulary) * purpose as u64;
    let [needed, memory] =
        [needed, device::host_memory().unwrap_or(u64::MAX)].map(|it| it as f64 / 1e9);
    ensure!(
        needed <= memory,
        "it needs about {needed:.1} GB of memory, and this machine has {memory:.1} GB"
    );
    Ok(())
}

fn fetch(name: &str, purpose: Purpose) -> Result<PathBuf> {
    let mut repository = Repository::open(name)?;
    let config = repository.get(CONFIG)?;
    check(&config, purpose)?;
    repository.get(TOKENIZER)?;
    repository.find(TOKENIZER_CONFIG)?;
    repository.find(CHAT_TEMPLATE)?;
    if repository.find(MODEL)?.is_none() {
        let Some(index) = repository.find(INDEX)? else {
            bail!("it has no {MODEL}, and weights in other formats can run code and are never read")
        };
        pretrained::shards(&fs::read(index)?)?
            .iter()
            .try_for_each(|it| repository.get(it).map(drop))?;
    }
    Ok(config.parent().unwrap_or(&config).into())
}
