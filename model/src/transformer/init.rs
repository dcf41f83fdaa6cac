//! First weights and positional encodings, computed on the host so that every device has the same.

use adapbridge_lab::{
    experiment::Init,
    random::{Key, Purpose},
};
use adapbridge_shaders::{Quantity, token};
use burn::tensor::{Device, Tensor};

use super::Transformer;

/// The paper draws every weight from ± this.
const PAPER_RANGE: f32 = 0.1;

impl Transformer {
    /// Gains start at 1 and biases at 0. A matrix's values depend on the seed and its name alone.
    pub fn initialise(&self, seed: u32) {
        self.parameters.load(Quantity::Value, |weight, values| {
            let range = match (&weight.shape[..], self.shape.init) {
                ([_], _) => return values.fill(f32::from(weight.name.ends_with(".gain"))),
                (_, Init::Uniform) => PAPER_RANGE,
                // A standard deviation of 1 / √width, which the embedding's scale turns into 1.
                ([_, width], _) if weight.name == self.embedding.name => {
                    (3.0 / *width as f32).sqrt()
                }
                (shape, _) => 1.0 / (shape[0] as f32).sqrt(),
            };
            let key = Key::new(seed, Purpose::Init).with_text(&weight.name);
            for (index, value) in values.iter_mut().enumerate() {
                *value = range * (2.0 * key.with(index as u32).uniform() - 1.0);
            }
        });
    }
}

/// Feature 2i is sin(position / 10000^(2i / width)), and feature 2i + 1 its cosine.
pub fn sinusoids(positions: usize, width: usize, device: &Device) -> Tensor<2> {
    let values = (0..positions * width / 2).flat_map(|index| {
        let (position, pair) = (index / (width / 2), index % (width / 2));
        let angle = position as f64 / 10_000f64.powf(2.0 * pair as f64 / width as f64);
        [angle.sin() as f32, angle.cos() as f32]
    });
    token::floats(values.collect(), [positions, width], device)
}
