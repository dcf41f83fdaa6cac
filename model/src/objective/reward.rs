use adapbridge_lab::{
    experiment::{ExperimentError, require},
    metrics::{best_bleu_in_groups, share_in_loops},
    random::Key,
};
use adapbridge_shaders::token::{NONE, UNKNOWN};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::{Earned, Loss, Objective, Reply, Step};
use crate::{ModelError, batch::Prompt, dataset::Encoded};

/// The number of other contexts whose references tell how generic a reply is.
const OTHER_CONTEXTS: u32 = 6;
/// A reply is scored against at most this many of a context's references.
const MOST_REFERENCES: usize = 16;
/// Advantages are never divided by less than this.
const LEAST_SPREAD: f64 = 0.01;

/// REINFORCE on the model's own replies (Ranzato et al. 2016, Shen et al. 2016), with the other
/// samples' mean as the baseline (Ahmadian et al. 2024). The terms `generic` and `soft` are ours.
#[derive(Serialize, Deserialize)]
pub struct Reward {
    /// The replies that are sampled for each context.
    samples: usize,
    /// The temperature at which they are sampled. Only at 1 is the gradient that of the expected
    /// reward, but lower ones keep the samples near the replies that decoding will give.
    reply_temperature: f64,
    /// The longest n-grams in the reward's BLEU.
    order: usize,
    /// The weight of a reply's score against other contexts' references, which is subtracted.
    generic: f64,
    /// The weight of a second score, which matches words by their cosines in the similarity mask.
    soft: f64,
    /// The weight of the share of a reply's 4-grams that it has had before, which is subtracted.
    repeats: f64,
    /// The weight of the usual loss on the gold replies.
    gold: f64,
}

impl Default for Reward {
    fn default() -> Self {
        Self {
            samples: 8,
            reply_temperature: 0.6,
            order: 2,
            generic: 1.0,
            soft: 1.0,
            repeats: 0.0,
            gold: 1.0,
        }
    }
}

impl Objective for Reward {
    const NAME: &'static str = "reward";
    const ABOUT: &'static str = "An objective: the model samples replies, and learns from those that fit this context better than others.";

    fn validate(&self) -> Result<(), ExperimentError> {
        require("samples", self.samples, 2..=64)?;
        require("reply_temperature", self.reply_temperature, 0.01..=100.0)?;
        require("order", self.order, 1..=4)?;
        require("generic", self.generic, 0.0..=100.0)?;
        require("soft", self.soft, 0.0..=100.0)?;
        require("repeats", self.repeats, 0.0..=100.0)?;
        require("gold", self.gold, 0.0..=100.0)
    }

    fn added_replies(&self, _: usize) -> usize {
        self.samples
    }

    async fn loss(&self, step: &Step<'_>) -> Result<Loss, ModelError> {
        let prompts = &step.batch.prompts;
        let queries = prompts.iter().flat_map(|Prompt { context, dialogue, key, .. }| {
            (0..self.samples as u32).map(|draw| step.query(*context, dialogue, key.with(draw)))
        });
        let mut own = step.sample(&queries.collect::<Vec<_>>(), self.reply_temperature).await?;
        let rewards = self.rewards(step, &own).await?;

        // The first update only measures the spread, which later ones divide by.
        let scale = step.usual_spread.map_or(0.0, |spread| 1.0 / spread.max(LEAST_SPREAD));
        let samples = self.samples as f64;
        for ((prompt, own), rewards) in
            prompts.iter().zip(own.chunks_mut(self.samples)).zip(rewards)
        {
            let total: f64 = rewards.iter().sum();
            for (reply, reward) in own.iter_mut().zip(rewards) {
                let advantage = reward - (total - reward) / (samples - 1.0);
                reply.earned = Some(Earned { reward, advantage });
                // Together the samples count for as much as the context's gold replies.
                reply.scale(advantage * scale * prompt.replies as f64 / samples);
            }
        }
        step.model.explain(|it| it.notes.extend(self.describe(step)));

        let mut replies = step.gold_replies().await?;
        replies.iter_mut().for_each(|reply| reply.scale(self.gold));
        replies.extend(own);
        Ok(step.loss_of(replies))
    }
}

impl Reward {
    /// For each of the batch's prompts, what its samples earn.
    async fn rewards(&self, step: &Step<'_>, own: &[Reply]) -> Result<Vec<Vec<f64>>, ModelError> {
        // The unknown token stands for many words, so it matches nothing.
        let known = |&word: &u32| if word == UNKNOWN { NONE } else { word };
        let texts: Vec<Vec<u32>> =
            own.iter().map(|it| it.inputs[1..].iter().map(known).collect()).collect();
        let groups: Vec<_> =
            step.batch.prompts.iter().map(|it| self.references(it, &step.dataset.train)).collect();
        let mut scores: Vec<Vec<Vec<f64>>> = (texts.par_chunks(self.samples).zip(&groups))
            .map(|(texts, groups)| best_bleu_in_groups(texts, groups, self.order))
            .collect();

        if self.soft > 0.0 && !own.is_empty() {
            let mut pairs = Vec::new();
            for (texts, groups) in texts.chunks(self.samples).zip(&groups) {
                for text in texts {
                    pairs.extend(groups.iter().map(|group| (&group[0][..], &text[..])));
                }
            }
            let coverage = step.model.coverage(&pairs).await?;
            scores
                .iter_mut()
                .flatten()
                .flatten()
                .zip(coverage)
                .for_each(|(score, it)| *score += self.soft * it);
        }
        let reward = |(scores, text): (&Vec<f64>, &Vec<u32>)| {
            let others = &scores[1..];
            let repeated =
                if self.repeats > 0.0 { self.repeats * share_in_loops(text) } else { 0.0 };
            scores[0]
                - self.generic * others.iter().sum::<f64>() / others.len().max(1) as f64
                - repeated
        };
        let prompts = scores.iter().zip(texts.chunks(self.samples));
        Ok(prompts.map(|(scores, texts)| scores.iter().zip(texts).map(reward).collect()).collect())
    }

    /// A prompt's own references, and then those of some other contexts of the training set.
    fn references<'a>(&self, prompt: &Prompt<'a>, train: &'a [Encoded]) -> Vec<&'a [Vec<u32>]> {
        let key = prompt.key.with_text("references");
        let pick = |key: Key, count: usize| key.0 as usize % count;
        let others = (0..OTHER_CONTEXTS).map(|draw| &train[pick(key.with(draw), train.len())]);
        let others =
            others.filter(|it| self.generic > 0.0 && it.context != prompt.dialogue.context);
        let some = |Encoded { replies, .. }: &'a Encoded| {
            let count = replies.len().min(MOST_REFERENCES);
            &replies[pick(key, replies.len() - count + 1)..][..count]
        };
        [prompt.dialogue].into_iter().chain(others).map(some).collect()
    }

    fn describe(&self, step: &Step) -> [String; 2] {
        let Self { samples, order, generic, .. } = self;
        let soft = if self.soft > 0.0 { " and soft match" } else { "" };
        let repeats = match self.repeats {
            0.0 => String::new(),
            weight => {
                format!(", and less {weight} times the share of its 4-grams that are repeats")
            }
        };
        let weight = match step.usual_spread {
            Some(spread) => format!(
                "A reply's weight grows with how far its reward is above the other samples' mean, \
                 in units of the usual spread, {spread:.3}. A negative weight makes it less likely."
            ),
            None => "This run has rewarded no reply yet. Its first such update only measures the \
                     spread of the rewards, so the samples have no weight."
                .into(),
        };
        let reward = format!(
            "The model samples {samples} replies. Each earns its best BLEU-{order}{soft} against \
             this context's references, less {generic} times the same against other contexts'{repeats}."
        );
        [reward, weight]
    }
}
