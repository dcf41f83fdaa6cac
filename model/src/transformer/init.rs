//! The initial weights, which the host computes so that every device starts from the same ones.

use adapbridge_lab::{
    experiment::Init,
    random::{Key, Purpose},
};
use adapbridge_shaders::Quantity;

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
                // This is a standard deviation of 1 / √width, which the embedding's scale turns into 1.
                ([_, width], _)
                    if ["embedding", "output"].contains(&&*weight.name)
                        || weight.name.ends_with(".positions") =>
                {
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
