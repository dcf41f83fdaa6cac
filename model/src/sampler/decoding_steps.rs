use adapbridge_lab::{
    event::Levels,
    experiment::{ExperimentError, require},
    random::Purpose,
    schedule::Time,
};
use serde::{Deserialize, Serialize};

use super::{Mix, Probe, Sampler, coins::Coins};
use crate::{ModelError, batch::Batch};

/// Charts show the probability of mixing at this word of a reply.
const SHOWN_POSITION: u32 = 10;

/// Scheduled sampling by decoding steps (Liu et al. 2021b), in its composite form. Word t stays gold
/// with probability `radix`^(t × (1 − f)), where f is scheduled sampling's own probability.
#[derive(Serialize, Deserialize)]
pub struct DecodingSteps {
    #[serde(flatten)]
    coins: Coins,
    radix: f64,
}

impl Default for DecodingSteps {
    fn default() -> Self {
        Self { coins: Coins::default(), radix: 0.9 }
    }
}

impl DecodingSteps {
    fn mix_probability(&self, position: u32, time: Time) -> f64 {
        1.0 - self.radix.powf(f64::from(position) * (1.0 - self.coins.gold_probability(time)))
    }
}

impl Sampler for DecodingSteps {
    const NAME: &'static str = "decoding-steps";
    const ABOUT: &'static str =
        "Scheduled sampling that swaps more words late in a reply, where errors pile up.";

    fn validate(&self) -> Result<(), ExperimentError> {
        require("radix", self.radix, 0.0..=1.0)?;
        self.coins.validate()
    }

    fn levels(&self, time: Time) -> Levels {
        Levels { alpha: self.mix_probability(SHOWN_POSITION, time), beta: None }
    }

    async fn mix(
        &self,
        batch: &Batch<'_>,
        time: Time,
        model: &Probe<'_>,
    ) -> Result<Mix, ModelError> {
        let chance = |position| self.mix_probability(position, time);
        let rows = batch.row_keys(Purpose::Coin).into_iter().zip(&batch.replies.positions);
        let replaced: Vec<bool> = rows.map(|(key, &position)| key.coin(chance(position))).collect();
        model.explain(|it| {
            it.notes.push(format!(
                "Each word has its own coin. It comes up with probability {:.3} at the first word, \
                 {:.3} at word {SHOWN_POSITION}, and more often still after that.",
                chance(1),
                chance(SHOWN_POSITION)
            ));
        });
        Ok(Mix::replacing(batch, model.predict(&replaced, 0.0), &replaced))
    }
}
