//! A run that is ready to train: its data is read, and agrees with what its folder holds.

use std::{
    collections::{HashMap, hash_map::Entry},
    path::{Path, PathBuf},
    sync::Arc,
};

use adapbridge_lab::experiment::Experiment;
use adapbridge_model::{Trainer, checkpoint::Header, dataset::Dataset, vocabulary::Vocabulary};
use anyhow::{Context, Result, ensure};

use crate::{
    data,
    folder::{self, Parent, Stored, TOKENIZER},
};

#[derive(Clone)]
pub struct Job {
    pub name: String,
    pub experiment: Experiment,
    pub path: PathBuf,
    pub stored: Option<Stored>,
    pub dataset: Arc<Dataset>,
    /// Updates in the whole run.
    pub steps: u64,
    /// The hash of the weights that it is to be forked from, if it has not been yet.
    pub parent: Option<String>,
}

impl Job {
    /// Updates that were saved when the command began.
    pub fn saved(&self) -> u64 {
        self.stored.as_ref().map_or(0, Stored::step)
    }

    pub fn has_weights(&self) -> bool {
        self.stored.as_ref().is_some_and(|stored| stored.header.is_some())
    }

    /// The hash of the weights that it was or will be forked from.
    pub fn forked_from(&self) -> Option<&str> {
        let stored = || self.stored.as_ref()?.header.as_ref()?.makers.forked_from.as_deref();
        self.parent.as_deref().or_else(stored)
    }
}

/// Reads each corpus once, however many runs train on it.
#[derive(Default)]
pub struct Jobs {
    datasets: Vec<Read>,
    parents: HashMap<String, Parent>,
}

struct Read {
    experiment: Experiment,
    tokenizer: Vec<u8>,
    dataset: Arc<Dataset>,
}

impl Jobs {
    pub fn prepare(
        &mut self,
        name: &str,
        experiment: &Experiment,
        path: &Path,
        stored: Option<Stored>,
    ) -> Result<Job> {
        let (from, shown) = (&experiment.training.from, path.display());
        let header = stored.as_ref().and_then(|stored| stored.header.as_ref());
        // Weights mean something only with the tokeniser that they were trained with, which
        // another release might not learn again.
        let (tokenizer, parent) = match header {
            None if from.is_empty() => (None, None),
            None => {
                let hash = self.parent_hash(experiment)?;
                (Some(folder::read(Path::new(from), TOKENIZER)?), Some(hash))
            }
            Some(header) => {
                ensure!(
                    *from == header.experiment.training.from
                        || header.makers.forked_from == Some(self.parent_hash(experiment)?),
                    "{shown} was forked from other weights than {from}'s; choose another --out"
                );
                (folder::read_if_there(path, TOKENIZER)?, None)
            }
        };
        let dataset = self.dataset(experiment, tokenizer, header, path)?;
        ensure!(
            header.is_none_or(|header| header.was_trained_on(dataset.fingerprint)),
            "the data has changed since the run in {shown} began; restore it, or choose another --out"
        );
        let steps = Trainer::length(experiment, &dataset);
        let (name, experiment, path) = (name.into(), experiment.clone(), path.into());
        Ok(Job { name, experiment, path, stored, dataset, steps, parent })
    }

    fn parent_hash(&mut self, experiment: &Experiment) -> Result<String> {
        let parent = match self.parents.entry(experiment.training.from.clone()) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => {
                let parent = Parent::load(Path::new(entry.key()))?;
                entry.insert(parent)
            }
        };
        parent.check(experiment)?;
        Ok(parent.hash.clone())
    }

    /// With a `tokenizer` none is learnt. `stored` is of the run that was trained on this data.
    pub fn dataset(
        &mut self,
        experiment: &Experiment,
        tokenizer: Option<Vec<u8>>,
        stored: Option<&Header>,
        path: &Path,
    ) -> Result<Arc<Dataset>> {
        let reading = |it: &Experiment| (it.data.clone(), it.decoding.tokenize);
        let serves = |read: &&Read| {
            reading(&read.experiment) == reading(experiment)
                && stored.is_none_or(|run| run.was_trained_on(read.dataset.fingerprint))
                && match &tokenizer {
                    Some(tokenizer) => *tokenizer == read.tokenizer,
                    None => read.experiment.training.from.is_empty(),
                }
        };
        if let Some(read) = self.datasets.iter().find(serves) {
            return Ok(read.dataset.clone());
        }
        let vocabulary = tokenizer.as_ref().map(|json| Vocabulary::from_json(json, experiment));
        let vocabulary = (vocabulary.transpose())
            .with_context(|| format!("cannot load the {TOKENIZER} for {}", path.display()))?;
        let dataset = Arc::new(data::dataset(experiment, vocabulary, stored)?);
        let tokenizer =
            tokenizer.map_or_else(|| dataset.vocabulary.to_json().map(Vec::from), Ok)?;
        let read = Read { experiment: experiment.clone(), tokenizer, dataset: dataset.clone() };
        self.datasets.push(read);
        Ok(dataset)
    }
}
