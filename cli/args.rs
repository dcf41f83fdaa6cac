//! The commands and their flags.

use std::{path::PathBuf, time::Duration};

use adapbridge_lab::experiment::{
    DeviceChoice, Preset, Tokenize, Value, Variant, parse_assignment, shipped::Shipped,
};
use adapbridge_model::sampler::Registry;
use clap::{Args, Parser, Subcommand};

use crate::{
    bert::Similarity, devices::Devices, folder::Which, inspect::Inspect, prepare::Prepare,
    score::Score,
};

/// Seconds. It allows for a rank that reads a large corpus, or saves to a slow disk.
const RANK_TIMEOUT: u64 = 300;

/// See, teach and research exposure bias.
///
/// With no command it compares teacher forcing with AdapBridge on a shipped corpus.
#[derive(Parser)]
#[command(version)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Option<Command>,
}

#[derive(Subcommand)]
pub enum Command {
    /// Train one model, or resume an unfinished --out
    Train(Train),
    /// Train the same experiment under several samplers, or resume or add to an --out
    Compare(Compare),
    /// Reply to each line of standard input
    Generate(Generate),
    /// Score a trained model on its test set, or on --test
    Evaluate(Evaluate),
    /// Show one pair's two passes: what a run predicts, and what its sampler feeds it
    Inspect(Inspect),
    /// Score any system's output against references
    Score(Score),
    /// Read a corpus, report on it, and clean and split it
    Prepare(Prepare),
    /// List the GPU adapters, and check their kernels against the CPU
    Devices(Devices),
    /// Print a script that completes commands and flags in a shell
    Completions { shell: clap_complete::Shell },
}

impl Command {
    pub fn short_comparison() -> Self {
        Arguments::parse_from(["adapbridge", "compare"]).command.expect("a command was given")
    }

    pub fn rank_timeout(&self) -> Duration {
        Duration::from_secs(match self {
            Self::Train(Train { run, .. }) | Self::Compare(Compare { run, .. }) => run.rank_timeout,
            _ => RANK_TIMEOUT,
        })
    }
}

#[derive(Args)]
pub struct Train {
    #[arg(long, help = format!("{} [default: adapbridge]", samplers().join(", ")))]
    pub sampler: Option<String>,
    #[command(flatten)]
    pub run: Run,
}

#[derive(Args)]
pub struct Compare {
    #[arg(long, value_name = "A,B", help = format!(
        "Any of {}. The first is the baseline for p-values [default: teacher,adapbridge]",
        samplers().join(", ")
    ))]
    pub samplers: Vec<String>,
    /// One more to compare, with any settings of its own: "strict=adapbridge gamma=0.95 w=20"
    #[arg(long, value_name = "NAME=SAMPLER KEY=VALUE..")]
    pub variant: Vec<Variant>,
    /// How many seeds to run, counting up from --seed
    #[arg(long, default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..=1000))]
    pub seeds: u32,
    /// Train again the runs of another build in --out, or those of these names. The old ones are kept
    #[arg(long, num_args = 0.., value_delimiter = ',', value_name = "NAME")]
    pub retrain: Option<Vec<String>>,
    /// Take the runs of another build in --out as they are
    #[arg(long)]
    pub reuse: bool,
    /// Test contexts to put in rating.json [default: 300]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    pub rate_contexts: Option<u32>,
    #[command(flatten)]
    pub run: Run,
}

/// What `train` and `compare` share.
#[derive(Args)]
pub struct Run {
    #[arg(long, num_args = 1..=2, value_names = ["NAME|FILE", "TARGET"], help = format!(
        "{}; a tab-separated, CSV or JSON file; or two line-aligned files [default: {}]",
        Shipped::ALL.map(|shipped| shipped.name).join(", "),
        Shipped::ALL[0].name
    ))]
    pub data: Vec<String>,
    /// Validation pairs [default: held out of --data]
    #[arg(long, num_args = 1..=2, value_names = ["FILE", "TARGET"])]
    pub valid: Vec<String>,
    #[arg(long, help = format!(
        "{} [default: a shipped corpus's own, otherwise small]",
        presets().join(", ")
    ))]
    pub preset: Option<String>,
    /// An experiment.toml, whole or in part. Flags override it
    #[arg(long, value_name = "FILE")]
    pub config: Option<PathBuf>,
    /// Start from this run's weights, tokeniser and settings, with the clock at 0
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
    #[arg(long, num_args = 1..=2, value_names = ["FILE", "TARGET"])]
    pub test: Vec<String>,
    /// The files' encoding, such as windows-1252 or gbk [default: utf-8]
    #[arg(long)]
    pub encoding: Option<String>,
    /// The context's and the reply's column, counted from 1, such as 2,4
    #[arg(long, value_delimiter = ',')]
    pub columns: Vec<u32>,
    /// How text is split for scoring: 13a, or space if it is already segmented [default: 13a]
    #[arg(long, value_parser = named::<Tokenize>)]
    pub tokenize: Option<Tokenize>,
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
    /// Change any setting of experiment.toml
    #[arg(long, value_name = "KEY=VALUE", value_parser = parse_assignment)]
    pub set: Vec<(String, Value)>,
    /// Print the result as one JSON object
    #[arg(long)]
    pub json: bool,
}

/// Which weights to decode with.
#[derive(Args)]
pub struct Weights {
    /// A run folder, finished or not
    pub run: PathBuf,
    /// last, best, average or a kept step [default: the run's model, which `select` chose]
    #[arg(long, value_name = "WHICH")]
    pub checkpoint: Option<Which>,
}

#[derive(Args)]
pub struct Generate {
    #[command(flatten)]
    pub weights: Weights,
    /// Replies to each context, separated by tabs: a beam's best, or as many samples
    #[arg(long, default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..=4096))]
    pub n_best: u32,
    /// The encoding of standard input
    #[arg(long, default_value = "utf-8")]
    pub encoding: String,
    #[command(flatten)]
    pub common: Common,
}

#[derive(Args)]
pub struct Evaluate {
    #[command(flatten)]
    pub weights: Weights,
    #[command(flatten)]
    pub testing: Testing,
    #[command(flatten)]
    pub similarity: Similarity,
    #[command(flatten)]
    pub common: Common,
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
