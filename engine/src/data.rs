//! Reading and tokenising a run's data, once however many runs train on it.

use std::{rc::Rc, sync::Arc};

use adapbridge_lab::{
    corpus::{self, ContextSet, CorpusError, Dialogue, Splits},
    experiment::{Data, DataKind, Experiment, Model},
};
use adapbridge_model::{
    checkpoint::Header,
    dataset::{Dataset, Encoded},
    vocabulary::Vocabulary,
};

use crate::{
    context::{CachedDataset, Engine},
    error::{EngineError, Result},
};

/// This many contexts show which script a corpus is in.
const SAMPLED_CONTEXTS: usize = 2000;

impl Engine {
    /// `ancestors` are the contexts that a fork may not hold out. The data must be what the
    /// `trained` run had, if one is given.
    pub(crate) fn splits(
        &self,
        data: &Data,
        ancestors: Option<&ContextSet>,
        trained: Option<&Header>,
    ) -> Result<Splits> {
        let open = |name: &str| self.store.open_corpus(name);
        let splits = corpus::load_for_fork(data, ancestors, open, |reading| self.note(reading));
        match (splits, trained) {
            (Err(error @ CorpusError::Unreadable { .. }), Some(_)) => {
                Err(EngineError::DataNotFound(error.to_string()))
            }
            (Ok(splits), Some(header)) if !header.was_trained_on(splits.fingerprint()) => {
                let files = corpus::label(&[&data.train[..], &data.valid, &data.test].concat());
                Err(EngineError::DataNotFound(format!(
                    "the data has changed since this run began: it had other pairs than {files}"
                )))
            }
            (splits, _) => Ok(splits?),
        }
    }

    pub(crate) fn kind_of(&self, source: &[String], data: &Data) -> Result<DataKind> {
        Ok(corpus::kind_of(source, data, |name| self.store.open_corpus(name))?)
    }

    /// An experiment's data as tokens. Without the text of a `tokenizer`, one is learnt.
    pub fn dataset(
        &self,
        experiment: &Experiment,
        tokenizer: Option<Vec<u8>>,
        ancestors: Option<Rc<ContextSet>>,
        trained: Option<&Header>,
    ) -> Result<Arc<Dataset>> {
        let reading = |it: &Model| (it.architecture, it.opening, it.positions, it.max_positions);
        let serves = |cached: &&CachedDataset| {
            let (other, from) = (&cached.experiment, &experiment.training.from);
            // The scoring's `tokenize` also decides what a word is.
            (&other.data, other.decoding.tokenize)
                == (&experiment.data, experiment.decoding.tokenize)
                && reading(&other.model) == reading(&experiment.model)
                && other.training.from.is_empty() == from.is_empty()
                && cached.ancestors == ancestors
                && tokenizer.as_ref().map_or(from.is_empty(), |json| *json == cached.tokenizer)
                && trained.is_none_or(|header| header.was_trained_on(cached.dataset.fingerprint))
        };
        if let Some(cached) = self.datasets.borrow().iter().find(serves) {
            return Ok(cached.dataset.clone());
        }
        // Those that no run holds make room for this one.
        self.datasets.borrow_mut().retain(|cached| Arc::strong_count(&cached.dataset) > 1);

        let vocabulary = tokenizer.as_ref().map(|json| Vocabulary::from_json(json, experiment));
        let vocabulary = vocabulary.transpose()?.map(Arc::new);
        let splits = self.splits(&experiment.data, ancestors.as_deref(), trained)?;
        let sample = splits.train[..splits.train.len().min(SAMPLED_CONTEXTS)].to_vec();
        let mut dataset = match vocabulary {
            Some(vocabulary) => Dataset::with_vocabulary(splits, vocabulary, experiment)?,
            None => Dataset::new(splits, experiment)?,
        };
        self.note(&dataset);
        if let Some(ancestors) = &ancestors {
            dataset.trained_contexts.complete = true;
            dataset.trained_contexts = dataset.trained_contexts.union(ancestors);
        }
        // A run that has begun goes on with whatever it had.
        if trained.is_none() {
            let Dataset { vocabulary, train, valid, test, .. } = &dataset;
            let readable = check_readable("training", vocabulary, &sample, train);
            // A vocabulary that the user has made too small for its own text is left to them.
            if tokenizer.is_some() || readable.is_ok() {
                readable?;
                let data = &experiment.data;
                for (split, files, pairs) in
                    [("validation", &data.valid, valid), ("test", &data.test, test)]
                {
                    if !files.is_empty() {
                        check_readable(split, vocabulary, &pairs.text, &pairs.encoded)?;
                    }
                }
            }
        }

        let tokenizer =
            tokenizer.map_or_else(|| dataset.vocabulary.to_json().map(Vec::from), Ok)?;
        let (experiment, dataset) = (experiment.clone(), Arc::new(dataset));
        let cached = CachedDataset { experiment, tokenizer, ancestors, dataset: dataset.clone() };
        self.datasets.borrow_mut().push(cached);
        Ok(dataset)
    }
}

/// Refuses pairs that the tokeniser mostly does not know.
pub(crate) fn check_readable(
    split: &str,
    vocabulary: &Vocabulary,
    text: &[Dialogue],
    encoded: &[Encoded],
) -> Result<()> {
    let replies = vocabulary.unknown_tokens(encoded.iter().flat_map(|it| &it.replies));
    let contexts = vocabulary.unknown_letters(text.iter().map(|it| &*it.context));
    let shares = [(replies, "replies' tokens"), (contexts, "contexts' letters")];
    match shares.into_iter().find(|(share, _)| share.is_too_large()) {
        None => Ok(()),
        Some((share, what)) => Err(EngineError::Refused(format!(
            "{:.0}% of the {split} {what} are unknown to this model's tokeniser, so its scores \
             would mean nothing; train a new model on such text",
            share.percent()
        ))),
    }
}
