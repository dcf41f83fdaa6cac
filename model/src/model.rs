//! A Transformer with its vocabulary: text in, text and scores out.

use std::sync::Arc;

use adapbridge_lab::{
    experiment::Experiment,
    metrics::{self, TextScores, exposure::Exposure, outcome::Sample},
    random::{Key, Purpose},
};
use adapbridge_shaders::{Targets, cross_entropy, token};

use crate::{
    ModelError,
    batch::{Batch, Packed, Unit, runs},
    dataset::{Encoded, HeldOut, cut_sentences, read_limit},
    search::{Query, Search},
    transformer::{Pass, Transformer},
    vocabulary::Vocabulary,
};

/// Rows in a batch that is measured for perplexity.
const MEASURED_ROWS: usize = 1536;
/// Replies to one context in such a batch, at most.
const MEASURED_TOGETHER: usize = 16;
/// Context rows that are encoded at once for decoding.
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
    /// Replies that reached `max_length` before the model ended them.
    pub replies_at_limit: usize,
}

impl Model {
    /// Tokenises contexts for [`Self::generate`], and counts those that had to be cut.
    pub fn read(&self, contexts: &[&str]) -> Result<(Vec<Vec<u32>>, usize), ModelError> {
        let mut contexts = self.vocabulary.encode(contexts)?;
        let cut = cut_sentences(&mut contexts, read_limit(&self.experiment.data));
        Ok((contexts, cut))
    }

    /// `count` replies to each context: the best of a beam, or as many samples. An empty context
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
        let (beam, draws) =
            if decoding.temperature > 0.0 { (1, count) } else { (decoding.beam.max(count), 1) };
        let search = Search {
            beam,
            length_penalty: decoding.length_penalty,
            noise: decoding.temperature as f32,
        };
        let longest = self.experiment.data.max_length;
        let asked: Vec<usize> =
            (0..contexts.len()).filter(|&index| !contexts[index].is_empty()).collect();

        let mut replies = vec![Vec::new(); contexts.len()];
        for asked in runs(&asked, ENCODED_ROWS, |&index| contexts[index].len() + 1) {
            let packed = Packed::contexts(asked.iter().map(|&index| &contexts[index][..]));
            let memory = self.transformer.encode(&packed, Pass::default());
            let query = |n: usize| {
                let (context, draw) = (n / draws, n % draws);
                let key = Key::new(seed, Purpose::Noise)
                    .with((first + asked[context]) as u32)
                    .with(draw as u32);
                Query { context, key, shortest: 1, longest }
            };
            let queries: Vec<Query> = (0..asked.len() * draws).map(query).collect();
            for (query, found) in
                queries.iter().zip(search.run(&self.transformer, &memory, &queries).await?)
            {
                let found = found.iter().take(count).map(|hypothesis| hypothesis.words.clone());
                replies[asked[query.context]].extend(found);
            }
        }
        replies.iter_mut().for_each(|replies| replies.resize(count, Vec::new()));
        Ok(replies)
    }

    /// The experiment's own decoding of one context.
    pub async fn reply(&self, context: &str) -> Result<String, ModelError> {
        Ok(self.generate(&self.read(&[context])?.0, 1, 0).await?.concat().concat())
    }

    /// From the plain, unsmoothed, teacher-forced loss, end tokens included.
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
        for units in runs(&units, MEASURED_ROWS, Unit::rows) {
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

    /// Perplexity over every pair, and the text metrics of one reply to each context.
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
