//! Encoding many texts, with each distinct chunk between white space tokenised once.

use std::ops::Range;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Vocabulary;
use crate::ModelError;

/// Past this many tokens the chunks are forgotten, which bounds memory where few of them repeat.
const MOST_REMEMBERED: usize = 8 << 20;

/// Remembers chunks from one call to the next, so a large corpus can be encoded a part at a time.
pub struct Encoder<'a> {
    vocabulary: &'a Vocabulary,
    known: FxHashMap<Box<str>, Range<u32>>,
    tokens: Vec<u32>,
}

impl<'a> Encoder<'a> {
    pub fn new(vocabulary: &'a Vocabulary) -> Self {
        Self { vocabulary, known: FxHashMap::default(), tokens: Vec::new() }
    }

    /// Each text's tokens, with no start or end token.
    pub fn encode(&mut self, texts: &[&str]) -> Result<Vec<Vec<u32>>, ModelError> {
        if self.tokens.len() > MOST_REMEMBERED {
            *self = Self::new(self.vocabulary);
        }
        let chunks = texts.par_iter().flat_map_iter(|text| text.split_whitespace());
        let new: FxHashSet<&str> =
            chunks.filter(|&chunk| !self.known.contains_key(chunk)).collect();
        let vocabulary = self.vocabulary;
        let new = new.into_par_iter().map(|it| vocabulary.encode_chunk(it).map(|ids| (it, ids)));
        for (chunk, tokens) in new.collect::<Result<Vec<_>, _>>()? {
            let start = self.tokens.len() as u32;
            self.tokens.extend(tokens);
            self.known.insert(chunk.into(), start..self.tokens.len() as u32);
        }

        // Gathered apart first, so that each sentence is allocated at its own size.
        let sentence = |gathered: &mut Vec<u32>, text: &&str| {
            gathered.clear();
            for Range { start, end } in text.split_whitespace().map(|chunk| &self.known[chunk]) {
                gathered.extend_from_slice(&self.tokens[*start as usize..*end as usize]);
            }
            gathered.clone()
        };
        Ok(texts.par_iter().map_init(Vec::new, sentence).collect())
    }
}
