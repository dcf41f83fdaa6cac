//! A folder in Hugging Face's format, which then serves as a finished run does.

use std::path::{Path, PathBuf};

use adapbridge_lab::experiment::file::{EXPERIMENT, MODEL, TOKENIZER};
use adapbridge_model::{
    checkpoint::Header,
    pretrained::{self, CHAT_TEMPLATE, CONFIG, Config, INDEX, TOKENIZER_CONFIG},
};

use crate::{
    error::{EngineError, Result, cannot},
    saved::{SavedRun, Stage},
    store::Store,
};

pub(crate) fn is_pretrained(store: &(dyn Store + 'static), folder: &Path) -> bool {
    store.has(&folder.join(CONFIG)) && !store.has(&folder.join(EXPERIMENT))
}

/// `OWNER/MODEL@REVISION` for a folder in Hugging Face's cache, and otherwise the folder's own name.
fn name_of(folder: &Path) -> String {
    let mut parts = folder.iter().rev().map(|part| part.to_string_lossy());
    let [own, above, repository] = [(); 3].map(|()| parts.next().unwrap_or_default());
    match repository.strip_prefix("models--").filter(|_| above == "snapshots") {
        Some(name) => format!("{}@{own}", name.replace("--", "/")),
        None if own.is_empty() => "pretrained".into(),
        None => own.into(),
    }
}

fn files_of_weights(store: &(dyn Store + 'static), folder: &Path) -> Result<Vec<PathBuf>> {
    if store.has(&folder.join(MODEL)) {
        return Ok(vec![folder.join(MODEL)]);
    }
    let Some(index) = store.read_if_there(&folder.join(INDEX))? else {
        return Err(EngineError::Refused(format!(
            "{} has no {MODEL}. Weights in other formats are pickles, which can run code and are \
             never read; `save_pretrained` in `transformers` writes them anew",
            folder.display()
        )));
    };
    Ok(pretrained::shards(&index)?.iter().map(|name| folder.join(name)).collect())
}

impl SavedRun {
    pub(crate) fn of_pretrained(store: &(dyn Store + 'static), folder: &Path) -> Result<Self> {
        let config =
            Config::parse(&store.read(&folder.join(CONFIG))?).map_err(cannot("load", folder))?;
        let (name, tokenizer) =
            (name_of(&store.absolute(folder)), store.read(&folder.join(TOKENIZER))?);
        let [settings, template] =
            [TOKENIZER_CONFIG, CHAT_TEMPLATE].map(|it| store.read_if_there(&folder.join(it)));
        let experiment = config
            .experiment(name, &tokenizer, [settings?, template?])
            .map_err(cannot("load", folder))?;
        Ok(Self {
            folder: folder.into(),
            stage: Stage::Finished,
            header: Some(Header::pretrained(&experiment)),
            experiment,
            files: files_of_weights(store, folder)?,
            family: Some(config.family),
        })
    }

    /// If it is a pretrained model, its name without the revision.
    pub fn pretrained_name(&self) -> Option<&str> {
        self.family.and(self.experiment.training.pretrained.split('@').next())
    }
}
