use adapbridge_lab::{
    event::Levels,
    experiment::{ExperimentError, require},
    schedule::Time,
};
use serde::{Deserialize, Serialize};

use super::{Mix, Probe, Sampler, coins::Coins};
use crate::{ModelError, batch::Batch};

/// Parallel scheduled sampling (Duckworth et al. 2019). Each pass predicts from the inputs that the
/// pass before it mixed, so that errors follow errors.
///
/// All passes share their coins and their noise. After n passes the first n words are therefore
/// what sampling one word at a time would have given.
#[derive(Serialize, Deserialize)]
pub struct Parallel {
    #[serde(flatten)]
    coins: Coins,
    passes: usize,
    /// The scale of the Gumbel noise; 1 is exact sampling.
    noise: f64,
}

impl Default for Parallel {
    fn default() -> Self {
        Self { coins: Coins::default(), passes: 3, noise: 1.0 }
    }
}

impl Sampler for Parallel {
    const NAME: &'static str = "parallel";
    const ABOUT: &'static str =
        "Scheduled sampling in several passes, so that the model's errors follow one another.";

    fn validate(&self) -> Result<(), ExperimentError> {
        require("passes", self.passes, 1..=1024)?;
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
        let (replaced, noise) = (self.coins.flip(batch, time, model), self.noise as f32);
        let mut mix = Mix::replacing(batch, model.predict(&replaced, noise), &replaced);
        for _ in 1..self.passes.min(batch.replies.longest()) {
            mix =
                Mix::replacing(batch, model.predict_after(mix.inputs, &replaced, noise), &replaced);
        }
        model.explain(|it| {
            it.notes.push(format!(
                "The candidates come from the last of {} passes. Each pass reads the inputs that \
                 the one before it mixed.",
                self.passes
            ));
        });
        Ok(mix)
    }
}
