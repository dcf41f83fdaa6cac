//! Beam search with a key-value cache. Greedy decoding is a beam of 1, and sampling is a beam of 1
//! with noise.

use adapbridge_lab::random::Key;
use adapbridge_shaders::{
    Ancestry, Cache, Choice, Ending, Pick, choose,
    device::is_gpu,
    token::{self, END, NONE, START},
};
use futures::FutureExt;
use rayon::prelude::*;

use crate::{
    ModelError,
    batch::runs,
    transformer::{Memory, Transformer},
};

/// Hypotheses that are decoded together, at most, unless one beam is wider.
const MOST_ROWS: usize = 2048;
/// On the CPU they are cut into groups of about this many at most. A thread takes a group from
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
    /// Seeds its noise.
    pub key: Key,
    /// The fewest and the most words, both at least 1. If they are equal the model has no say in
    /// the end token, which is then neither decoded nor scored.
    pub shortest: usize,
    pub longest: usize,
}

/// A finished reply.
#[derive(Debug, Clone, PartialEq)]
pub struct Hypothesis {
    /// Without the start and end tokens.
    pub words: Vec<u32>,
    /// With a beam of 1 there is nothing to rank, and this is 0.
    pub score: f64,
}

/// An unfinished hypothesis.
struct Open {
    query: usize,
    /// Its place in its beam.
    rank: u32,
    log_probability: f32,
    /// The cache slots of its tokens but the last.
    past: Vec<u32>,
    last: u32,
}

impl Search {
    /// Up to `beam` hypotheses for each query, the best first.
    pub async fn run(
        &self,
        model: &Transformer,
        memory: &Memory,
        queries: &[Query],
    ) -> Result<Vec<Vec<Hypothesis>>, ModelError> {
        self.continuing(model, memory, queries, &vec![&[][..]; queries.len()]).await
    }

    /// Like [`Self::run`], with each query's reply made to start with its prefix, which is not
    /// scored and is no longer than the query's `longest`.
    pub async fn continuing(
        &self,
        model: &Transformer,
        memory: &Memory,
        queries: &[Query],
        prefixes: &[&[u32]],
    ) -> Result<Vec<Vec<Hypothesis>>, ModelError> {
        let length = queries.iter().map(|query| query.longest + 1).max().unwrap_or(1);
        let rows = Cache::most_slots(model.shape.width) / length;
        if self.beam > rows && is_gpu(model.device()) {
            return Err(ModelError::BeamTooWide { beam: self.beam, length });
        }
        let mut found = Vec::new();
        for queries in runs(queries, rows.min(MOST_ROWS), |_| self.beam) {
            let prefixes = &prefixes[found.len()..];
            found.extend(match is_gpu(model.device()) {
                true => self.run_together(model, memory, queries, prefixes).await?,
                false => self.run_in_groups(model, memory, queries, prefixes)?,
            });
        }
        Ok(found)
    }

    fn run_in_groups(
        &self,
        model: &Transformer,
        memory: &Memory,
        queries: &[Query],
        prefixes: &[&[u32]],
    ) -> Result<Vec<Vec<Hypothesis>>, ModelError> {
        let size = queries.len().div_ceil((queries.len() * self.beam).div_ceil(GROUP_ROWS));
        let groups = queries.par_chunks(size).zip(prefixes.par_chunks(size));
        let found = groups.map(|(queries, prefixes)| {
            let search = self.run_together(model, memory, queries, prefixes);
            search.now_or_never().expect("a read from the CPU does not wait")
        });
        Ok(found.collect::<Result<Vec<_>, ModelError>>()?.concat())
    }

    async fn run_together(
        &self,
        model: &Transformer,
        memory: &Memory,
        queries: &[Query],
        prefixes: &[&[u32]],
    ) -> Result<Vec<Vec<Hypothesis>>, ModelError> {
        let slots =
            queries.iter().map(|query| self.beam * (query.longest + 1).min(USUAL_LENGTH)).sum();
        let cache = |_| Cache::new(slots, model.shape.width, model.device());
        let mut caches: Vec<_> = (0..model.shape.decoder_layers).map(cache).collect();
        // The token whose key and value each slot holds.
        let mut cached: Vec<u32> = Vec::new();
        let mut finished = vec![Vec::new(); queries.len()];
        let start =
            |query| Open { query, rank: 0, log_probability: 0.0, past: Vec::new(), last: START };
        let mut open: Vec<Open> = (0..queries.len()).map(start).collect();

        while !open.is_empty() {
            let first_slot = cached.len();
            for hypothesis in &mut open {
                hypothesis.past.push(cached.len() as u32);
                cached.push(hypothesis.last);
            }
            caches.iter_mut().for_each(|cache| cache.reserve(cached.len()));
            let slots: Vec<u32> =
                open.iter().flat_map(|hypothesis| &hypothesis.past).copied().collect();
            let ancestry = Ancestry {
                slots: token::ids(&slots, model.device()),
                length: open[0].past.len(),
                first_slot,
            };
            let contexts: Vec<usize> =
                open.iter().map(|hypothesis| queries[hypothesis.query].context).collect();
            let hidden =
                model.decode_next(&cached[first_slot..], &contexts, memory, &caches, &ancestry);

            // One more than the beam, so that a beam stays full when one of them is the end token.
            let best =
                if self.beam == 1 { 1 } else { (self.beam + 1).min(model.embedding.shape[0]) };
            let picks: Vec<Pick> =
                open.iter().enumerate().map(|(row, it)| it.pick(row, &queries[it.query])).collect();
            let choice = Choice {
                picks: &picks,
                slots: picks.len(),
                best,
                noise: self.noise,
                scored: self.beam > 1,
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
            for beam in open.chunk_by(|a, b| a.query == b.query) {
                let forced = prefixes[beam[0].query].get(ancestry.length - 1);
                let forced = forced.map(|&word| [(word, 0.0)]);
                let continuations = (beam.iter().zip(continuations.by_ref()))
                    .map(|(it, chosen)| (it, forced.as_ref().map_or(chosen, |forced| forced)));
                let (query, finished) = (&queries[beam[0].query], &mut finished[beam[0].query]);
                let beam = self.advance(continuations, &cached, finished);
                if query.shortest == query.longest && ancestry.length == query.longest {
                    let words = |it: &Open| it.words(&cached).chain([it.last]).collect();
                    finished
                        .extend(beam.iter().map(|it| self.finish(words(it), it.log_probability)));
                } else {
                    next.extend(beam);
                }
            }
            open = next;
        }
        finished.iter_mut().for_each(|found| found.sort_by(|a, b| b.score.total_cmp(&a.score)));
        Ok(finished)
    }

    /// One query's next beam. An end token among the best `beam` continuations finishes a
    /// hypothesis, and the search stops once `beam` have finished, as fairseq's does.
    fn advance<'a>(
        &self,
        continuations: impl Iterator<Item = (&'a Open, &'a [(u32, f32)])>,
        cached: &[u32],
        finished: &mut Vec<Hypothesis>,
    ) -> Vec<Open> {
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
                beam.push(Open {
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

impl Open {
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
        Pick { row, slot: row, key: query.key.with(words as u32).with(self.rank), ending }
    }
}
