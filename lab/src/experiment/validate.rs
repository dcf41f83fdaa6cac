//! The range of every setting.

use std::{fmt::Display, ops::RangeInclusive};

use super::*;

/// The most weights outside the embedding: 8 GB with gradients and Adam's moments.
const MOST_WEIGHTS: u64 = 500_000_000;
/// WebGPU's baseline binding holds 128 MiB, and no one matrix is split.
const MOST_IN_A_MATRIX: u64 = 32 << 20;

/// Fails, naming the setting, unless `value` is in `range`. NaN is in no range.
pub fn require<T: PartialOrd + Display>(
    key: &str,
    value: T,
    range: RangeInclusive<T>,
) -> Result<(), ExperimentError> {
    let reason = format!("{value} is not between {} and {}", range.start(), range.end());
    ensure(key, range.contains(&value), &reason)
}

fn ensure(key: &str, holds: bool, reason: &str) -> Result<(), ExperimentError> {
    match holds {
        true => Ok(()),
        false => Err(ExperimentError::BadSetting { key: key.into(), reason: reason.into() }),
    }
}

impl Experiment {
    /// Checks everything but the sampler's own settings, which the sampler checks.
    pub fn validate(&self) -> Result<(), ExperimentError> {
        if self.format != FORMAT {
            return Err(ExperimentError::Format(self.format.into()));
        }
        self.data.validate()?;
        self.model.validate()?;
        self.training.validate()?;
        self.decoding.validate()?;
        let embedding = self.data.vocabulary as u64 * self.model.width as u64;
        ensure("vocabulary", embedding <= MOST_IN_A_MATRIX, "the embedding would pass 128 MiB")?;
        require("span", self.clock.span, 0.0..=1e6)?;
        require("start", self.clock.start, 0.0..=1.0)?;
        require("stop", self.clock.stop, self.clock.start..=1.0)
    }
}

impl Data {
    fn validate(&self) -> Result<(), ExperimentError> {
        let sources = "give a corpus's name, one file or two line-aligned files";
        ensure("train", matches!(self.train.len(), 1 | 2), sources)?;
        ensure("valid", self.valid.len() <= 2, sources)?;
        ensure("test", self.test.len() <= 2, sources)?;
        let columns = matches!(self.columns[..], [] | [(1..), (1..)]);
        ensure("columns", columns, "give two columns, counted from 1")?;
        require("vocabulary", self.vocabulary, 5..=1_000_000)?;
        require("max_length", self.max_length, 1..=1024)
    }
}

impl Model {
    fn validate(&self) -> Result<(), ExperimentError> {
        require("width", self.width, 4..=2048)?;
        require("heads", self.heads, 1..=self.width)?;
        let whole = self.width.is_multiple_of(4 * self.heads);
        ensure("heads", whole, "`width` must be a multiple of 4 × `heads`")?;
        ensure("heads", self.width / self.heads <= 128, "a head may be 128 wide at most")?;
        require("encoder_layers", self.encoder_layers, 1..=48)?;
        require("decoder_layers", self.decoder_layers, 1..=48)?;
        require("feed_forward", self.feed_forward, 4..=16_384)?;
        ensure("feed_forward", self.feed_forward.is_multiple_of(4), "must be a multiple of 4")?;
        require("dropout", self.dropout, 0.0..=0.95)?;
        let (width, hidden) = (self.width as u64, self.feed_forward as u64);
        let layers = (self.encoder_layers + self.decoder_layers) as u64;
        let weights = layers * width * (8 * width + 2 * hidden);
        ensure("width", weights <= MOST_WEIGHTS, "the model would pass 500 million weights")
    }
}

impl Training {
    fn validate(&self) -> Result<(), ExperimentError> {
        let one_length = (self.steps > 0) != (self.epochs > 0);
        ensure("steps", one_length, "exactly one of `steps` and `epochs` must be above 0")?;
        require("epochs", self.epochs, 0..=100_000)?;
        require("batch_tokens", self.batch_tokens, 1..=65_536)?;
        require("accumulation", self.accumulation, 1..=4096)?;
        require("replies_together", self.replies_together, 1..=1024)?;
        let rate = self.learning_rate > 0.0 && self.learning_rate.is_finite();
        ensure("learning_rate", rate, "must be a number above 0")?;
        require("clip", self.clip, 0.0..=1e9)?;
        require("label_smoothing", self.label_smoothing, 0.0..=0.95)?;
        require("adam_beta1", self.adam_beta1, 0.0..=0.9999)?;
        require("adam_beta2", self.adam_beta2, 0.0..=0.999_999)?;
        require("adam_epsilon", self.adam_epsilon, 1e-12..=1.0)?;
        require("log_every", self.log_every, 1..=1000)?;
        require("validations", self.validations, 0..=100_000)?;
        require("keep", self.keep, 0..=1000)?;
        let validates = self.validations > 0;
        ensure("patience", validates || self.patience == 0, "it needs `validations` above 0")?;
        let last = self.select == Select::Last;
        ensure("select", validates || last, "it needs `validations` above 0")?;
        let kept = self.keep > 0 || self.select != Select::Average;
        ensure("select", kept, "an average needs `keep` above 0")
    }
}

impl Decoding {
    pub fn validate(&self) -> Result<(), ExperimentError> {
        require("beam", self.beam, 1..=4096)?;
        require("length_penalty", self.length_penalty, -10.0..=10.0)?;
        require("temperature", self.temperature, 0.0..=100.0)
    }
}
