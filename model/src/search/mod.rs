//! Searching for replies, with a key-value cache. Greedy decoding is a beam of 1, and sampling is a
//! beam of 1 with noise.

mod beam;
mod single;
mod steps;

use adapbridge_lab::{experiment::Opening, random::Key};
pub use adapbridge_shaders::Truncation;
use adapbridge_shaders::{
    Allowed, Cache, Choice, Pick,
    device::is_gpu,
    token::{END, FIRST_WORD, NONE, UNKNOWN},
};
use futures::FutureExt;
use rayon::prelude::*;

use crate::{
    ModelError,
    batch::chunks_by_size,
    transformer::{Memory, Transformer},
};

/// The most hypotheses that are decoded together, unless one beam is wider. A GPU takes more, since
/// each of its steps has a large fixed cost.
const MOST_ROWS: usize = 2048;
const MOST_GPU_ROWS: usize = 8192;
/// The most keys and values of all layers, which only a model of more than eight layers reaches.
const CACHED_FLOATS: usize = 256 << 20;
/// The CPU decodes hypotheses in groups of about this many at most. A thread takes a group from
/// start to end, so it waits for no other and its keys and values stay near its cache.
const GROUP_ROWS: usize = 512;
/// Groups shrink as far as this to give every thread one.
const FEWEST_GROUP_ROWS: usize = 48;

/// How replies are searched for. A beam of 1 is greedy, or with noise samples.
#[derive(Debug, Clone, Copy)]
pub struct Search {
    pub beam: usize,
    /// A finished hypothesis scores its log-probability over its length to this power.
    pub length_penalty: f64,
    /// The scale of the Gumbel noise on every step's logits.
    pub noise: f32,
}

/// What narrows the choice of each token.
#[derive(Debug, Clone, Default)]
pub struct Limits {
    /// It applies only to sampling.
    pub truncation: Truncation,
    /// Above 0, no reply holds a run of this many tokens twice.
    pub no_repeat: usize,
    /// Tokens that no reply holds.
    pub banned: Vec<u32>,
}

impl Limits {
    /// The tokens that may not follow `words`.
    fn bans(&self, words: &[u32]) -> Vec<u32> {
        let Some(kept) = self.no_repeat.checked_sub(1) else { return self.banned.clone() };
        let repeats = words.windows(self.no_repeat).filter(|run| words.ends_with(&run[..kept]));
        repeats.map(|run| run[kept]).chain(self.banned.iter().copied()).collect()
    }
}

/// One reply to search for.
#[derive(Debug, Clone, Copy)]
pub struct Query {
    /// Its context's index in the memory.
    pub context: usize,
    /// The key that its noise is drawn from.
    pub key: Key,
    /// The fewest and the most words, both at least 1. If they are equal the model has no say in
    /// the end token, which is then neither decoded nor scored.
    pub shortest: usize,
    pub longest: usize,
}

/// A finished reply.
#[derive(Debug, Clone, PartialEq)]
pub struct Hypothesis {
    /// Its tokens, without the start and end tokens.
    pub words: Vec<u32>,
    /// Its log-probability after the length penalty. A beam of 1 ranks nothing, and leaves this 0.
    pub score: f64,
}

/// What a search works on.
#[derive(Clone, Copy)]
struct Inputs<'a> {
    model: &'a Transformer,
    memory: &'a Memory,
    queries: &'a [Query],
    /// The words that each query's reply must start with.
    prefixes: &'a [&'a [u32]],
    /// A token that is never chosen, besides padding and the start token.
    banned: u32,
    limits: &'a Limits,
}

impl Inputs<'_> {
    /// What may follow `length` words of a reply to `query`, which has place `rank` in its beam.
    fn pick(&self, row: usize, query: usize, length: usize, rank: u32) -> Pick {
        let Query { key, shortest, longest, .. } = self.queries[query];
        let allowed = match self.prefixes[query].get(length) {
            Some(&word) => Allowed::Only(word),
            None if length == 0 && self.model.shape.opening == Opening::Bart => {
                Allowed::Only(FIRST_WORD)
            }
            None if length >= longest => Allowed::Only(END),
            None if length < shortest => Allowed::Words,
            None => Allowed::WordsAndEnd,
        };
        Pick { row, slot: row, key: key.with(length as u32).with(rank).0, allowed }
    }
}

impl Search {
    /// Finds up to `beam` hypotheses for each query, the best first. This is for a sampler's
    /// predictions, which may hold the unknown token as the gold words may.
    pub async fn run(
        &self,
        model: &Transformer,
        memory: &Memory,
        queries: &[Query],
    ) -> Result<Vec<Vec<Hypothesis>>, ModelError> {
        let prefixes = vec![&[][..]; queries.len()];
        self.in_batches(Inputs {
            model,
            memory,
            queries,
            prefixes: &prefixes,
            banned: NONE,
            limits: &Limits::default(),
        })
        .await
    }

    /// Like [`Self::run`] for replies that will be read or scored, so it never chooses the unknown
    /// token. With `prefixes`, each query's reply starts with its prefix, which is not scored and
    /// must be no longer than the query's `longest`.
    pub async fn generate(
        &self,
        model: &Transformer,
        memory: &Memory,
        queries: &[Query],
        prefixes: Option<&[&[u32]]>,
        limits: &Limits,
    ) -> Result<Vec<Vec<Hypothesis>>, ModelError> {
        let empty = vec![&[][..]; queries.len()];
        let prefixes = prefixes.unwrap_or(&empty);
        self.in_batches(Inputs { model, memory, queries, prefixes, banned: UNKNOWN, limits }).await
    }

    /// Takes as many queries at a time as the cache has room for.
    async fn in_batches(&self, all: Inputs<'_>) -> Result<Vec<Vec<Hypothesis>>, ModelError> {
        let length = all.queries.iter().map(|query| query.longest + 1).max().unwrap_or(1);
        let rows = Cache::most_slots(all.model.shape.width) / length;
        let on_gpu = is_gpu(all.model.device());
        if self.beam > rows && on_gpu {
            return Err(ModelError::BeamTooWide { beam: self.beam, length });
        }
        let mut found = Vec::new();
        let most = if on_gpu { MOST_GPU_ROWS } else { MOST_ROWS };
        let shape = &all.model.shape;
        let most = most.min(CACHED_FLOATS / (2 * shape.width * shape.decoder_layers * length));
        for queries in chunks_by_size(all.queries, rows.min(most), |_| self.beam) {
            let batch = Inputs { queries, prefixes: &all.prefixes[found.len()..], ..all };
            found.extend(if on_gpu { self.together(batch).await? } else { self.in_groups(batch)? });
        }
        Ok(found)
    }

    fn in_groups(&self, batch: Inputs) -> Result<Vec<Vec<Hypothesis>>, ModelError> {
        let count = batch.queries.len();
        let rows = count * self.beam;
        let busy_threads = rayon::current_num_threads().min(rows / FEWEST_GROUP_ROWS);
        let size = count.div_ceil(rows.div_ceil(GROUP_ROWS).max(busy_threads));
        let groups = batch.queries.par_chunks(size).zip(batch.prefixes.par_chunks(size));
        let found = groups.map(|(queries, prefixes)| {
            let search = self.together(Inputs { queries, prefixes, ..batch });
            search.now_or_never().expect("a read from the CPU does not wait")
        });
        Ok(found.collect::<Result<Vec<_>, ModelError>>()?.concat())
    }

    async fn together(&self, inputs: Inputs<'_>) -> Result<Vec<Vec<Hypothesis>>, ModelError> {
        if self.beam == 1 { self.single(inputs).await } else { self.beams(inputs).await }
    }

    fn choice<'a>(&self, inputs: &Inputs, picks: &'a [Pick], bans: &'a [Vec<u32>]) -> Choice<'a> {
        let (banned, precision) = (inputs.banned, inputs.memory.precision);
        Choice {
            noise: self.noise,
            banned,
            bans,
            truncation: inputs.limits.truncation,
            precision,
            ..Choice::greedy(picks)
        }
    }
}
