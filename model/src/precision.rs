//! What a device makes of the setting `precision`.

use adapbridge_lab::experiment::Precision as Setting;
use adapbridge_shaders::{
    Precision,
    device::{cpu_half, is_gpu},
};

use crate::Model;

/// In a narrower model, rounding the operands costs much of what 16-bit products save. They save
/// more in a page, whose f32 has no fused multiply-add.
const NARROWEST_IN_16_BITS: usize = if cfg!(target_family = "wasm") { 64 } else { 128 };

impl Model {
    /// The numbers that this model multiplies in training and in decoding, if it is on a CPU: `f32`,
    /// `bf16` or `int16`. A run keeps to those that it began with, also on another processor.
    pub fn cpu_precision(&self) -> Option<Setting> {
        let is_narrow = self.experiment.model.width < NARROWEST_IN_16_BITS;
        let precision = match (self.experiment.training.precision, self.began_in) {
            (Setting::Auto | Setting::Mixed, Some(began_in)) => began_in,
            (Setting::Auto, None) if is_narrow => Setting::F32,
            (Setting::Auto | Setting::Mixed, None) => match cpu_half() {
                Some(Precision::Bf16) => Setting::Bf16,
                Some(_) => Setting::Int16,
                None => Setting::F32,
            },
            (named, _) => named,
        };
        (!is_gpu(self.transformer.device())).then_some(precision)
    }

    /// The precision of the matrix products in training and in decoding. Scores are always in f32.
    pub(crate) fn precision(&self) -> Precision {
        match self.cpu_precision() {
            Some(Setting::Bf16) => Precision::Bf16,
            Some(Setting::Int16) => Precision::Int16,
            None if self.experiment.training.precision == Setting::Mixed => Precision::F16,
            _ => Precision::F32,
        }
    }
}
