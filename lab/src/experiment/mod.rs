//! The one description of a run: the TOML file, the page's form and the checkpoint's header.

mod device;
mod edit;
mod error;
pub mod file;
mod identity;
mod preset;
pub mod random;
pub mod schedule;
pub mod shipped;
mod validate;
mod variant;

use serde::{Deserialize, Serialize};

pub use device::{DeviceChoice, DeviceReport};
pub use edit::{parse_assignment, parse_value};
pub use error::ExperimentError;
pub use identity::Difference;
pub use preset::Preset;
pub use toml::{Table, Value};
pub use validate::require;
pub use variant::{Comparison, Named, Variant};

/// The version of `experiment.toml`, and of the run folder that it describes.
pub const FORMAT: u32 = 1;

/// A run with every value resolved.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Experiment {
    pub format: u32,
    pub seed: u32,
    pub data: Data,
    pub model: Model,
    pub training: Training,
    pub clock: Clock,
    pub sampler: SamplerChoice,
    pub decoding: Decoding,
}

/// Where the pairs come from and how they become tokens. A source is a shipped corpus's name, one
/// tab-separated file, or two line-aligned files. An empty `valid` or `test` is held out of `train`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Data {
    pub train: Vec<String>,
    pub valid: Vec<String>,
    pub test: Vec<String>,
    /// The files' encoding, unless a byte-order mark says otherwise.
    pub encoding: String,
    /// The context's and the reply's column, counted from 1. Empty goes by the header.
    pub columns: Vec<usize>,
    pub tokenizer: TokenizerKind,
    /// A ceiling for words and merges. It grows where the alphabet alone is larger.
    pub vocabulary: usize,
    pub lowercase: bool,
    /// The most tokens on either side of a training pair, and in a generated reply.
    pub max_length: usize,
    /// Cut every longer sentence at `max_length`. Otherwise training drops such pairs and
    /// evaluation reads them whole.
    pub cut: bool,
    /// The cleaning that the pairs get as they are read.
    #[serde(default)]
    pub rules: Rules,
    /// Pairs to hold out for a split that is not given; 0 takes a twentieth of the contexts.
    #[serde(default)]
    pub valid_size: usize,
    #[serde(default)]
    pub test_size: usize,
    /// Seeds what is held out and what the rules pick. It is apart from the run's seed, so that
    /// every seed is scored on the same test set.
    #[serde(default)]
    pub split_seed: u32,
}

/// The paper's cleaning of each of its corpora.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Rules {
    #[default]
    None,
    Stc,
    Reddit,
    Wmt14,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum TokenizerKind {
    Word,
    Char,
    Bpe,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Model {
    pub width: usize,
    pub encoder_layers: usize,
    pub decoder_layers: usize,
    pub heads: usize,
    pub feed_forward: usize,
    pub norm: NormPlacement,
    pub dropout: f64,
    pub init: Init,
}

impl Model {
    /// About the rows in a pass on the CPU, which keeps activations near its cache.
    pub const CPU_ROWS: usize = 1536;

    /// What a row on each side keeps for the backward pass, and what that pass then makes. A half is
    /// added for passes above the mean, and for the gaps in the pool.
    pub fn bytes_a_row(&self) -> u64 {
        let (width, hidden) = (self.width, self.feed_forward);
        let kept = self.encoder_layers * (8 * width + hidden)
            + self.decoder_layers * (16 * width + hidden);
        6 * (kept + 2 * (hidden + 4 * width)) as u64
    }
}

/// Whether layer norm comes before each sublayer or after its residual sum.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum NormPlacement {
    Pre,
    Post,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Init {
    /// Uniform, with a range that shrinks as a matrix's input grows.
    Scaled,
    /// The paper's: uniform in ±0.1.
    Uniform,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Training {
    /// The run's length in updates. Exactly one of `steps` and `epochs` is above 0.
    pub steps: u64,
    pub epochs: u32,
    /// Real target tokens in a batch, end tokens included.
    pub batch_tokens: usize,
    /// Batches in an update.
    pub accumulation: usize,
    /// The most replies to one context that travel together and share its encoding.
    pub replies_together: usize,
    pub learning_rate: f64,
    pub warmup: u32,
    pub decay: Decay,
    /// The largest gradient norm; 0 turns clipping off.
    pub clip: f64,
    pub label_smoothing: f64,
    pub adam_beta1: f64,
    pub adam_beta2: f64,
    pub adam_epsilon: f64,
    /// Updates between progress events, each of which reads from the device once.
    pub log_every: u64,
    /// Validations in a run, evenly spaced.
    pub validations: u32,
    /// Updates between per-token traces; 0 records none.
    pub trace_every: u64,
    /// The latest validations whose weights are kept, and averaged.
    #[serde(default = "Training::usual_keep")]
    pub keep: usize,
    /// Stop after this many validations without a better one; 0 never stops early.
    #[serde(default)]
    pub patience: u32,
    /// Which weights are the run's model.
    #[serde(default)]
    pub select: Select,
    /// From when a validation counts towards the best and towards `patience`.
    #[serde(default)]
    pub best_from: BestFrom,
    /// A run folder whose weights and tokeniser this run starts from. Empty starts afresh.
    #[serde(default)]
    pub from: String,
    #[serde(default)]
    pub precision: Precision,
}

/// What an update's matrix products are taken in. Validation and decoding are always f32.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Precision {
    #[default]
    F32,
    /// f16 on a GPU that has it, with f32 weights and a scaled loss.
    Mixed,
}

impl Training {
    fn usual_keep() -> usize {
        3
    }

    /// The validations that a run of `steps` updates has made after `step` of them.
    pub fn validations_by(&self, step: u64, steps: u64) -> u64 {
        let all = u64::from(self.validations).min(steps);
        (u128::from(step) * u128::from(all) / u128::from(steps)) as u64
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Select {
    #[default]
    Last,
    /// Of lowest validation perplexity.
    Best,
    /// The mean of the kept checkpoints.
    Average,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum BestFrom {
    /// Once the sampler is on. Mixing raises perplexity by design, so an earlier model would win
    /// without ever having met the sampler.
    #[default]
    Sampler,
    Start,
}

/// What the learning rate does after warm-up.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Decay {
    Linear,
    InverseSqrt,
    Constant,
}

/// Maps a run of any length onto the paper's epoch axis.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Clock {
    /// The value of the paper's n at the end of the run.
    pub span: f64,
    /// Every sampler is teacher forcing before this fraction of the run.
    pub start: f64,
    /// Every sampler is teacher forcing from this fraction of the run on.
    pub stop: f64,
}

/// A registered sampler.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct SamplerInfo {
    pub about: String,
    /// Its name and default settings.
    pub defaults: SamplerChoice,
}

/// A sampler's name and its own settings, which only that sampler understands.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct SamplerChoice {
    pub name: String,
    #[serde(flatten)]
    pub settings: Table,
}

impl SamplerChoice {
    pub fn teacher() -> Self {
        Self { name: "teacher".into(), settings: Table::new() }
    }

    /// The settings on one line, as tables show them: `k=5 scope=reference`.
    pub fn describe(&self) -> String {
        let show = |(key, value): (&String, &Value)| match value {
            Value::String(text) => format!("{key}={text}"),
            Value::Float(number) => format!("{key}={number}"),
            other => format!("{key}={other}"),
        };
        self.settings.iter().map(show).collect::<Vec<_>>().join(" ")
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Decoding {
    /// 1 is greedy decoding.
    pub beam: usize,
    /// A finished beam's log-probability is divided by its length to this power.
    pub length_penalty: f64,
    /// Above 0, replies are sampled at this temperature and `beam` is not used.
    pub temperature: f64,
    pub tokenize: Tokenize,
}

/// How text is split for scoring.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Tokenize {
    /// mteval-v13a, with each CJK character a token.
    #[serde(rename = "13a")]
    Mteval13a,
    /// At white space alone, for text that is already segmented.
    #[serde(rename = "space")]
    Space,
}

impl Tokenize {
    pub fn name(self) -> &'static str {
        match self {
            Self::Mteval13a => "13a",
            Self::Space => "space",
        }
    }
}
