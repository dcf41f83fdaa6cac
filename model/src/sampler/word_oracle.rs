use adapbridge_lab::{
    event::Levels,
    experiment::{ExperimentError, require},
    schedule::Time,
};
use serde::{Deserialize, Serialize};

use super::{Mix, Probe, Sampler, coins::Coins};
use crate::{ModelError, batch::Batch};

/// The paper's RS-Word (Zhang et al. 2019).
#[derive(Serialize, Deserialize)]
pub struct WordOracle {
    #[serde(flatten)]
    coins: Coins,
    /// The scale of the Gumbel noise; 1 is exact sampling.
    noise: f64,
}

impl Default for WordOracle {
    fn default() -> Self {
        Self { coins: Coins::default(), noise: 0.5 }
    }
}

impl Sampler for WordOracle {
    const NAME: &'static str = "word-oracle";
    const ABOUT: &'static str = "A coin swaps each gold word for a noisy pick of the model's.";

    fn validate(&self) -> Result<(), ExperimentError> {
        require("noise", self.noise, 0.0..=100.0)?;
        self.coins.validate()
    }

    fn levels(&self, time: Time) -> Levels {
        self.coins.levels(time)
    }

    async fn mix(
        &self,
        batch: &Batch<'_>,
        time: Time,
        model: &Probe<'_>,
    ) -> Result<Mix, ModelError> {
        Ok(self.coins.mix_predictions(batch, time, model, self.noise))
    }
}
