//! Dropout as a hash, so that backward recomputes the mask and every device draws the same one.

use adapbridge_lab::random::Key;
use burn::cubecl::server::Handle;

use crate::{
    cpu::{self, Host},
    gpu::Gpu,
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

    /// The keys' binding and the `Dropout` struct of `common.wgsl`.
    pub(crate) fn launch_arguments(dropout: Option<&Self>, gpu: &Gpu) -> (Handle, [u32; 4]) {
        match dropout {
            Some(it) => (gpu.ids(&it.keys), [it.site, it.threshold(), it.scale().to_bits(), 0]),
            None => (gpu.unused(), [0; 4]),
        }
    }
}

pub(crate) struct HostDropout {
    keys: Host<u32>,
    site: u32,
    threshold: u32,
    scale: f32,
}

impl HostDropout {
    #[inline(always)]
    pub fn apply(&self, row: usize, values: &mut [f32]) {
        let key = Key(self.keys[row]).with(self.site);
        let (threshold, scale) = (self.threshold, self.scale);
        for (feature, value) in values.iter_mut().enumerate() {
            *value *= if key.with(feature as u32).0 < threshold { 0.0 } else { scale };
        }
    }
}
