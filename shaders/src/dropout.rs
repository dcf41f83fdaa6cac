//! Dropout as a hash, so that backward recomputes the mask and every device draws the same one.

use burn::cubecl::server::Handle;

use crate::{
    cpu::{self, Host},
    gpu::{Gpu, shader_struct},
    random::hash,
    token::Ids,
};

/// Feature `f` of row `r` is dropped when the hash of (`keys[r]`, `site`, `f`) falls in the lowest
/// `rate` of its range.
#[derive(Clone)]
pub struct Dropout {
    pub rate: f64,
    /// A key for each row, made from its seed, update, example and position.
    pub keys: Ids,
    /// Tells apart the places in the model that drop features of the same rows.
    pub site: u32,
}

impl Dropout {
    fn threshold(&self) -> u32 {
        (self.rate * 2f64.powi(32)) as u32
    }

    fn scale(&self) -> f32 {
        (1.0 / (1.0 - self.rate)) as f32
    }

    pub(crate) fn host(&self) -> HostDropout {
        let (threshold, scale) = (self.threshold(), self.scale());
        HostDropout { keys: cpu::integers(&self.keys), site: self.site, threshold, scale }
    }

    /// The buffer of keys and the parameters that a shader needs for `dropout`.
    pub(crate) fn launch_arguments(dropout: Option<&Self>, gpu: &Gpu) -> (Handle, DropoutParams) {
        let Some(it) = dropout else { return (gpu.unused(), DropoutParams::default()) };
        let (threshold, scale) = (it.threshold(), it.scale());
        (gpu.ids(&it.keys), DropoutParams { site: it.site, threshold, scale, padding: 0 })
    }
}

shader_struct! {
    /// [`Dropout`] as `dropout.wgsl` takes it. A threshold of 0 drops nothing.
    pub(crate) struct DropoutParams { site: u32, threshold: u32, scale: f32, padding: u32 }
}

/// [`Dropout`] as the CPU kernels take it.
pub(crate) struct HostDropout {
    keys: Host<u32>,
    site: u32,
    threshold: u32,
    scale: f32,
}

impl HostDropout {
    #[inline(always)]
    pub fn apply(&self, row: usize, values: &mut [f32]) {
        let key = hash(self.keys[row], self.site);
        let (threshold, scale) = (self.threshold, self.scale);
        for (feature, value) in values.iter_mut().enumerate() {
            *value *= if hash(key, feature as u32) < threshold { 0.0 } else { scale };
        }
    }
}
