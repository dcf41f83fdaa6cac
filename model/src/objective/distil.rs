use adapbridge_lab::{
    experiment::{ExperimentError, require},
    random::Purpose,
};
use serde::{Deserialize, Serialize};

use super::{Expected, Loss, Objective, Reply, Step, rarity::token_weights};
use crate::{ModelError, sampler::random_word};

/// On-policy distillation (Agarwal et al. 2024): the model learns the truth's whole next-token
/// distribution, also after words that it wrote itself. The random words are ours.
#[derive(Serialize, Deserialize)]
pub struct Distil {
    /// The share of the gold replies that the model's own samples replace. 0 is plain distillation.
    own_replies: f64,
    /// The share that the truth's samples replace, as a control for the model's own.
    truth_replies: f64,
    /// The temperature at which both are sampled.
    reply_temperature: f64,
    /// The probability that an input word becomes a uniformly random one.
    random_words: f64,
    /// The fraction of the run from which `random_words` falls, to reach 0 at the end.
    random_fade: f64,
    divergence: Divergence,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Divergence {
    /// KL(truth ‖ model), which has the model cover all that the truth may say.
    Forward,
    /// KL(model ‖ truth), which has it avoid all that the truth would not say.
    Reverse,
}

impl Default for Distil {
    fn default() -> Self {
        Self {
            own_replies: 0.25,
            truth_replies: 0.0,
            reply_temperature: 1.0,
            random_words: 0.2,
            random_fade: 0.5,
            divergence: Divergence::Forward,
        }
    }
}

impl Objective for Distil {
    const NAME: &'static str = "distil";
    const ABOUT: &'static str = "An objective: the model learns a truth's whole prediction, also after wrong words. It needs a grammar or a trained truth.";
    const NEEDS_TRUTH: bool = true;

    fn validate(&self) -> Result<(), ExperimentError> {
        require("own_replies", self.own_replies, 0.0..=1.0)?;
        require("truth_replies", self.truth_replies, 0.0..=1.0)?;
        require("own_replies + truth_replies", self.own_replies + self.truth_replies, 0.0..=1.0)?;
        require("reply_temperature", self.reply_temperature, 0.0..=100.0)?;
        require("random_words", self.random_words, 0.0..=1.0)?;
        require("random_fade", self.random_fade, 0.0..=1.0)
    }

    fn added_replies(&self, gold: usize) -> usize {
        if self.own_replies + self.truth_replies > 0.0 { gold } else { 0 }
    }

    async fn loss(&self, step: &Step<'_>) -> Result<Loss, ModelError> {
        let (batch, truth) = (step.batch, step.truth.ok_or(ModelError::NoTruth)?);
        let (mut replies, mut own, mut truths) = (Vec::new(), Vec::new(), Vec::new());
        for (index, gold) in step.gold_replies().await?.into_iter().enumerate() {
            let key = batch.key(Purpose::Objective, index);
            let query = step.query(gold.context, batch.examples[index].dialogue, key.with(0));
            match f64::from(key.uniform()) {
                draw if draw < self.own_replies => own.push(query),
                draw if draw < self.own_replies + self.truth_replies => truths.push(query),
                _ => replies.push(gold),
            }
        }
        replies.extend(step.sample(&own, self.reply_temperature).await?);
        replies.extend(truth.sample(batch, &truths, self.reply_temperature).await?);

        let share = step.time.faded(self.random_words, self.random_fade);
        for Reply { inputs, weights, logged, key, .. } in &mut replies {
            for (input, position) in inputs[1..].iter_mut().zip(0..) {
                let key = key.with_text("random").with(position);
                *input = random_word(key.with(0), step.model)
                    .filter(|_| key.coin(share))
                    .unwrap_or(*input);
            }
            // The truth's distribution is the target, so no label has a say in a row's weight.
            weights.fill(1.0);
            *logged = 1.0;
        }
        step.model.explain(|it| it.notes.push(self.describe(share)));

        let mut loss = step.loss_of(replies);
        let weights = token_weights(step.model.frequencies, step.experiment.training.rarity);
        loss.targets.expected = Expected::Distributions {
            logits: truth.logits(batch, &loss)?,
            bias: weights.into_iter().map(f32::ln).collect(),
            reverse: self.divergence == Divergence::Reverse,
        };
        Ok(loss)
    }
}

impl Distil {
    fn describe(&self, random_words: f64) -> String {
        let divergence = match self.divergence {
            Divergence::Forward => "KL(truth ‖ model)",
            Divergence::Reverse => "KL(model ‖ truth)",
        };
        format!(
            "After each word of a reply the loss is {divergence}, over the whole vocabulary. The \
             model's own sample replaces a gold reply with probability {}, and the truth's with \
             probability {}. Each word then becomes a random one with probability {random_words:.3}.",
            self.own_replies, self.truth_replies
        )
    }
}
