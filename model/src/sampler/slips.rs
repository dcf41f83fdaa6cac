use adapbridge_lab::{
    event::Levels,
    experiment::{ExperimentError, require},
    random::Purpose,
    schedule::Time,
};
use adapbridge_shaders::{
    Masked, Scope,
    token::{self, NONE},
};
use serde::{Deserialize, Serialize};

use super::{Feeds, Mix, Probe, Sampler, Trace, noise::random_words};
use crate::{ModelError, batch::Batch};

/// This project's own sampler. It turns AdapBridge's test around: a candidate is fed only if it is
/// far from the gold word, so that it is an error to recover from.
#[derive(Serialize, Deserialize)]
pub struct Slips {
    /// The probability that an input word gets a candidate.
    share: f64,
    /// The fraction of the run from which `share` falls, to reach 0 at the end.
    fade: f64,
    /// The share of candidates that the model samples. The others are uniformly random.
    own: f64,
    /// The temperature at which the model samples its candidates.
    temperature: f64,
    /// A candidate whose cosine with the gold word exceeds this is no error.
    beta: f64,
}

impl Default for Slips {
    fn default() -> Self {
        Self { share: 0.3, fade: 0.5, own: 0.5, temperature: 3.0, beta: 0.9 }
    }
}

impl Slips {
    fn share(&self, time: Time) -> f64 {
        time.faded(self.share, self.fade)
    }
}

impl Sampler for Slips {
    const NAME: &'static str = "slips";
    const ABOUT: &'static str =
        "This project's own: it feeds words that are far from gold, to teach recovery.";

    fn validate(&self) -> Result<(), ExperimentError> {
        require("share", self.share, 0.0..=1.0)?;
        require("fade", self.fade, 0.0..=1.0)?;
        require("own", self.own, 0.0..=1.0)?;
        require("temperature", self.temperature, 0.0..=100.0)?;
        require("beta", self.beta, -1.0..=1.0)
    }

    fn levels(&self, time: Time) -> Levels {
        Levels { alpha: self.share(time), beta: None }
    }

    async fn mix(
        &self,
        batch: &Batch<'_>,
        time: Time,
        model: &Probe<'_>,
    ) -> Result<Mix, ModelError> {
        let device = batch.gold.device();
        let mut drawn = random_words(batch, model, self.share(time));
        let asked: Vec<u32> = drawn.iter().map(|&word| (word != NONE).into()).collect();
        let mut own = vec![false; batch.rows()];
        for (row, key) in batch.row_keys(Purpose::Coin).into_iter().enumerate() {
            if drawn[row] != NONE && key.with(1).coin(self.own) {
                (drawn[row], own[row]) = (NONE, true);
            }
        }
        let predicted = token::ids(&drawn, &device) + model.predict(&own, self.temperature as f32);

        model.explain(|it| it.similarity_test(Scope::Aligned, self.beta as f32, Feeds::Far));
        let Masked { accepted: close, similarity, .. } =
            model.similarity_mask(&predicted, Scope::Aligned, self.beta as f32);
        let accepted = token::ids(&asked, &device) - close;
        let trace = Trace { predicted, accepted, similarity: Some(similarity) };
        Ok(Mix::traced(batch, trace))
    }
}
