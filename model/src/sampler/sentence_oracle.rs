use adapbridge_lab::{
    event::Levels,
    experiment::{ExperimentError, require},
    metrics::sentence_bleu,
    random::Purpose,
    schedule::Time,
};
use adapbridge_shaders::token::{self, NONE};
use serde::{Deserialize, Serialize};

use super::{Mix, Origin, Probe, Sampler, coins::Coins};
use crate::{
    ModelError,
    batch::Batch,
    search::{Query, Search},
};

/// The paper's RS-Sentence (Zhang et al. 2019).
#[derive(Serialize, Deserialize)]
pub struct SentenceOracle {
    #[serde(flatten)]
    coins: Coins,
    /// The scale of the Gumbel noise.
    noise: f64,
    /// The width of the beam.
    candidates: usize,
}

impl Default for SentenceOracle {
    fn default() -> Self {
        Self { coins: Coins::default(), noise: 0.5, candidates: 4 }
    }
}

impl Sampler for SentenceOracle {
    const NAME: &'static str = "sentence-oracle";
    const ABOUT: &'static str =
        "A coin swaps each gold word for that of the model's own reply with the best BLEU.";

    fn validate(&self) -> Result<(), ExperimentError> {
        require("noise", self.noise, 0.0..=100.0)?;
        require("candidates", self.candidates, 1..=64)?;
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
        let replaced = self.coins.flip(batch, time, model);
        let rows = |reply: usize| batch.replies.sentences[reply].clone();
        let replies: Vec<usize> = (0..batch.examples.len())
            .filter(|&reply| replaced[rows(reply)].contains(&true))
            .collect();

        // Each candidate is forced to its reference's length, so that their words line up.
        let query = |&reply: &usize| {
            let (context, length) = (batch.context_of[reply], batch.examples[reply].words().len());
            Query {
                context,
                key: batch.key(Purpose::Noise, reply),
                shortest: length,
                longest: length,
            }
        };
        let search =
            Search { beam: self.candidates, length_penalty: 0.0, noise: self.noise as f32 };
        let found = model.search(search, &replies.iter().map(query).collect::<Vec<_>>()).await?;

        let mut predicted = vec![NONE; batch.rows()];
        for (reply, candidates) in replies.into_iter().zip(found) {
            let reference = batch.examples[reply].words();
            let scored =
                candidates.iter().map(|it| (sentence_bleu(&it.words, reference, 4), &it.words));
            // The order is reversed so that, of equal scores, the likelier candidate wins.
            if let Some((_, oracle)) = scored.rev().max_by(|a, b| a.0.total_cmp(&b.0)) {
                predicted[rows(reply)][1..].copy_from_slice(oracle);
            }
        }
        let predicted = token::ids(&predicted, &batch.gold.device());
        model.explain(|it| {
            it.candidates(predicted.clone(), Origin::Beam);
            it.notes.push(format!(
                "A beam of {}, with noise of scale {}, finds replies as long as the gold one. The \
                 one with the best BLEU against gold gives the candidates.",
                self.candidates, self.noise
            ));
        });
        Ok(Mix::replacing(batch, predicted, &replaced))
    }
}
