//! Scoring a model on held-out pairs.

use adapbridge_lab::metrics::{self, TextScores, exposure::Exposure, outcome::Sample};
use adapbridge_shaders::{Targets, cross_entropy, token};
use futures::future;

use crate::{
    Model, ModelError,
    batch::{Batch, Unit, chunks_by_size},
    dataset::{Encoded, HeldOut},
    transformer::Pass,
};

/// The most rows in a batch that is measured for perplexity.
const MEASURED_ROWS: usize = 1536;
/// The most replies to one context that stay together when perplexity is measured.
const MEASURED_TOGETHER: usize = 16;

/// A model's scores on one split, and its reply to each context.
pub struct Evaluation {
    pub ppl: f64,
    pub text: TextScores,
    pub samples: Vec<Sample>,
    pub exposure: Exposure,
    /// How many replies reached `max_length` before the model ended them.
    pub replies_at_limit: usize,
}

impl Model {
    /// The perplexity of the replies under teacher forcing, with end tokens and with no smoothing.
    pub async fn perplexity(&self, dialogues: &[Encoded]) -> Result<f64, ModelError> {
        let [loss, tokens] = self.loss_and_tokens(dialogues).await?;
        Ok((loss / tokens).exp())
    }

    pub(crate) async fn loss_and_tokens(
        &self,
        dialogues: &[Encoded],
    ) -> Result<[f64; 2], ModelError> {
        let (model, device) = (&self.transformer, self.transformer.device());
        let mut units = Vec::new();
        for dialogue in dialogues {
            let replies: Vec<usize> = (0..dialogue.replies.len()).collect();
            units.extend(
                replies
                    .chunks(MEASURED_TOGETHER)
                    .map(|replies| Unit::new(dialogue, replies.to_vec())),
            );
        }
        let mut losses = Vec::new();
        for units in chunks_by_size(&units, MEASURED_ROWS, Unit::rows) {
            let batch = Batch::new(units, 0, 0, device);
            let memory = model.encode(&batch.contexts, Pass::default());
            let hidden = model.decode(
                batch.gold.clone(),
                &batch.replies,
                &batch.context_of,
                &memory,
                Pass::default(),
            );
            let weights = token::floats(vec![1.0; batch.rows()], [batch.rows()], device);
            losses.push(cross_entropy(
                &hidden,
                &model.embedding,
                &Targets { labels: batch.labels, weights, smoothing: 0.0 },
            ));
        }
        // All are read together, since a read can take a browser a tenth of a second.
        let losses = future::try_join_all(losses.into_iter().map(token::read_floats)).await?;
        let sum = |losses: &Vec<f32>| losses.iter().map(|&loss| f64::from(loss)).sum::<f64>();
        Ok([losses.iter().map(sum).sum(), losses.iter().map(Vec::len).sum::<usize>() as f64])
    }

    /// Measures perplexity over every pair, and the text metrics of one reply to each context.
    pub async fn evaluate(&self, split: &HeldOut) -> Result<Evaluation, ModelError> {
        let ppl = self.perplexity(&split.encoded).await?;
        let contexts: Vec<_> =
            split.encoded.iter().map(|dialogue| dialogue.context.clone()).collect();
        let replies = self.generate_tokens(&contexts, 1, 0).await?.concat();
        let limit = self.experiment.data.max_length;
        let replies_at_limit = replies.iter().filter(|words| words.len() >= limit).count();
        let replies: Vec<_> = replies.iter().map(|words| self.vocabulary.decode(words)).collect();
        let references: Vec<_> =
            split.text.iter().map(|dialogue| dialogue.replies.clone()).collect();
        let text = metrics::score(&replies, &references, self.experiment.decoding.tokenize);
        let samples = (split.text.iter().zip(references).zip(replies))
            .map(|((dialogue, references), reply)| Sample {
                context: dialogue.context.clone(),
                references,
                reply,
            })
            .collect();
        Ok(Evaluation {
            ppl,
            text,
            samples,
            exposure: self.exposure(split).await?,
            replies_at_limit,
        })
    }
}
