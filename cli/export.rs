//! `adapbridge export`: a run as a folder that Hugging Face's `transformers` loads.

use std::path::PathBuf;

use adapbridge_engine::{Engine, LoadedModel};
use adapbridge_model::Device;
use anyhow::{Result, ensure};
use clap::Args;

use crate::{args::ModelChoice, output};

#[derive(Args)]
pub struct Export {
    #[command(flatten)]
    pub model: ModelChoice,
    /// A new or empty folder for the model and its tokeniser
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
}

pub async fn run(Export { model, out }: Export, engine: &Engine) -> Result<()> {
    let shown = out.display();
    ensure!(engine.store.names(&out)?.is_empty(), "{shown} is not empty; choose another --out");
    let model = LoadedModel::load(engine, &model.run, model.checkpoint, &Device::flex())?.model;
    for (name, contents) in model.export().await? {
        engine.store.write(&out.join(name), contents)?;
    }
    let class = if model.experiment.model.is_decoder_only() { "CausalLM" } else { "Seq2SeqLM" };
    output::print(format!("{shown}: load it with AutoTokenizer and AutoModelFor{class}"))
}
