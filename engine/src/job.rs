//! A run that is ready to train: its data is read, and agrees with what its folder holds.

use std::{
    path::{Path, PathBuf},
    rc::Rc,
    sync::Arc,
};

use adapbridge_lab::{
    corpus::ContextSet,
    experiment::{Experiment, file::*},
};
use adapbridge_model::{Costs, Device, Trainer, checkpoint::Header, dataset::Dataset};

use crate::{
    context::Engine,
    error::{EngineError, Result, cannot},
    saved::{SavedRun, Stage},
    weights::Parent,
};

#[derive(Clone)]
pub struct Job {
    /// The sampler's name, or a variant's.
    pub name: String,
    pub experiment: Experiment,
    pub folder: PathBuf,
    /// What the folder held when the job was prepared.
    pub saved: Option<SavedRun>,
    pub dataset: Arc<Dataset>,
    /// Updates in the whole run.
    pub steps: u64,
    /// The hash of the weights that it was or will be forked from.
    pub forked_from: Option<String>,
    /// The contexts that it may not hold out, if it is a fork.
    pub ancestors: Option<Rc<ContextSet>>,
}

impl Job {
    /// Reads the data, and checks it and the tokeniser against the `saved` run. Nothing is written.
    pub fn prepare(
        engine: &Engine,
        name: &str,
        experiment: &Experiment,
        folder: &Path,
        saved: Option<SavedRun>,
    ) -> Result<Self> {
        let (store, from) = (&engine.store, Path::new(&experiment.training.from));
        let header = saved.as_ref().and_then(|saved| saved.header.as_ref());
        let mut forked_from = header.and_then(|header| header.lineage.forked_from.clone());
        // Weights mean something only with the tokeniser that they were trained with, which
        // another release might not learn again.
        let own_tokenizer = folder.join(TOKENIZER);
        let (mut tokenizer, mut ancestors) = match saved.as_ref().filter(|_| header.is_some()) {
            Some(saved) => {
                saved.check(experiment)?;
                (
                    store.read_if_there(&own_tokenizer)?,
                    saved.contexts(engine, ANCESTOR_CONTEXTS)?.map(Rc::new),
                )
            }
            None => (None, None),
        };

        let has_moved = header.is_some_and(|it| from != Path::new(&it.experiment.training.from));
        if !experiment.training.from.is_empty() && (tokenizer.is_none() || has_moved) {
            let parent = Parent::load(engine, from).map_err(cannot("start from", from))?;
            parent.check(experiment)?;
            if *forked_from.get_or_insert_with(|| parent.hash.clone()) != parent.hash {
                let (shown, from) = (folder.display(), from.display());
                let reason = format!("{shown} was forked from other weights than {from}'s");
                return Err(EngineError::Occupied(reason));
            }
            tokenizer = Some(tokenizer.map_or_else(|| store.read(&from.join(TOKENIZER)), Ok)?);
            if header.is_none() {
                ancestors = Some(parent.trained_contexts(engine)?);
            }
        }

        let dataset = engine.dataset(experiment, tokenizer, ancestors.clone(), header)?;
        if let Some(header) = header {
            header.check_tokenizer(&dataset.vocabulary).map_err(cannot("use", &own_tokenizer))?;
        }
        engine.truth_for(&dataset.vocabulary)?;
        // A finished run outlives its truth, unless it is now said to have had another.
        let is_finished = saved.as_ref().is_some_and(|it| it.stage == Stage::Finished);
        if !is_finished
            || header.is_some_and(|it| it.experiment.training.truth != experiment.training.truth)
        {
            engine.check_training_truth(experiment, &dataset.vocabulary, header)?;
        }
        let steps = Trainer::length(experiment, &dataset);
        let (name, experiment, folder) = (name.into(), experiment.clone(), folder.into());
        Ok(Self { name, experiment, folder, saved, dataset, steps, forked_from, ancestors })
    }

    pub fn header(&self) -> Option<&Header> {
        self.saved.as_ref()?.header.as_ref()
    }

    /// Updates that were saved when the job was prepared.
    pub fn saved_step(&self) -> u64 {
        self.saved.as_ref().map_or(0, SavedRun::step)
    }

    /// Whether its folder still holds what it did when the job was prepared.
    pub fn is_current(&self, engine: &Engine) -> Result<bool> {
        let progress = |saved: &SavedRun| Some((saved.header.as_ref()?.counters.step, saved.stage));
        let now = SavedRun::find(&*engine.store, &self.folder)?;
        Ok(now.as_ref().and_then(progress) == self.saved.as_ref().and_then(progress))
    }

    pub fn is_finished(&self) -> bool {
        self.saved.as_ref().is_some_and(|saved| saved.stage == Stage::Finished)
    }

    /// The first updates, in which every sampler is teacher forcing.
    pub fn shared_steps(&self) -> u64 {
        self.experiment.clock.window(self.steps).start
    }

    /// Jobs with the same key make the same updates up to [`Self::shared_steps`].
    pub fn start_key(&self) -> Option<String> {
        let (data, tokens) = (self.dataset.fingerprint, self.dataset.vocabulary.hash());
        Some(format!("{data} {tokens} {:?} {}", self.forked_from, self.experiment.start_key()?))
    }

    /// Times a little of each part of the run.
    pub async fn rehearse(&self, engine: &Engine, device: &Device) -> Result<Costs> {
        let (dataset, host) = (self.dataset.clone(), &engine.host);
        let truth = engine.training_truth(&self.experiment, device)?;
        Ok(Trainer::rehearse(&self.experiment, dataset, (&host.registry, truth), device, host.now)
            .await?)
    }

    /// A trainer with the folder's model, or else its latest weights. Nothing is written.
    pub fn trainer(&self, engine: &Engine, device: &Device) -> Result<Trainer> {
        let (experiment, dataset) = (&self.experiment, self.dataset.clone());
        let (registry, now) = (&engine.host.registry, engine.host.now);
        if let Some(saved) = &self.saved
            && let Some(file) = saved.files.first()
        {
            let bytes = saved.read(engine, file)?;
            let state = saved.parse(file, &bytes)?;
            state.header.fits(experiment, dataset.fingerprint).map_err(cannot("load", file))?;
            return Ok(Trainer::new(experiment, dataset, registry, Some(&state), device, now)?);
        }
        let Some(hash) = &self.forked_from else {
            return Ok(Trainer::new(experiment, dataset, registry, None, device, now)?);
        };
        let from = &experiment.training.from;
        let parent = Parent::load(engine, Path::new(from))?;
        if parent.hash != *hash {
            return Err(EngineError::Refused(format!(
                "the weights in {from} have changed meanwhile"
            )));
        }
        let parent = parent.run.parse(Path::new(from), &parent.bytes)?;
        Ok(Trainer::fork(experiment, dataset, registry, &parent, device, now)?)
    }
}
