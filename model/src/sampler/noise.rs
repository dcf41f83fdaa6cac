use adapbridge_lab::{
    event::Levels,
    experiment::{ExperimentError, require},
    random::{Key, Purpose},
    schedule::Time,
};
use adapbridge_shaders::token::{self, FIRST_WORD, NONE};
use serde::{Deserialize, Serialize};

use super::{Coin, Mix, Origin, Probe, Sampler};
use crate::{ModelError, batch::Batch};

/// A control, which asks the model nothing. Whatever it gains comes from wrong inputs as such, and
/// not from their being the model's own.
#[derive(Serialize, Deserialize)]
pub struct Noise {
    /// The probability that an input word is replaced.
    share: f64,
}

impl Default for Noise {
    fn default() -> Self {
        Self { share: 0.1 }
    }
}

impl Sampler for Noise {
    const NAME: &'static str = "noise";
    const ABOUT: &'static str =
        "A control: a coin swaps each gold word for a uniformly random one.";

    fn validate(&self) -> Result<(), ExperimentError> {
        require("share", self.share, 0.0..=1.0)
    }

    fn levels(&self, _: Time) -> Levels {
        Levels { alpha: self.share, beta: None }
    }

    async fn mix(&self, batch: &Batch<'_>, _: Time, model: &Probe<'_>) -> Result<Mix, ModelError> {
        let drawn = random_words(batch, model, self.share);
        let replaced: Vec<bool> = drawn.iter().map(|&word| word != NONE).collect();
        Ok(Mix::replacing(batch, token::ids(&drawn, &batch.gold.device()), &replaced))
    }
}

/// Draws a uniformly random word for about `share` of the input words. Other rows hold [`NONE`].
pub(super) fn random_words(batch: &Batch, model: &Probe, share: f64) -> Vec<u32> {
    let keys = batch.row_keys(Purpose::Coin).into_iter().zip(batch.row_keys(Purpose::Noise));
    let draw = |((coin, word), &position): ((Key, Key), &u32)| {
        random_word(word, model).filter(|_| position > 0 && coin.coin(share)).unwrap_or(NONE)
    };
    let drawn: Vec<u32> = keys.zip(&batch.replies.positions).map(draw).collect();
    model.explain(|it| {
        it.coin = Coin::EachWord;
        it.candidates(token::ids(&drawn, &batch.gold.device()), Origin::Random);
    });
    drawn
}

/// A uniformly random word, unless the vocabulary has only special tokens.
pub fn random_word(key: Key, model: &Probe) -> Option<u32> {
    Some(FIRST_WORD + key.0.checked_rem((model.vocabulary() as u32).saturating_sub(FIRST_WORD))?)
}
