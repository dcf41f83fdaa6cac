//! Encoding many texts, without tokenising a chunk between spaces each time it occurs.

use std::{collections::hash_map::Entry, ops::Range};

use adapbridge_lab::corpus::normalise;
use compact_str::CompactString;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::{Learnt, Source, Vocabulary};
use crate::ModelError;

/// Past either, no more chunks are remembered. The common ones are known by then.
const MOST_CHUNKS: usize = 1_700_000;
const MOST_TOKENS: usize = 8 << 20;

/// Remembers chunks from one call to the next, so a large corpus can be encoded a part at a time.
pub struct Encoder<'a> {
    vocabulary: &'a Vocabulary,
    /// A word is stored inside the table, since cache misses are most of the cost.
    known: FxHashMap<CompactString, Range<u32>>,
    tokens: Vec<u32>,
}

/// What one thread made of its texts.
struct Share<'t> {
    sentences: Vec<Vec<u32>>,
    new: FxHashMap<&'t str, Vec<u32>>,
}

impl<'a> Encoder<'a> {
    pub fn new(vocabulary: &'a Vocabulary) -> Self {
        Self { vocabulary, known: FxHashMap::default(), tokens: Vec::new() }
    }

    /// Each text's tokens, with no start or end token.
    pub fn encode(&mut self, texts: &[&str]) -> Result<Vec<Vec<u32>>, ModelError> {
        let tokenizer = match &self.vocabulary.source {
            Source::Learnt(tokenizer) => tokenizer,
            Source::Pretrained(it) => {
                return texts.par_iter().map(|text| it.encode(text)).collect();
            }
        };
        let size = texts.len().div_ceil(rayon::current_num_threads()).max(1);
        let shares = texts.par_chunks(size).map(|texts| self.encode_share(tokenizer, texts));
        let shares = shares.collect::<Result<Vec<_>, _>>()?;
        let mut all = Vec::with_capacity(texts.len());
        for Share { sentences, new } in shares {
            all.extend(sentences);
            new.into_iter().for_each(|(chunk, tokens)| self.remember(chunk, &tokens));
        }
        Ok(all)
    }

    fn encode_share<'t>(
        &self,
        tokenizer: &Learnt,
        texts: &[&'t str],
    ) -> Result<Share<'t>, ModelError> {
        let mut sentences = Vec::with_capacity(texts.len());
        let mut new = FxHashMap::<&str, Vec<u32>>::default();
        // Gathered apart first, so that each sentence is allocated at its own size.
        let (mut gathered, mut chunks) = (Vec::<u32>::new(), Vec::new());
        for &text in texts {
            gathered.clear();
            tokenizer.splitter.for_each_chunk(text, |chunk| chunks.push(chunk));
            for chunk in chunks.drain(..) {
                let tokens: &[u32] = match self.known.get(chunk) {
                    Some(range) => &self.tokens[range.start as usize..range.end as usize],
                    None => match new.entry(chunk) {
                        Entry::Occupied(entry) => entry.into_mut(),
                        Entry::Vacant(entry) => {
                            let chunk = normalise(chunk.into(), self.vocabulary.lowercase);
                            entry.insert(tokenizer.encode_chunk(&chunk)?)
                        }
                    }
                    .as_slice(),
                };
                gathered.extend_from_slice(tokens);
            }
            sentences.push(gathered.clone());
        }
        Ok(Share { sentences, new })
    }

    fn remember(&mut self, chunk: &str, tokens: &[u32]) {
        if self.known.len() < MOST_CHUNKS && self.tokens.len() < MOST_TOKENS {
            let start = self.tokens.len() as u32;
            self.tokens.extend_from_slice(tokens);
            self.known.insert(chunk.into(), start..self.tokens.len() as u32);
        }
    }
}
