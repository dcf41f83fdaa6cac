use adapbridge_lab::{
    experiment::{ExperimentError, require},
    random::Purpose,
    schedule::Time,
};
use adapbridge_shaders::token::{self, NONE};
use serde::{Deserialize, Serialize};

use super::{Mix, Origin, Probe, Sampler};
use crate::{ModelError, batch::Batch};

/// Confidence-aware scheduled sampling (Liu et al. 2021a). The model's confidence in a gold word is
/// the probability that it gives that word after the gold words before it.
#[derive(Serialize, Deserialize)]
pub struct Confidence {
    /// Above this confidence the model's own word is fed.
    sure: f64,
    /// Above this confidence a random word of the same reply is fed instead.
    surest: f64,
    /// The scale of the Gumbel noise on the model's word. Its argmax would be gold wherever it is sure.
    noise: f64,
}

impl Default for Confidence {
    fn default() -> Self {
        Self { sure: 0.9, surest: 0.95, noise: 1.0 }
    }
}

impl Sampler for Confidence {
    const NAME: &'static str = "confidence";
    const ABOUT: &'static str = "It feeds gold where the model is unsure, its own word where it is sure, and noise where it is surest.";

    fn validate(&self) -> Result<(), ExperimentError> {
        require("sure", self.sure, 0.0..=1.0)?;
        require("surest", self.surest, self.sure..=1.0)?;
        require("noise", self.noise, 0.0..=100.0)
    }

    async fn mix(&self, batch: &Batch<'_>, _: Time, model: &Probe<'_>) -> Result<Mix, ModelError> {
        let (of_label, keys) = (model.label_probabilities().await?, batch.row_keys(Purpose::Noise));
        let (mut own, mut drawn) = (vec![false; batch.rows()], vec![NONE; batch.rows()]);
        for (rows, example) in batch.replies.sentences.iter().zip(&batch.examples) {
            for row in rows.start + 1..rows.end {
                // A row's input is the label of the row before it.
                let confidence = f64::from(of_label[row - 1]);
                if confidence > self.surest {
                    drawn[row] = example.words()[keys[row].0 as usize % example.words().len()];
                } else {
                    own[row] = confidence > self.sure;
                }
            }
        }
        let replaced: Vec<bool> =
            own.iter().zip(&drawn).map(|(&own, &it)| own || it != NONE).collect();
        let drawn = token::ids(&drawn, &batch.gold.device());
        let predicted = drawn.clone() + model.predict(&own, self.noise as f32);
        model.explain(|it| {
            it.candidates(drawn, Origin::SameReply);
            it.notes.push(format!(
                "No coin is flipped. A word is replaced if pass 1 gives it a probability over {}: \
                 by the model's own word, or over {} by a random word of the same reply.",
                self.sure, self.surest
            ));
        });
        Ok(Mix::replacing(batch, predicted, &replaced))
    }
}
