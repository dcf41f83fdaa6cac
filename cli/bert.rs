//! `--bert`: a pretrained model from a folder, or from Hugging Face.

use std::{fs, path::Path};

use adapbridge_model::bert::Bert;
use anyhow::{Context, Result};
use clap::Args;

use crate::hub::Repository;

#[derive(Args)]
pub struct Similarity {
    /// Also give sentence similarity under this BERT: a folder, or a name on Hugging Face such as
    /// google-bert/bert-base-uncased
    #[arg(long, value_name = "MODEL")]
    pub bert: Option<String>,
}

impl Similarity {
    pub fn open(&self) -> Result<Option<Bert>> {
        let open = |name: &String| open(name).with_context(|| format!("--bert {name}"));
        self.bert.as_ref().map(open).transpose()
    }
}

fn open(name: &str) -> Result<Bert> {
    let folder = Path::new(name);
    let mut repository = (!folder.is_dir()).then(|| Repository::open(name)).transpose()?;
    let mut read = |file: &str| {
        let path = repository.as_mut().map_or(Ok(folder.join(file)), |it| it.get(file))?;
        fs::read(path).with_context(|| format!("cannot read {file}"))
    };
    let [config, tokenizer, weights] = Bert::FILES;
    Ok(Bert::new([&read(config)?, &read(tokenizer)?, &read(weights)?])?)
}
