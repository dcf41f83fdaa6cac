//! A Transformer with its vocabulary: text goes in, and replies come out.

use std::sync::Arc;

use adapbridge_lab::{
    corpus::Dialogue,
    experiment::{Decoding, Experiment, Precision},
    random::{Key, Purpose},
};
use adapbridge_shaders::device::is_gpu;

use crate::{
    ModelError,
    batch::{Packed, chunks_by_size},
    dataset::HeldOut,
    decoder,
    search::Query,
    transformer::{Pass, Transformer},
    vocabulary::Vocabulary,
};

/// The most context rows that are encoded at once for decoding.
const ENCODED_ROWS: usize = 8192;
/// The size of their widest activation in `base`.
const ENCODED_FLOATS: usize = 16 << 20;
/// The most keys and values that they leave in all layers.
const KEPT_FLOATS: usize = 128 << 20;

/// Weights, with the tokeniser and the decoding settings that go with them.
pub struct Model {
    pub experiment: Experiment,
    pub vocabulary: Arc<Vocabulary>,
    pub transformer: Transformer,
    /// What a CPU multiplied in when these weights were trained, if one has trained them.
    pub(crate) began_in: Option<Precision>,
}

impl Model {
    /// Tokenises contexts for [`Self::generate`] exactly as a run does its test contexts, and counts
    /// those that had to be cut.
    pub fn read(&self, contexts: &[&str]) -> Result<(Vec<Vec<u32>>, usize), ModelError> {
        let dialogue = |&context: &&str| Dialogue { context: context.into(), replies: Vec::new() };
        let dialogues = contexts.iter().map(dialogue).collect();
        let split = HeldOut::new(dialogues, &self.vocabulary, &self.experiment)?;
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

    /// Like [`Self::generate`], with each reply as its tokens.
    pub async fn generate_tokens(
        &self,
        contexts: &[Vec<u32>],
        count: usize,
        first: usize,
    ) -> Result<Vec<Vec<Vec<u32>>>, ModelError> {
        self.generate_by(&self.experiment.decoding, contexts, count, first).await
    }

    /// Like [`Self::generate_tokens`], with other `decoding` than the experiment's.
    pub(crate) async fn generate_by(
        &self,
        decoding: &Decoding,
        contexts: &[Vec<u32>],
        count: usize,
        first: usize,
    ) -> Result<Vec<Vec<Vec<u32>>>, ModelError> {
        let (decoder, seed) = (
            decoder::from_settings(decoding, self.vocabulary.banned_under(decoding)),
            self.experiment.seed,
        );
        let longest = self.experiment.data.max_length;
        let asked: Vec<usize> =
            (0..contexts.len()).filter(|&index| !contexts[index].is_empty()).collect();

        let mut replies = vec![Vec::new(); contexts.len()];
        for asked in chunks_by_size(&asked, self.encoded_rows(), |&index| contexts[index].len() + 1)
        {
            let packed = Packed::contexts(asked.iter().map(|&index| &contexts[index][..]));
            let memory =
                self.transformer.encode(&packed, Pass::default().with_precision(self.precision()));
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

    /// A GPU encodes more rows of a narrow model at once, so that it can decode more replies together.
    pub(crate) fn encoded_rows(&self) -> usize {
        let shape = &self.transformer.shape;
        let fitting = ENCODED_FLOATS / shape.feed_forward.max(3 * shape.width);
        let most = if is_gpu(self.transformer.device()) { 4 * ENCODED_ROWS } else { ENCODED_ROWS };
        let kept = KEPT_FLOATS / (3 * shape.width * shape.decoder_layers);
        fitting.clamp(ENCODED_ROWS, most).min(kept).min(2 * ENCODED_FLOATS / shape.up_width())
    }

    /// Replies to one context with the experiment's decoder.
    pub async fn reply(&self, context: &str) -> Result<String, ModelError> {
        Ok(self.generate(&self.read(&[context])?.0, 1, 0).await?.concat().concat())
    }
}
