//! The flags that several commands share.

use std::path::{Path, PathBuf};

use adapbridge_engine::{Engine, OpenDevice, Weights, comparison::Comparison};
use adapbridge_lab::experiment::{
    DeviceChoice, Preset, Tokenize, Value, file::COMPARISON, parse_assignment, shipped::Shipped,
};
use adapbridge_model::sampler::Registry;
use anyhow::Result;
use clap::Args;

/// Seconds. It allows for a rank that reads a large corpus, or saves to a slow disk.
pub const RANK_TIMEOUT: u64 = 300;

/// What `train` and `compare` share.
#[derive(Args)]
pub struct Training {
    #[arg(long, num_args = 1.., value_name = "NAME|FILE", help = format!(
        "{}; files or a folder of tab-separated text, CSV, JSON or Parquet; two line-aligned files; or plain text, for a decoder-only model [default: {}]",
        Shipped::ALL.map(|shipped| shipped.name).join(", "),
        Shipped::ALL[0].name
    ))]
    pub data: Vec<String>,
    /// Validation pairs [default: held out of --data]
    #[arg(long, num_args = 1.., value_name = "FILE")]
    pub valid: Vec<String>,
    #[arg(long, help = format!(
        "{} [default: a shipped corpus's own, otherwise small]",
        presets().join(", ")
    ))]
    pub preset: Option<String>,
    /// An experiment.toml, whole or in part. Flags override it
    #[arg(long, value_name = "FILE")]
    pub config: Option<PathBuf>,
    /// Start from the weights, tokeniser and settings of this run or pretrained model, with the clock at 0
    #[arg(long, value_name = "RUN", conflicts_with = "preset")]
    pub from: Option<PathBuf>,
    /// The run's length in updates
    #[arg(long, conflicts_with = "epochs", value_parser = clap::value_parser!(i64).range(1..))]
    pub steps: Option<i64>,
    /// The run's length in passes over the data
    #[arg(long, value_parser = clap::value_parser!(u32).range(1..))]
    pub epochs: Option<u32>,
    /// The folder to train in. With no other flag, its own experiment resumes [default: a new one under runs/]
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,
    /// Under mpirun, how long a rank waits for the others before it ends the job
    #[arg(long, value_name = "SECONDS", default_value_t = RANK_TIMEOUT, value_parser = clap::value_parser!(u64).range(1..))]
    pub rank_timeout: u64,
    #[command(flatten)]
    pub testing: Testing,
    #[command(flatten)]
    pub common: Common,
}

/// How files of pairs are read and scored.
#[derive(Args)]
pub struct Testing {
    /// Test pairs [default: held out of the data]
    #[arg(long, num_args = 1.., value_name = "FILE")]
    pub test: Vec<String>,
    /// The files' encoding, such as windows-1252 or gbk [default: utf-8]
    #[arg(long)]
    pub encoding: Option<String>,
    /// The context's and the reply's column or key, such as 2,4 or instruction+input,output or translation.en,translation.fr
    #[arg(long, value_name = "CONTEXT,REPLY")]
    pub columns: Vec<String>,
    /// A table's first row names its columns
    #[arg(long, conflicts_with = "no_header")]
    pub header: bool,
    /// A table's first row is a pair
    #[arg(long)]
    pub no_header: bool,
    /// What stands between a table's columns: tab, comma, semicolon, or one-comma to cut each line once
    #[arg(long)]
    pub separator: Option<String>,
    /// Read each line as a dialogue with this between its turns: tab, or any text
    #[arg(long, value_name = "MARKER", allow_hyphen_values = true)]
    pub turns: Option<String>,
    /// How text is split for scoring: auto, 13a, char, or space if it is already segmented [default: auto]
    #[arg(long, value_parser = named::<Tokenize>)]
    pub tokenize: Option<Tokenize>,
    /// A run or pretrained model with the same tokeniser: G and R are measured against its model, and `distil` learns from it
    #[arg(long, value_name = "RUN")]
    pub truth: Option<PathBuf>,
}

impl Testing {
    /// The engine that measures against `--truth`, if that is given.
    pub fn engine(&self, engine: &Engine, device: &OpenDevice) -> Result<Engine> {
        Ok(self
            .truth
            .as_ref()
            .map_or(Ok(engine.clone()), |it| engine.against(it, &device.device))?)
    }
}

/// Flags of every command that runs a model.
#[derive(Args)]
pub struct Common {
    /// auto, cpu, gpu, or gpu:N as `adapbridge devices` lists them
    #[arg(long, default_value = "auto")]
    pub device: DeviceChoice,
    /// Seeds the weights, the batches, dropout and sampling
    #[arg(long)]
    pub seed: Option<u32>,
    /// The beam's width; 1 is greedy
    #[arg(long)]
    pub beam: Option<u32>,
    /// A beam's log-probability is divided by its length to this power
    #[arg(long, allow_negative_numbers = true)]
    pub length_penalty: Option<f64>,
    /// Sample replies at this temperature, in place of a beam
    #[arg(long)]
    pub temperature: Option<f64>,
    /// Sample from this many of the likeliest tokens
    #[arg(long, value_name = "K")]
    pub top_k: Option<u32>,
    /// Sample from the fewest tokens that have this much probability, such as 0.9
    #[arg(long, value_name = "P")]
    pub top_p: Option<f64>,
    /// Let no reply repeat a run of this many tokens
    #[arg(long, value_name = "N")]
    pub no_repeat: Option<u32>,
    /// Sample this many replies, and take the one most like the others
    #[arg(long, value_name = "N")]
    pub mbr: Option<u32>,
    /// Change any setting of experiment.toml
    #[arg(long, value_name = "KEY=VALUE", value_parser = parse_assignment)]
    pub set: Vec<(String, Value)>,
    /// Print the result as one JSON object
    #[arg(long)]
    pub json: bool,
}

/// Which weights to decode with.
#[derive(Args)]
pub struct ModelChoice {
    /// A run folder, finished or not, or a pretrained model such as distilbert/distilgpt2. `evaluate` also takes a comparison's folder
    pub run: PathBuf,
    /// last, best, average or a kept step [default: the run's model, which `select` chose]
    #[arg(long, value_name = "WHICH")]
    pub checkpoint: Option<Weights>,
}

/// The comparison in `folder`, or `None` if it holds anything else.
pub fn comparison_in(engine: &Engine, folder: &Path) -> Result<Option<Comparison>> {
    let is_one = folder.join(COMPARISON).is_file();
    Ok(if is_one { Comparison::find(&*engine.store, folder)? } else { None })
}

/// Reads one of the names that a setting has in `experiment.toml`.
pub fn named<T: serde::de::DeserializeOwned>(name: &str) -> serde_json::Result<T> {
    serde_json::from_value(name.into())
}

pub fn samplers() -> Vec<String> {
    Registry::standard().samplers().into_iter().map(|sampler| sampler.defaults.name).collect()
}

pub fn presets() -> Vec<&'static str> {
    Preset::every().map(|preset| preset.name).collect()
}
