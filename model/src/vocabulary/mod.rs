//! Text to token ids and back, on the `tokenizers` crate.
//!
//! Every tokeniser first splits at white space, so each distinct chunk need be tokenised only once.

mod count;
mod encoder;
mod join;
mod learn;
mod pieces;
mod unknown;

use adapbridge_lab::{corpus::normalise, experiment::Experiment};
use adapbridge_shaders::token::{FIRST_WORD, UNKNOWN};
use tokenizers::{Model, Tokenizer};
use xxhash_rust::xxh3::xxh3_64;

use crate::ModelError;
pub(crate) use encoder::Encoder;
use join::Spacing;
use pieces::Splitter;
pub use unknown::UnknownShare;

/// The special tokens, by id. Each holds a space, so no text can ever be read as one.
const SPECIAL: [&str; FIRST_WORD as usize] =
    ["<pad token>", "<start token>", "<end token>", "<unknown token>"];
/// How the unknown token is written. It is one token to every metric.
const UNKNOWN_TEXT: &str = "⁇";
/// Stands for the space before a piece, in character and BPE vocabularies.
const SPACE_MARK: char = '▁';

/// A word, character or BPE tokeniser, shared by contexts and replies.
pub struct Vocabulary {
    tokenizer: Tokenizer,
    splitter: Splitter,
    pieces: Vec<String>,
    spacing: Spacing,
    lowercase: bool,
}

impl Vocabulary {
    /// Learns the experiment's tokeniser from `texts`, which should be the training split alone.
    pub fn learn(texts: &[&str], experiment: &Experiment) -> Result<Self, ModelError> {
        Self::learn_counted(texts.iter().map(|&text| (text, 1)), experiment)
    }

    /// [`Self::learn`] from texts that each come with how often they occur.
    pub fn learn_counted<'a>(
        texts: impl Iterator<Item = (&'a str, u64)>,
        experiment: &Experiment,
    ) -> Result<Self, ModelError> {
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
        let splitter = tokenizer.get_pre_tokenizer().and_then(Splitter::new);
        let (pieces, splitter) = (pieces.zip(splitter))
            .ok_or_else(|| ModelError::Tokenizer("it is not one of AdapBridge's".into()))?;
        Ok(Self {
            tokenizer,
            splitter,
            pieces,
            spacing: Spacing::of(experiment),
            lowercase: experiment.data.lowercase,
        })
    }

    /// The text of `tokenizer.json`.
    pub fn to_json(&self) -> Result<String, ModelError> {
        Ok(self.tokenizer.to_string(false)?)
    }

    /// A hash of every token and its id, by which weights name their tokeniser. Checkpoints store
    /// it: never change it.
    pub fn hash(&self) -> String {
        format!("{:016x}", xxh3_64(self.pieces.join("\n").as_bytes()))
    }

    /// The number of tokens, special ones included.
    pub fn size(&self) -> usize {
        self.pieces.len()
    }

    /// Each text's tokens, with no start or end token.
    pub fn encode(&self, texts: &[&str]) -> Result<Vec<Vec<u32>>, ModelError> {
        Encoder::new(self).encode(texts)
    }

    /// The tokens of a text that has no white space.
    fn encode_chunk(&self, chunk: &str) -> Result<Vec<u32>, ModelError> {
        let (mut ids, mut failure) = (Vec::new(), None);
        self.splitter.for_each_piece(&normalise(chunk.into(), self.lowercase), |piece| match self
            .tokenizer
            .get_model()
            .tokenize(piece)
        {
            Ok(tokens) => ids.extend(tokens.iter().map(|token| token.id)),
            Err(error) => failure = Some(error),
        });
        failure.map_or(Ok(ids), |error| Err(error.into()))
    }

    /// The distinct words and marks of `text` that are encoded with the unknown token.
    pub fn unknown_pieces(&self, text: &str) -> Vec<String> {
        let mut unknown: Vec<String> = Vec::new();
        for chunk in normalise(text.into(), self.lowercase).split_whitespace() {
            self.splitter.for_each_piece(chunk, |piece| {
                let tokens = self.tokenizer.get_model().tokenize(piece).unwrap_or_default();
                let piece = piece.trim_start_matches(SPACE_MARK).to_owned();
                if tokens.iter().any(|token| token.id == UNKNOWN) && !unknown.contains(&piece) {
                    unknown.push(piece);
                }
            });
        }
        unknown
    }

    /// One token as the vocabulary writes it.
    pub fn piece(&self, id: u32) -> &str {
        if id == UNKNOWN { UNKNOWN_TEXT } else { &self.pieces[id as usize] }
    }

    /// Joins tokens into text.
    pub fn decode(&self, ids: &[u32]) -> String {
        self.spacing.join(ids.iter().map(|&id| self.piece(id)))
    }
}
