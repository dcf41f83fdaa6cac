//! The commands and their flags.

use std::path::PathBuf;

use adapbridge_lab::experiment::{DeviceChoice, Tokenize, Value, parse_assignment};
use clap::{Args, Parser, Subcommand};

use crate::{prepare::Prepare, score::Score};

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
    /// Train the same experiment under several samplers
    Compare(Compare),
    /// Reply to each line of standard input
    Generate(Generate),
    /// Score a trained model on its test set, or on --test
    Evaluate(Evaluate),
    /// Score any system's output against references
    Score(Score),
    /// Read a corpus, report on it, and clean and split it
    Prepare(Prepare),
}

impl Command {
    pub fn short_comparison() -> Self {
        Arguments::parse_from(["adapbridge", "compare"]).command.expect("a command was given")
    }
}

#[derive(Args)]
pub struct Train {
    /// teacher, scheduled, word-oracle, sentence-oracle or adapbridge [default: adapbridge]
    #[arg(long)]
    pub sampler: Option<String>,
    #[command(flatten)]
    pub run: Run,
}

#[derive(Args)]
pub struct Compare {
    /// The first is the baseline for p-values
    #[arg(long, value_delimiter = ',', default_value = "teacher,adapbridge")]
    pub samplers: Vec<String>,
    /// How many seeds to run, counting up from --seed
    #[arg(long, default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..=1000))]
    pub seeds: u32,
    #[command(flatten)]
    pub run: Run,
}

/// What `train` and `compare` share.
#[derive(Args)]
pub struct Run {
    /// booking, booking-zh, chat or translate; a tab-separated file; or two line-aligned files
    /// [default: booking]
    #[arg(long, num_args = 1..=2, value_names = ["NAME|FILE", "TARGET"])]
    pub data: Vec<String>,
    /// Validation pairs [default: held out of --data]
    #[arg(long, num_args = 1..=2, value_names = ["FILE", "TARGET"])]
    pub valid: Vec<String>,
    /// micro, tiny, small, medium or base [default: tiny for a shipped corpus, otherwise small]
    #[arg(long)]
    pub preset: Option<String>,
    /// An experiment.toml, whole or in part. Flags override it
    #[arg(long, value_name = "FILE")]
    pub config: Option<PathBuf>,
    /// The run's length in updates
    #[arg(long, conflicts_with = "epochs", value_parser = clap::value_parser!(i64).range(1..))]
    pub steps: Option<i64>,
    /// The run's length in passes over the data
    #[arg(long, value_parser = clap::value_parser!(u32).range(1..))]
    pub epochs: Option<u32>,
    /// The run's folder [default: a new one under runs/]
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,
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
    /// auto, cpu or gpu
    #[arg(long, default_value = "auto", value_parser = named::<DeviceChoice>)]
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

#[derive(Args)]
pub struct Generate {
    /// A run folder
    pub run: PathBuf,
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
    /// A run folder
    pub run: PathBuf,
    #[command(flatten)]
    pub testing: Testing,
    #[command(flatten)]
    pub common: Common,
}

/// Reads one of the names that a setting has in `experiment.toml`.
pub fn named<T: serde::de::DeserializeOwned>(name: &str) -> serde_json::Result<T> {
    serde_json::from_value(name.into())
}
