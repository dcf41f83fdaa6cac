//! Beam search with a key-value cache. Greedy decoding is a beam of 1, and sampling is a beam of 1
//! with noise.

use adapbridge_lab::random::Key;
use adapbridge_shaders::{
    Ancestry, Cache, Choice, Ending, Pick, choose,
    device::is_gpu,
    token::{self, END, NONE, START, UNKNOWN},
};
use futures::FutureExt;
use rayon::prelude::*;

use crate::{
    ModelError,
    batch::chunks_by_size,
    transformer::{Memory, Transformer},
};

/// The most hypotheses that are decoded together, unless one beam is wider.
const MOST_ROWS: usize = 2048;
/// The CPU decodes hypotheses in groups of about this many at most. A thread takes a group from
/// start to end, so it waits for no other and its keys and values stay near its cache.
const GROUP_ROWS: usize = 512;
/// The cache starts with room for replies of this many tokens.
const USUAL_LENGTH: usize = 16;

/// How replies are searched for. A beam of 1 is greedy, or with noise samples.
#[derive(Debug, Clone, Copy)]
pub struct Search {
    pub beam: usize,
    /// A finished hypothesis scores its log-probability over its length to this power.
    pub length_penalty: f64,
    /// The scale of the Gumbel noise on every step's logits.
    pub noise: f32,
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
}

/// A hypothesis that has not ended yet.
struct Unfinished {
    query: usize,
    /// Its place in its beam.
    rank: u32,
    log_probability: f32,
    /// The cache slots of its tokens but the last.
    past: Vec<u32>,
    last: u32,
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
        self.in_batches(Inputs { model, memory, queries, prefixes: &prefixes, banned: NONE }).await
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
    ) -> Result<Vec<Vec<Hypothesis>>, ModelError> {
        let empty = vec![&[][..]; queries.len()];
        let prefixes = prefixes.unwrap_or(&empty);
        self.in_batches(Inputs { model, memory, queries, prefixes, banned: UNKNOWN }).await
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
        for queries in chunks_by_size(all.queries, rows.min(MOST_ROWS), |_| self.beam) {
            let batch = Inputs { queries, prefixes: &all.prefixes[found.len()..], ..all };
            found.extend(if on_gpu { self.together(batch).await? } else { self.in_groups(batch)? });
        }
        Ok(found)
    }

    fn in_groups(&self, batch: Inputs) -> Result<Vec<Vec<Hypothesis>>, ModelError> {
        let count = batch.queries.len();
        let size = count.div_ceil((count * self.beam).div_ceil(GROUP_ROWS));
        let groups = batch.queries.par_chunks(size).zip(batch.prefixes.par_chunks(size));
        let found = groups.map(|(queries, prefixes)| {
            let search = self.together(Inputs { queries, prefixes, ..batch });
            search.now_or_never().expect("a read from the CPU does not wait")
        });
        Ok(found.collect::<Result<Vec<_>, ModelError>>()?.concat())
    }

    async fn together(&self, inputs: Inputs<'_>) -> Result<Vec<Vec<Hypothesis>>, ModelError> {
        let Inputs { model, memory, queries, prefixes, banned } = inputs;
        let slots =
            queries.iter().map(|query| self.beam * (query.longest + 1).min(USUAL_LENGTH)).sum();
        let cache = |_| Cache::new(slots, model.shape.width, model.device());
        let mut caches: Vec<_> = (0..model.shape.decoder_layers).map(cache).collect();
        // The token whose key and value each slot holds.
        let mut cached: Vec<u32> = Vec::new();
        let mut finished = vec![Vec::new(); queries.len()];
        let start = |query| Unfinished {
            query,
            rank: 0,
            log_probability: 0.0,
            past: Vec::new(),
            last: START,
        };
        let mut unfinished: Vec<Unfinished> = (0..queries.len()).map(start).collect();

        while !unfinished.is_empty() {
            let first_slot = cached.len();
            for hypothesis in &mut unfinished {
                hypothesis.past.push(cached.len() as u32);
                cached.push(hypothesis.last);
            }
            caches.iter_mut().for_each(|cache| cache.reserve(cached.len()));
            let slots: Vec<u32> =
                unfinished.iter().flat_map(|hypothesis| &hypothesis.past).copied().collect();
            let ancestry = Ancestry {
                slots: token::ids(&slots, model.device()),
                length: unfinished[0].past.len(),
                first_slot,
            };
            let contexts: Vec<usize> =
                unfinished.iter().map(|hypothesis| queries[hypothesis.query].context).collect();
            let hidden =
                model.decode_next(&cached[first_slot..], &contexts, memory, &caches, &ancestry);

            // Taking one more token than the beam keeps it full when one of them is the end token.
            let best =
                if self.beam == 1 { 1 } else { (self.beam + 1).min(model.embedding.shape[0]) };
            let picks: Vec<Pick> = unfinished
                .iter()
                .enumerate()
                .map(|(row, it)| it.pick(row, &queries[it.query]))
                .collect();
            let choice = Choice {
                best,
                noise: self.noise,
                scored: self.beam > 1,
                banned,
                precision: memory.precision,
                ..Choice::greedy(&picks)
            };
            let chosen = choose(&hidden, &model.embedding, &choice);
            let scores = if choice.scored {
                token::read_floats(chosen.scores).await?
            } else {
                vec![0.0; picks.len()]
            };
            let continuations: Vec<(u32, f32)> =
                token::read_ids(chosen.tokens).await?.into_iter().zip(scores).collect();

            let (mut next, mut continuations) = (Vec::new(), continuations.chunks(best));
            for beam in unfinished.chunk_by(|a, b| a.query == b.query) {
                let forced = prefixes[beam[0].query].get(ancestry.length - 1);
                let forced = forced.map(|&word| [(word, 0.0)]);
                let continuations = (beam.iter().zip(continuations.by_ref()))
                    .map(|(it, chosen)| (it, forced.as_ref().map_or(chosen, |forced| forced)));
                let (query, finished) = (&queries[beam[0].query], &mut finished[beam[0].query]);
                let beam = self.advance(continuations, &cached, finished);
                if query.shortest == query.longest && ancestry.length == query.longest {
                    let words = |it: &Unfinished| it.words(&cached).chain([it.last]).collect();
                    finished
                        .extend(beam.iter().map(|it| self.finish(words(it), it.log_probability)));
                } else {
                    next.extend(beam);
                }
            }
            unfinished = next;
        }
        finished.iter_mut().for_each(|found| found.sort_by(|a, b| b.score.total_cmp(&a.score)));
        Ok(finished)
    }

    /// Returns one query's next beam. An end token among the best `beam` continuations finishes a
    /// hypothesis, and the search stops once `beam` have finished, as fairseq's does.
    fn advance<'a>(
        &self,
        continuations: impl Iterator<Item = (&'a Unfinished, &'a [(u32, f32)])>,
        cached: &[u32],
        finished: &mut Vec<Hypothesis>,
    ) -> Vec<Unfinished> {
        let mut candidates = Vec::new();
        for (parent, tokens) in continuations {
            let allowed = tokens.iter().filter(|(token, _)| *token != NONE);
            candidates.extend(
                allowed.map(|&(token, score)| (parent.log_probability + score, parent, token)),
            );
        }
        candidates.sort_by(|a, b| b.0.total_cmp(&a.0));

        let mut beam = Vec::new();
        for (place, (log_probability, parent, last)) in candidates.into_iter().enumerate() {
            if last != END && beam.len() < self.beam {
                let rank = beam.len() as u32;
                beam.push(Unfinished {
                    query: parent.query,
                    rank,
                    log_probability,
                    past: parent.past.clone(),
                    last,
                });
            } else if last == END && place < self.beam {
                finished.push(self.finish(parent.words(cached).collect(), log_probability));
                if finished.len() == self.beam {
                    return Vec::new();
                }
            }
        }
        beam
    }

    fn finish(&self, words: Vec<u32>, log_probability: f32) -> Hypothesis {
        let length = (words.len() + 1) as f64;
        Hypothesis { words, score: f64::from(log_probability) / length.powf(self.length_penalty) }
    }
}

impl Unfinished {
    /// Its cached tokens after the start token.
    fn words(&self, cached: &[u32]) -> impl Iterator<Item = u32> {
        self.past[1..].iter().map(|&slot| cached[slot as usize])
    }

    fn pick(&self, row: usize, query: &Query) -> Pick {
        let words = self.past.len() - 1;
        let ending = match words {
            _ if words >= query.longest => Ending::Forced,
            _ if words < query.shortest => Ending::Banned,
            _ => Ending::Allowed,
        };
        Pick { row, slot: row, key: query.key.with(words as u32).with(self.rank).0, ending }
    }
}
