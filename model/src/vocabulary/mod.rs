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
use serde_json::{Value, json};
use tokenizers::{EncodeOptions, Token, Tokenizer};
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
    json: String,
    /// It has the file's model alone, and is given one piece at a time.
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
        let file = serde_json::from_slice(json).map_err(tokenizers::Error::from)?;
        Self::new(file, experiment)
    }

    fn new(file: Value, experiment: &Experiment) -> Result<Self, ModelError> {
        let model = json!({"version": "1.0", "model": file["model"]});
        let tokenizer = tokenizers::from_str(&model.to_string())?;
        let ids = 0..tokenizer.get_vocab_size(false) as u32;
        let pieces: Option<Vec<String>> = ids.map(|id| tokenizer.id_to_token(id)).collect();
        let pieces = pieces.filter(|pieces| pieces.iter().take(SPECIAL.len()).eq(&SPECIAL));
        let splitter = Splitter::new(&file["pre_tokenizer"]);
        let (pieces, splitter) = (pieces.zip(splitter))
            .ok_or_else(|| ModelError::Tokenizer("it is not one of AdapBridge's".into()))?;
        Ok(Self {
            json: file.to_string(),
            tokenizer,
            splitter,
            pieces,
            spacing: Spacing::of(experiment),
            lowercase: experiment.data.lowercase,
        })
    }

    /// The text of `tokenizer.json`.
    pub fn to_json(&self) -> Result<String, ModelError> {
        Ok(self.json.clone())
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
        let (mut tokens, mut failure) = (Vec::new(), None);
        self.splitter.for_each_piece(&normalise(chunk.into(), self.lowercase), |piece| {
            if let Err(error) = self.add_tokens(piece, &mut tokens) {
                failure = Some(error);
            }
        });
        failure.map_or(Ok(tokens.into_iter().map(Token::id).collect()), |error| Err(error.into()))
    }

    fn add_tokens(&self, piece: &str, tokens: &mut Vec<Token>) -> tokenizers::Result<()> {
        self.tokenizer.encode_into(piece, &EncodeOptions::no_specials(), tokens)
    }

    /// The distinct words and marks of `text` that are encoded with the unknown token.
    pub fn unknown_pieces(&self, text: &str) -> Vec<String> {
        let mut unknown: Vec<String> = Vec::new();
        for chunk in normalise(text.into(), self.lowercase).split_whitespace() {
            self.splitter.for_each_piece(chunk, |piece| {
                let mut tokens = Vec::new();
                let is_unknown =
                    self.add_tokens(piece, &mut tokens).is_ok() && tokens.contains(&UNKNOWN.into());
                let piece = piece.trim_start_matches(SPACE_MARK).to_owned();
                if is_unknown && !unknown.contains(&piece) {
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
