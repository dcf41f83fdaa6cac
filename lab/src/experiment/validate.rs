//! Checks each setting against the schema, and then the rules that join several.

use std::{fmt::Display, ops::RangeInclusive};

use super::{
    Column, Experiment, ExperimentError, FORMAT, Model, Opening, PositionKind, SETTINGS, Select,
    TokenizerKind, Type, schema::short_name,
};

/// WebGPU's baseline binding holds 128 MiB, and only an embedding is split.
const MOST_IN_A_LAYER: usize = 32 << 20;

/// Fails, naming the setting, unless `value` is in `range`. NaN is in no range.
pub fn require<T: PartialOrd + Display>(
    key: &str,
    value: T,
    range: RangeInclusive<T>,
) -> Result<(), ExperimentError> {
    let reason = || format!("{value} is not between {} and {}", range.start(), range.end());
    if range.contains(&value) { Ok(()) } else { ensure(key, false, &reason()) }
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
        let Self { data, training, clock, .. } = self;
        let rate = training.learning_rate > 0.0 && training.learning_rate.is_finite();
        ensure("learning_rate", rate, "must be a number above 0")?;
        self.check_ranges()?;

        ensure("train", !data.train.is_empty(), "give a corpus's name or its files")?;
        let counted = data.columns.len() <= 2 && !data.columns.contains(&Column::Number(0));
        ensure("columns", counted, "give two columns, by name or counted from 1")?;

        self.check_model()?;
        let one_length = (training.steps > 0) != (training.epochs > 0);
        ensure("steps", one_length, "exactly one of `steps` and `epochs` must be above 0")?;
        let (validates, needs) = (training.validations > 0, "it needs `validations` above 0");
        ensure("patience", validates || training.patience == 0, needs)?;
        ensure("select", validates || training.select == Select::Last, needs)?;
        let kept = training.keep > 0 || training.select != Select::Average;
        ensure("select", kept, "an average needs `keep` above 0")?;
        require("stop", clock.stop, clock.start..=1.0)
    }

    fn check_model(&self) -> Result<(), ExperimentError> {
        let Self { data, model, training, .. } = self;
        let whole = model.width.is_multiple_of(4 * model.heads);
        ensure("heads", whole, "`width` must be a multiple of 4 × `heads`")?;
        ensure("heads", model.width / model.heads <= 128, "a head may be 128 wide at most")?;
        ensure("feed_forward", model.feed_forward.is_multiple_of(4), "must be a multiple of 4")?;
        let (layers, all) = (model.weights(0), model.weights(data.vocabulary));
        let fits = layers <= Model::MOST_WEIGHTS && all <= 2 * Model::MOST_WEIGHTS;
        ensure("width", fits, "the model would pass a billion weights")?;
        let largest = model.width * model.up_width();
        ensure("feed_forward", largest <= MOST_IN_A_LAYER, "one layer would pass 128 MiB")?;

        let is_rotary = model.positions == PositionKind::Rotary;
        let needs_a_decoder = "`rotary` needs `architecture=decoder`";
        ensure("positions", !is_rotary || model.is_decoder_only(), needs_a_decoder)?;
        let shared = is_rotary && model.heads.is_multiple_of(model.key_heads());
        let reason = "it must divide `heads`, and needs `positions=rotary`";
        ensure("key_heads", shared || model.key_heads() == model.heads, reason)?;
        let has_room =
            model.positions != PositionKind::Learned || data.max_length < model.max_positions - 2;
        let reason = format!("this model has only {} positions", model.max_positions);
        ensure("max_length", has_room, &reason)?;

        let (descends, needs) = (!training.pretrained.is_empty(), "it needs a pretrained model");
        ensure("tokenizer", descends || data.tokenizer != TokenizerKind::Pretrained, needs)?;
        ensure("opening", descends || model.opening != Opening::Bart, needs)
    }

    /// It reads the values as JSON, which unlike TOML can hold any that a damaged file brings.
    fn check_ranges(&self) -> Result<(), ExperimentError> {
        let all = serde_json::json!(self);
        SETTINGS.iter().try_for_each(|setting| {
            let value = setting.path.split('.').fold(&all, |value, key| &value[key]);
            let key = short_name(setting.path);
            match setting.values {
                Type::Whole(low, high) => require(key, value.as_u64().unwrap_or(0), low..=high),
                Type::Number(low, high) => {
                    require(key, value.as_f64().unwrap_or(f64::NAN), low..=high)
                }
                _ => Ok(()),
            }
        })
    }
}
