//! A run's corpus, read from the comparison's files.

use std::{io::Read, sync::Arc};

use adapbridge_app_shared::protocol::{CORPUS, Which};
use adapbridge_files::Files;
use adapbridge_lab::{
    corpus::{self, Reading},
    experiment::{Data, Experiment, file::TOKENIZER},
};
use adapbridge_model::{checkpoint::Header, dataset::Dataset, vocabulary::Vocabulary};

use crate::{Result, blobs, folders};

pub struct Corpus {
    job: u32,
    data: Data,
    tokenizer: Vec<u8>,
    pub dataset: Arc<Dataset>,
    /// The reader's.
    pub report: String,
}

impl Corpus {
    /// `last` is taken if it serves, as it usually does for a comparison's runs. A run that has
    /// been saved keeps its own split and tokeniser.
    pub fn read(
        Which { job, run }: Which,
        experiment: &Experiment,
        files: &Files,
        last: Option<Self>,
    ) -> Result<Self> {
        let data = &experiment.data;
        let header =
            folders::checkpoint(files, run).map(blobs::open).map(Header::read).transpose()?;
        let saved = files.get(run, TOKENIZER).map(blobs::read).transpose()?;
        let serves = |last: &Self| {
            (last.job, &last.data) == (job, data)
                && header.as_ref().is_none_or(|it| it.was_trained_on(last.dataset.fingerprint))
                && saved.as_ref().is_none_or(|json| *json == last.tokenizer)
        };
        if let Some(last) = last.filter(serves) {
            return Ok(last);
        }

        let open = |name: &str| match files.get(CORPUS, name) {
            Some(blob) => Ok(Box::new(blobs::open(blob)) as Box<dyn Read>),
            None => Err(std::io::ErrorKind::NotFound.into()),
        };
        let mut report = String::new();
        let note = |reading: &Reading| report += &format!("{reading}\n");
        let splits = match &header {
            Some(run) => corpus::load_stored(data, |hash| run.was_trained_on(hash), open, note)?,
            None => corpus::load(data, open, note)?,
        };
        let dataset = Arc::new(match &saved {
            Some(json) => {
                let vocabulary = Arc::new(Vocabulary::from_json(json, experiment)?);
                Dataset::with_vocabulary(splits, vocabulary, experiment)?
            }
            None => Dataset::new(splits, experiment)?,
        });
        let tokenizer = match saved {
            Some(json) => json,
            None => dataset.vocabulary.to_json()?.into(),
        };
        let report = format!("{report}{dataset}");
        Ok(Self { job, data: data.clone(), tokenizer, dataset, report })
    }
}
