//! The one description of a run: the TOML file, the page's form and the checkpoint's header.
//!
//! [`SETTINGS`] gives the meaning of each field. A field with `serde(default)` is missing from some
//! stored runs, which were made under that default.

mod decoding;
mod device;
mod edit;
mod error;
pub mod file;
mod identity;
mod layout;
mod method;
mod model;
mod preset;
pub mod random;
mod reference;
pub mod schedule;
mod schema;
pub mod shipped;
mod sweep;
mod validate;
mod variant;

use serde::{Deserialize, Serialize};

pub use decoding::{Decoding, Tokenize};
pub use device::{DeviceChoice, DeviceReport};
pub use edit::{parse_assignment, parse_value};
pub use error::ExperimentError;
pub use identity::Difference;
pub use layout::{Column, HasHeader, Separator};
pub use method::{SamplerChoice, SamplerInfo};
pub use model::{
    Activation, ArchitectureKind, Init, Model, NormKind, NormPlacement, Opening, PositionKind,
};
pub use preset::Preset;
pub use schema::{Role, SETTINGS, Setting, Type, short_name};
pub use sweep::Sweep;
pub use toml::{Table, Value};
pub use validate::require;
pub use variant::{Named, Variant};

/// The version of `experiment.toml`, and of the run folder that it describes.
/// Version 2 added settings, whose defaults are what version 1 did. Earlier versions than 3 read
/// files as `literal` does.
pub const FORMAT: u32 = 3;

/// A run with every value resolved.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields, remote = "Self")]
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

impl Serialize for Experiment {
    fn serialize<S: serde::Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        Self::serialize(self, out)
    }
}

impl<'de> Deserialize<'de> for Experiment {
    fn deserialize<D: serde::Deserializer<'de>>(stored: D) -> Result<Self, D::Error> {
        let mut experiment = Self::deserialize(stored)?;
        // In version 1, `rarity` was a setting of `slips`.
        if experiment.sampler.name == "slips"
            && let Some(rarity) = experiment.sampler.settings.remove("rarity")
        {
            experiment.training.rarity = rarity.try_into().map_err(serde::de::Error::custom)?;
        }
        if (1..FORMAT).contains(&experiment.format) {
            let reads_files = experiment.data.files().count() > 0;
            experiment.data.literal = reads_files;
            experiment.format = FORMAT;
        }
        Ok(experiment)
    }
}

/// Where the pairs come from and how they become tokens.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Data {
    pub train: Vec<String>,
    pub valid: Vec<String>,
    pub test: Vec<String>,
    pub encoding: String,
    #[serde(deserialize_with = "layout::columns")]
    pub columns: Vec<Column>,
    #[serde(default)]
    pub header: HasHeader,
    #[serde(default)]
    pub separator: Separator,
    #[serde(default)]
    pub turns: String,
    #[serde(default)]
    pub literal: bool,
    #[serde(default)]
    pub kind: DataKind,
    pub tokenizer: TokenizerKind,
    #[serde(default)]
    pub start_token: String,
    #[serde(default)]
    pub end_token: String,
    #[serde(default)]
    pub chat_template: String,
    pub vocabulary: usize,
    pub lowercase: bool,
    pub max_length: usize,
    pub cut: bool,
    #[serde(default)]
    pub rules: Rules,
    #[serde(default)]
    pub valid_size: usize,
    #[serde(default)]
    pub test_size: usize,
    #[serde(default)]
    pub split_seed: u32,
}

impl Data {
    /// The names of the files that it reads. A shipped corpus is no file.
    pub fn files(&mut self) -> impl Iterator<Item = &mut String> {
        let sources = [&mut self.train, &mut self.valid, &mut self.test].into_iter();
        sources.filter(|source| shipped::Shipped::find(source).is_none()).flatten()
    }

    /// Reads the files that `other` does, in the same way.
    pub fn take_files_from(&mut self, other: &Self) {
        let Self { train, valid, test, encoding, .. } = other.clone();
        *self = Self { train, valid, test, encoding, ..self.clone() };
        self.take_layout_from(other);
    }

    /// Looks for the pairs in a file where `other` does.
    pub fn take_layout_from(&mut self, other: &Self) {
        let Self { columns, header, separator, turns, literal, .. } = other.clone();
        *self = Self { columns, header, separator, turns, literal, ..self.clone() };
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum DataKind {
    #[default]
    Pairs,
    /// Plain text, cut into passages. Each is the reply to the words before it, and has no end.
    Text,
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
    /// That of the Hugging Face model from which the run descends.
    Pretrained,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Training {
    pub steps: u64,
    pub epochs: u32,
    pub batch_tokens: usize,
    pub accumulation: usize,
    pub replies_together: usize,
    pub learning_rate: f64,
    pub warmup: u32,
    pub decay: Decay,
    pub clip: f64,
    pub label_smoothing: f64,
    #[serde(default)]
    pub rarity: f64,
    pub adam_beta1: f64,
    pub adam_beta2: f64,
    pub adam_epsilon: f64,
    pub log_every: u64,
    pub validations: u32,
    pub trace_every: u64,
    #[serde(default = "Training::usual_keep")]
    pub keep: usize,
    #[serde(default)]
    pub patience: u32,
    #[serde(default)]
    pub select: Select,
    #[serde(default)]
    pub best_from: BestFrom,
    #[serde(default)]
    pub from: String,
    #[serde(default)]
    pub pretrained: String,
    #[serde(default)]
    pub truth: String,
    #[serde(default)]
    pub precision: Precision,
}

/// What the matrix products of training and decoding are taken in. Perplexities are always in f32.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Precision {
    /// f32 on a GPU, and on a CPU 16 bits where they are faster.
    Auto,
    /// A file without this setting is from before there was a choice.
    #[default]
    F32,
    /// f16 with a scaled loss on a GPU that has it, and on a CPU the 16-bit numbers that it has.
    Mixed,
    /// These two name a CPU's numbers. A GPU uses f32.
    Bf16,
    Int16,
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
    /// The weights with the lowest validation perplexity.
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
    pub span: f64,
    pub start: f64,
    pub stop: f64,
}
