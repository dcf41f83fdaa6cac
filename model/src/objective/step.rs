//! What an objective is given for one batch.

use adapbridge_lab::{
    experiment::Experiment,
    random::{Key, Purpose},
    schedule::Time,
};
use adapbridge_shaders::token::{self, END, START};

use super::{Loss, Reply, TrainingTruth};
use crate::{
    ModelError,
    batch::Batch,
    dataset::{Dataset, Encoded},
    sampler::{Mix, Probe},
    search::{Hypothesis, Query, Search},
};

/// One batch of a training step, once the sampler has mixed it.
pub struct Step<'a> {
    pub batch: &'a Batch<'a>,
    /// The sampler's result. Its weights include those of `rarity`.
    pub mix: &'a Mix,
    pub time: Time,
    pub model: &'a Probe<'a>,
    pub experiment: &'a Experiment,
    pub dataset: &'a Dataset,
    pub truth: Option<&'a TrainingTruth>,
    /// The root mean square of the [advantages](super::Earned) in earlier updates, once there are any.
    pub usual_spread: Option<f64>,
}

/// The most words in a reply that is written in training: half as many again as the context's
/// longest gold reply has, and a few more. That keeps a model that does not stop from filling a pass.
pub fn longest_reply(dialogue: &Encoded, experiment: &Experiment) -> usize {
    let gold = dialogue.replies.iter().map(Vec::len).max().unwrap_or(0);
    // A passage has no end, so its own continuations are as long as it is.
    if dialogue.goes_on { gold } else { gold + gold / 2 + 4 }.min(experiment.data.max_length)
}

impl Step<'_> {
    /// The batch's replies as the sampler mixed them, with the usual loss.
    pub async fn gold_replies(&self) -> Result<Vec<Reply>, ModelError> {
        let (Self { batch, mix, .. }, count) = (self, self.batch.rows());
        let ids = token::read_joined(vec![mix.inputs.clone(), mix.labels.clone()]).await?;
        let weights = token::read_floats(mix.weights.clone()).await?;
        let (inputs, labels) = ids.split_at(count);
        let replies = batch.replies.sentences.iter().enumerate().map(|(reply, rows)| Reply {
            context: batch.context_of[reply],
            key: batch.key(Purpose::Dropout, reply),
            inputs: inputs[rows.clone()].into(),
            labels: labels[rows.clone()].into(),
            weights: weights[rows.clone()].into(),
            smoothing: self.experiment.training.label_smoothing as f32,
            logged: 1.0,
            source: "the corpus",
            earned: None,
        });
        Ok(replies.collect())
    }

    /// Asks for a reply to the batch's context number `context`, which is that of `dialogue`.
    pub fn query(&self, context: usize, dialogue: &Encoded, key: Key) -> Query {
        Query { context, key, shortest: 1, longest: longest_reply(dialogue, self.experiment) }
    }

    /// Has the model sample a reply to each query. Its labels are its own words, each of weight 1.
    pub async fn sample(
        &self,
        queries: &[Query],
        temperature: f64,
    ) -> Result<Vec<Reply>, ModelError> {
        let found = self.model.search(sampling(temperature), queries).await?;
        Ok(written(queries, found, "the model"))
    }

    /// The weighted cross-entropy of `replies`.
    pub fn loss_of(&self, replies: Vec<Reply>) -> Loss {
        Loss::of(replies, &self.batch.gold.device())
    }
}

pub(super) fn sampling(temperature: f64) -> Search {
    Search { beam: 1, length_penalty: 0.0, noise: temperature as f32 }
}

/// The first hypothesis for each query, as a reply that the log leaves out.
pub(super) fn written(
    queries: &[Query],
    found: Vec<Vec<Hypothesis>>,
    source: &'static str,
) -> Vec<Reply> {
    let reply = |(query, found): (&Query, Vec<Hypothesis>)| {
        let words = found.into_iter().next().map_or(Vec::new(), |it| it.words);
        let mut weights = vec![1.0; words.len() + 1];
        // A reply that was cut off never chose its end token.
        weights[words.len()] = (words.len() < query.longest).into();
        Reply {
            context: query.context,
            key: query.key.with_text("dropout"),
            inputs: [&[START], &words[..]].concat(),
            labels: [&words[..], &[END]].concat(),
            weights,
            smoothing: 0.0,
            logged: 0.0,
            source,
            earned: None,
        }
    };
    queries.iter().zip(found).map(reply).collect()
}
