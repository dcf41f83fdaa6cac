//! A Transformer with its vocabulary: text in, text and scores out.

use std::sync::Arc;

use adapbridge_lab::{
    corpus::Dialogue,
    experiment::Experiment,
    metrics::{self, TextScores, exposure::Exposure, outcome::Sample},
    random::{Key, Purpose},
};
use adapbridge_shaders::{Targets, cross_entropy, token};

use crate::{
    ModelError,
    batch::{Batch, Packed, Unit, chunks_by_size},
    dataset::{Encoded, HeldOut},
    decoder,
    search::Query,
    transformer::{Pass, Transformer},
    vocabulary::Vocabulary,
};

/// The most rows in a batch that is measured for perplexity.
const MEASURED_ROWS: usize = 1536;
/// The most replies to one context that stay together when perplexity is measured.
const MEASURED_TOGETHER: usize = 16;
/// The most context rows that are encoded at once for decoding.
const ENCODED_ROWS: usize = 8192;

/// Weights, with the tokeniser and the decoding settings that go with them.
pub struct Model {
    pub experiment: Experiment,
    pub vocabulary: Arc<Vocabulary>,
    pub transformer: Transformer,
}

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
    /// Tokenises contexts for [`Self::generate`] exactly as a run does its test contexts, and counts
    /// those that had to be cut.
    pub fn read(&self, contexts: &[&str]) -> Result<(Vec<Vec<u32>>, usize), ModelError> {
        let dialogue = |&context: &&str| Dialogue { context: context.into(), replies: Vec::new() };
        let dialogues = contexts.iter().map(dialogue).collect();
        let split = HeldOut::new(dialogues, &self.vocabulary, &self.experiment.data)?;
        Ok((split.encoded.into_iter().map(|dialogue| dialogue.context).collect(), split.cut))
    }

    /// Gives `count` replies to each context, from the experiment's [decoder]. An empty context
    /// gets empty ones. Sampling draws by the seed and by a context's index, counted from `first`.
    pub async fn generate(
        &self,
        contexts: &[Vec<u32>],
        count: usize,
        first: usize,
    ) -> Result<Vec<Vec<String>>, ModelError> {
        let text = |words: &Vec<u32>| self.vocabulary.decode(words);
        let replies = self.generate_tokens(contexts, count, first).await?;
        Ok(replies.iter().map(|replies| replies.iter().map(text).collect()).collect())
    }

    async fn generate_tokens(
        &self,
        contexts: &[Vec<u32>],
        count: usize,
        first: usize,
    ) -> Result<Vec<Vec<Vec<u32>>>, ModelError> {
        let Experiment { decoding, seed, .. } = self.experiment;
        let decoder = decoder::from_settings(&decoding);
        let longest = self.experiment.data.max_length;
        let asked: Vec<usize> =
            (0..contexts.len()).filter(|&index| !contexts[index].is_empty()).collect();

        let mut replies = vec![Vec::new(); contexts.len()];
        for asked in chunks_by_size(&asked, ENCODED_ROWS, |&index| contexts[index].len() + 1) {
            let packed = Packed::contexts(asked.iter().map(|&index| &contexts[index][..]));
            let memory = self.transformer.encode(&packed, Pass::default());
            let query = |(context, &index): (usize, &usize)| {
                let key = Key::new(seed, Purpose::Noise).with((first + index) as u32);
                Query { context, key, shortest: 1, longest }
            };
            let queries: Vec<Query> = asked.iter().enumerate().map(query).collect();
            let found = decoder.decode(&self.transformer, &memory, &queries, count).await?;
            for (&index, found) in asked.iter().zip(found) {
                replies[index] = found.into_iter().map(|hypothesis| hypothesis.words).collect();
            }
        }
        replies.iter_mut().for_each(|replies| replies.resize(count, Vec::new()));
        Ok(replies)
    }

    /// Replies to one context with the experiment's decoder.
    pub async fn reply(&self, context: &str) -> Result<String, ModelError> {
        Ok(self.generate(&self.read(&[context])?.0, 1, 0).await?.concat().concat())
    }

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
        let (mut loss, mut tokens) = (0.0, 0);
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
            let losses = cross_entropy(
                &hidden,
                &model.embedding,
                &Targets { labels: batch.labels, weights, smoothing: 0.0 },
            );
            let losses = token::read_floats(losses).await?;
            loss += losses.iter().map(|&loss| f64::from(loss)).sum::<f64>();
            tokens += losses.len();
        }
        Ok([loss, tokens as f64])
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
