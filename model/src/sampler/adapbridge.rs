use adapbridge_lab::{
    event::Levels,
    experiment::{ExperimentError, require},
    random::Purpose,
    schedule::{Time, accept_threshold, mix_probability},
};
use adapbridge_shaders::{Masked, Scope};
use serde::{Deserialize, Serialize};

use super::{Coin, Feeds, Mix, Probe, Sampler, Trace};
use crate::{ModelError, batch::Batch};

/// Xu et al. 2021, "Adaptive Bridge between Training and Inference for Dialogue Generation".
#[derive(Serialize, Deserialize)]
pub struct AdapBridge {
    /// The probability that a sentence is mixed.
    alpha: Curve,
    /// The cosine that a prediction must exceed.
    beta: Curve,
    /// How gently α rises.
    k: f64,
    /// When α starts to rise, in the clock's epochs.
    w: f64,
    /// Where β starts.
    gamma: f64,
    /// The gold words that a prediction is compared with.
    scope: Scope,
    /// The scale of the Gumbel noise on predictions: 0 is the paper's argmax, and 1 samples.
    noise: f64,
}

impl Default for AdapBridge {
    fn default() -> Self {
        let schedule = Curve::Named(Named::Schedule);
        Self {
            alpha: schedule,
            beta: schedule,
            k: 5.0,
            w: 32.0,
            gamma: 0.9,
            scope: Scope::Reference,
            noise: 0.0,
        }
    }
}

impl AdapBridge {
    /// α and β, from equations 5 and 6 unless they are constant.
    fn schedule(&self, time: Time) -> (f64, f64) {
        let alpha = self.alpha.or(mix_probability(time.epoch, self.k, self.w));
        (alpha, self.beta.or(accept_threshold(alpha, self.gamma)))
    }
}

impl Sampler for AdapBridge {
    const NAME: &'static str = "adapbridge";
    const ABOUT: &'static str =
        "The model's likeliest word replaces gold only if it is close to a word of the reference.";

    fn validate(&self) -> Result<(), ExperimentError> {
        require("alpha", self.alpha.or(0.0), 0.0..=1.0)?;
        require("beta", self.beta.or(0.0), -1.0..=1.0)?;
        require("k", self.k, 0.001..=1e6)?;
        require("w", self.w, -1e6..=1e6)?;
        require("gamma", self.gamma, -1.0..=1.0)?;
        require("noise", self.noise, 0.0..=100.0)
    }

    fn levels(&self, time: Time) -> Levels {
        let (alpha, beta) = self.schedule(time);
        Levels { alpha, beta: Some(beta) }
    }

    async fn mix(
        &self,
        batch: &Batch<'_>,
        time: Time,
        model: &Probe<'_>,
    ) -> Result<Mix, ModelError> {
        let (alpha, beta) = self.schedule(time);
        let coin_key = |reply| batch.key(Purpose::Coin, reply);
        model.explain(|it| {
            it.coin = Coin::Sentence(coin_key(it.reply).uniform());
            it.similarity_test(self.scope, beta as f32, Feeds::Close);
        });

        // Each reply has one coin. The first pass runs only for the replies whose coin came up.
        let mut mixed = vec![false; batch.rows()];
        for (reply, rows) in batch.replies.sentences.iter().enumerate() {
            mixed[rows.clone()].fill(coin_key(reply).coin(alpha));
        }
        if !mixed.contains(&true) {
            return Ok(Mix::gold(batch));
        }
        let predicted = model.predict(&mixed, self.noise as f32);
        let Masked { inputs, accepted, similarity } =
            model.similarity_mask(&predicted, self.scope, beta as f32);
        Ok(Mix {
            inputs,
            trace: Some(Trace { predicted, accepted, similarity: Some(similarity) }),
            ..Mix::gold(batch)
        })
    }
}

/// A setting that follows the paper's schedule unless it is given as a number.
#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(untagged, expecting = "expected a number, or \"schedule\"")]
enum Curve {
    Constant(f64),
    Named(Named),
}

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Named {
    Schedule,
}

impl Curve {
    fn or(self, scheduled: f64) -> f64 {
        match self {
            Self::Constant(value) => value,
            Self::Named(Named::Schedule) => scheduled,
        }
    }
}
