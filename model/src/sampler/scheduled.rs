use adapbridge_lab::{event::Levels, experiment::ExperimentError, schedule::Time};
use serde::{Deserialize, Serialize};

use super::{Mix, Probe, Sampler, coins::Coins};
use crate::{ModelError, batch::Batch};

/// Scheduled sampling (Bengio et al. 2015), in two passes.
#[derive(Default, Serialize, Deserialize)]
pub struct Scheduled {
    #[serde(flatten)]
    coins: Coins,
}

impl Sampler for Scheduled {
    const NAME: &'static str = "scheduled";
    const ABOUT: &'static str =
        "Scheduled sampling: a coin swaps each gold word for the model's likeliest.";

    fn validate(&self) -> Result<(), ExperimentError> {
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
        Ok(self.coins.mix_predictions(batch, time, model, 0.0))
    }
}
