//! What a model makes of given prefixes: its next-token distributions, and its continuations.

use adapbridge_lab::random::Key;
use adapbridge_shaders::{
    Allowed, Choice, Pick, Quantity, choose,
    token::{self, START, UNKNOWN},
};
use burn::tensor::Tensor;
use rayon::prelude::*;

use crate::{
    Model, ModelError,
    batch::{Packed, chunks_by_size},
    search::{Query, Search},
    transformer::{Memory, Pass},
};

/// The most rows in one pass of the encoder or the decoder.
const PASS_ROWS: usize = 1536;
/// The most rows of prefixes that are continued together. Each step takes only one row of each.
const CONTINUED_ROWS: usize = 8192;

/// A context, and the first words of a reply to it, with no start or end token. Adjacent prefixes
/// with one context share its encoding.
pub type Prefix<'a> = (&'a [u32], &'a [u32]);

fn rows((context, words): &Prefix) -> usize {
    context.len().max(words.len()) + 1
}

impl Model {
    /// `[prefix][position][token]`: the next token's log-probabilities after none of a prefix's
    /// words, after one, and so on to all of them.
    pub async fn log_probabilities(
        &self,
        prefixes: &[Prefix<'_>],
    ) -> Result<Vec<Vec<Vec<f32>>>, ModelError> {
        // The host projects, since every logit has to reach it anyway, and Burn's own product
        // would have a GPU compile more shaders than all of training does.
        let width = self.transformer.shape.width;
        let table =
            token::read_floats(self.transformer.embedding.tensor::<2>(Quantity::Value)).await?;
        let feature = |index| table.iter().skip(index).step_by(width).copied().collect();
        let features: Vec<Vec<f32>> = (0..width).map(feature).collect();

        let mut logs = Vec::new();
        for prefixes in chunks_by_size(prefixes, PASS_ROWS, rows) {
            let hidden = token::read_floats(self.hidden_states(prefixes)).await?;
            let rows = hidden.par_chunks(width).map(|state| log_softmax(state, &features));
            logs.extend(by_prefix(rows.collect(), prefixes));
        }
        Ok(logs)
    }

    /// `[prefix][position]`: the token that greedy decoding would choose in each place.
    pub(super) async fn likeliest(
        &self,
        prefixes: &[Prefix<'_>],
    ) -> Result<Vec<Vec<u32>>, ModelError> {
        let mut likeliest = Vec::new();
        for prefixes in chunks_by_size(prefixes, PASS_ROWS, rows) {
            let hidden = self.hidden_states(prefixes);
            let pick = |row| Pick { row, slot: row, key: 0, allowed: Allowed::WordsAndEnd };
            let picks: Vec<Pick> = (0..hidden.dims()[0]).map(pick).collect();
            let choice = Choice { banned: UNKNOWN, ..Choice::greedy(&picks) };
            let tokens = choose(&hidden, &self.transformer.embedding, &choice);
            likeliest.extend(by_prefix(token::read_ids(tokens).await?, prefixes));
        }
        Ok(likeliest)
    }

    /// The whole reply that the model makes of each prefix, the prefix included, up to `longest`
    /// words. It is greedy, or with a key for each prefix sampled at temperature 1.
    pub async fn continue_prefixes(
        &self,
        prefixes: &[Prefix<'_>],
        keys: Option<&[Key]>,
        longest: usize,
    ) -> Result<Vec<Vec<u32>>, ModelError> {
        let search = Search { beam: 1, length_penalty: 0.0, noise: keys.is_some().into() };
        let mut keys = keys.into_iter().flatten().copied();
        let mut replies = Vec::new();
        for prefixes in chunks_by_size(prefixes, CONTINUED_ROWS, rows) {
            let (memory, context_of) = self.encode_prefixes(prefixes);
            let query = |(context, (_, words)): (usize, &Prefix)| Query {
                context,
                key: keys.next().unwrap_or_default(),
                shortest: 1,
                longest: longest.max(words.len()).max(1),
            };
            let queries: Vec<Query> = context_of.into_iter().zip(prefixes).map(query).collect();
            let words: Vec<&[u32]> = prefixes.iter().map(|(_, words)| *words).collect();
            let found = search.generate(&self.transformer, &memory, &queries, Some(&words)).await?;
            // Weights that are not finite leave no token to choose, and so no hypothesis.
            replies.extend(found.into_iter().map(|mut it| it.pop().map_or(vec![], |it| it.words)));
        }
        Ok(replies)
    }

    /// The encoded contexts, and each prefix's index among them.
    fn encode_prefixes(&self, prefixes: &[Prefix]) -> (Memory, Vec<usize>) {
        let groups = || prefixes.chunk_by(|one, next| one.0 == next.0);
        let contexts = Packed::contexts(groups().map(|group| group[0].0));
        let context_of = groups().enumerate().flat_map(|(index, group)| vec![index; group.len()]);
        (self.transformer.encode(&contexts, Pass::default()), context_of.collect())
    }

    /// `[rows, width]`, with a row for each prefix's start token and for each of its words.
    fn hidden_states(&self, prefixes: &[Prefix]) -> Tensor<2> {
        let (memory, context_of) = self.encode_prefixes(prefixes);
        let mut replies = Packed::default();
        prefixes.iter().for_each(|(_, words)| replies.push([START].iter().chain(*words).copied()));
        let inputs = token::ids(&replies.tokens, self.transformer.device());
        self.transformer.decode(inputs, &replies, &context_of, &memory, Pass::default())
    }
}

/// Hands each prefix its own rows.
fn by_prefix<T>(rows: Vec<T>, prefixes: &[Prefix]) -> Vec<Vec<T>> {
    let mut rows = rows.into_iter();
    prefixes.iter().map(|(_, words)| rows.by_ref().take(words.len() + 1).collect()).collect()
}

/// The log-probabilities after one hidden state. `features` is the embedding, transposed.
fn log_softmax(state: &[f32], features: &[Vec<f32>]) -> Vec<f32> {
    let mut logits = vec![0.0; features[0].len()];
    for (value, feature) in state.iter().zip(features) {
        logits.iter_mut().zip(feature).for_each(|(logit, weight)| *logit += value * weight);
    }
    let largest = logits.iter().copied().fold(f32::NEG_INFINITY, f32::max);
    let total = largest + logits.iter().map(|logit| (logit - largest).exp()).sum::<f32>().ln();
    logits.iter_mut().for_each(|logit| *logit -= total);
    logits
}
