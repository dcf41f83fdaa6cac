//! What a model makes of given prefixes: its next-token distributions, and its continuations.

use adapbridge_lab::random::Key;
use adapbridge_shaders::{
    Targets, cross_entropy, log_probabilities,
    token::{self, END, START},
};
use burn::tensor::Tensor;
use rayon::prelude::*;

use crate::{
    Model, ModelError,
    batch::{Packed, chunks_by_size},
    search::{Limits, Query, Search},
    transformer::{Memory, Pass},
};

/// The most rows in one pass of the encoder or the decoder.
const PASS_ROWS: usize = 1536;
/// The most rows of prefixes that are continued together. Each step takes only one row of each.
const CONTINUED_ROWS: usize = 8192;
/// The most log-probabilities of one model that are on the host at once.
const HELD_FLOATS: usize = 1 << 22;
/// Fewer rows would leave a large model waiting for its weights.
const FEWEST_HELD_ROWS: usize = 512;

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
        let mut logs = Vec::new();
        for prefixes in chunks_by_size(prefixes, PASS_ROWS, rows) {
            let rows =
                log_probabilities(&self.hidden_states(prefixes), &self.transformer.output).await?;
            logs.extend(by_prefix(rows, prefixes));
        }
        Ok(logs)
    }

    /// `[prefix][position]`: KL(self ‖ `other`) of the next token, where this model reads `ours` and
    /// `other` reads `theirs`, which are as long. A position that is not `wanted` gets 0.
    pub(super) async fn divergences(
        &self,
        ours: &[Prefix<'_>],
        (other, theirs): (&Self, &[Prefix<'_>]),
        wanted: impl Fn(usize, usize) -> bool + Sync,
    ) -> Result<Vec<Vec<f64>>, ModelError> {
        let mut all: Vec<Vec<f64>> = Vec::new();
        let most = (HELD_FLOATS / self.vocabulary.size()).max(FEWEST_HELD_ROWS);
        for ours in chunks_by_size(ours, most, |it| it.1.len() + 1) {
            let theirs = other.log_probabilities(&theirs[all.len()..][..ours.len()]).await?;
            let (ours, first) = (self.log_probabilities(ours).await?, all.len());
            all.par_extend(ours.par_iter().zip(&theirs).enumerate().map(
                |(prefix, (ours, theirs))| {
                    let at = |at: usize| {
                        if wanted(first + prefix, at) {
                            divergence(&ours[at], &theirs[at])
                        } else {
                            0.0
                        }
                    };
                    (0..ours.len()).map(at).collect()
                },
            ));
        }
        Ok(all)
    }

    /// The log-probability of each reply's words and its end token, after its context.
    pub async fn log_probabilities_of(
        &self,
        replies: &[Prefix<'_>],
    ) -> Result<Vec<f64>, ModelError> {
        let (device, mut totals) = (self.transformer.device(), Vec::new());
        for replies in chunks_by_size(replies, PASS_ROWS, rows) {
            let labels: Vec<u32> =
                replies.iter().flat_map(|it| it.1.iter().chain(&[END])).copied().collect();
            let weights = token::floats(vec![1.0; labels.len()], [labels.len()], device);
            let targets = Targets::labels(token::ids(&labels, device), weights, 0.0);
            let losses =
                cross_entropy(&self.hidden_states(replies), &self.transformer.output, &targets);
            let losses = by_prefix(token::read_floats(losses).await?, replies);
            totals.extend(
                losses.iter().map(|it| it.iter().map(|&loss| -f64::from(loss)).sum::<f64>()),
            );
        }
        Ok(totals)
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
        let banned = self.vocabulary.banned_under(&self.experiment.decoding);
        let limits = Limits { banned, ..Limits::default() };
        for prefixes in chunks_by_size(prefixes, CONTINUED_ROWS.min(self.encoded_rows()), rows) {
            let (memory, context_of) = self.encode_prefixes(prefixes);
            let query = |(context, (_, words)): (usize, &Prefix)| Query {
                context,
                key: keys.next().unwrap_or_default(),
                shortest: 1,
                longest: longest.max(words.len()).max(1),
            };
            let queries: Vec<Query> = context_of.into_iter().zip(prefixes).map(query).collect();
            let words: Vec<&[u32]> = prefixes.iter().map(|(_, words)| *words).collect();
            let found = search
                .generate(&self.transformer, &memory, &queries, Some(&words), &limits)
                .await?;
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

/// KL(p ‖ q) in nats, from their log-probabilities.
fn divergence(p: &[f32], q: &[f32]) -> f64 {
    p.iter().zip(q).map(|(p, q)| f64::from(p.exp() * (p - q))).sum::<f64>().max(0.0)
}
