//! Text to token ids and back, on the `tokenizers` crate.
//!
//! Every tokeniser first splits at white space, so each distinct chunk is tokenised only once.

mod join;
mod learn;

use adapbridge_lab::{corpus::normalise, experiment::Experiment};
use adapbridge_shaders::token::{FIRST_WORD, UNKNOWN};
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use tokenizers::Tokenizer;

use crate::ModelError;
use join::Spacing;

/// The special tokens, by id. Each holds a space, so no text can ever be read as one.
const SPECIAL: [&str; FIRST_WORD as usize] =
    ["<pad token>", "<start token>", "<end token>", "<unknown token>"];
/// How the unknown token is written. It is one token to every metric.
const UNKNOWN_TEXT: &str = "⁇";
/// Stands for the space before a piece, in character and BPE vocabularies.
const SPACE_MARK: char = '▁';

pub struct Vocabulary {
    tokenizer: Tokenizer,
    pieces: Vec<String>,
    spacing: Spacing,
    lowercase: bool,
}

impl Vocabulary {
    /// Learns the experiment's tokeniser from `texts`, which should be the training split alone.
    pub fn learn(texts: &[&str], experiment: &Experiment) -> Result<Self, ModelError> {
        Self::new(learn::learn(texts, experiment)?, experiment)
    }

    /// Reads a `tokenizer.json`.
    pub fn from_json(json: &[u8], experiment: &Experiment) -> Result<Self, ModelError> {
        Self::new(Tokenizer::from_bytes(json)?, experiment)
    }

    fn new(tokenizer: Tokenizer, experiment: &Experiment) -> Result<Self, ModelError> {
        let ids = 0..tokenizer.get_vocab_size(false) as u32;
        let pieces: Option<Vec<String>> = ids.map(|id| tokenizer.id_to_token(id)).collect();
        let pieces = pieces.filter(|pieces| pieces.iter().take(SPECIAL.len()).eq(&SPECIAL));
        let pieces =
            pieces.ok_or_else(|| ModelError::Tokenizer("it is not one of AdapBridge's".into()))?;
        Ok(Self {
            tokenizer,
            pieces,
            spacing: Spacing::of(experiment),
            lowercase: experiment.data.lowercase,
        })
    }

    pub fn to_json(&self) -> Result<String, ModelError> {
        Ok(self.tokenizer.to_string(false)?)
    }

    /// The number of tokens, special ones included.
    pub fn size(&self) -> usize {
        self.pieces.len()
    }

    /// Each text's tokens, with no start or end token.
    pub fn encode(&self, texts: &[&str]) -> Result<Vec<Vec<u32>>, ModelError> {
        let encode = |(chunk, _)| -> Result<(&str, Vec<u32>), ModelError> {
            let text = normalise(String::from(chunk), self.lowercase);
            Ok((chunk, self.tokenizer.encode_fast(text, false)?.get_ids().to_vec()))
        };
        let chunks: FxHashMap<_, _> =
            count_chunks(texts).into_par_iter().map(encode).collect::<Result<_, _>>()?;
        let tokens = |text: &&str| {
            text.split_whitespace().flat_map(|chunk| &chunks[chunk]).copied().collect()
        };
        Ok(texts.par_iter().map(tokens).collect())
    }

    /// One token as the vocabulary writes it.
    pub fn piece(&self, id: u32) -> &str {
        if id == UNKNOWN { UNKNOWN_TEXT } else { &self.pieces[id as usize] }
    }

    pub fn decode(&self, ids: &[u32]) -> String {
        self.spacing.join(ids.iter().map(|&id| self.piece(id)))
    }
}

/// How often each run of characters between white space occurs.
fn count_chunks<'a>(texts: &[&'a str]) -> FxHashMap<&'a str, u64> {
    let mut counts = FxHashMap::default();
    for chunk in texts.iter().flat_map(|text| text.split_whitespace()) {
        *counts.entry(chunk).or_default() += 1;
    }
    counts
}
