//! A word, character or BPE tokeniser that was learnt here.
//!
//! Each first splits at spaces, so each distinct chunk need be tokenised only once.

use adapbridge_lab::experiment::Experiment;
use adapbridge_shaders::token::UNKNOWN;
use serde_json::{Value, json};
use tokenizers::{EncodeOptions, Token, Tokenizer};

use super::{ESCAPED_MARK, SPACE_MARK, SPECIAL, Spacing, pieces::Splitter};
use crate::ModelError;

pub struct Learnt {
    /// It has the file's model alone, and is given one piece at a time.
    tokenizer: Tokenizer,
    pub splitter: Splitter,
    pub spacing: Spacing,
}

impl Learnt {
    /// Reads a `tokenizer.json`, and gives its tokens too.
    pub fn new(file: &Value, experiment: &Experiment) -> Result<(Self, Vec<String>), ModelError> {
        let model = json!({"version": "1.0", "model": file["model"]});
        let tokenizer = tokenizers::from_str(&model.to_string())?;
        let ids = 0..tokenizer.get_vocab_size(false) as u32;
        let pieces: Option<Vec<String>> = ids.map(|id| tokenizer.id_to_token(id)).collect();
        let pieces = pieces.filter(|pieces| pieces.iter().take(SPECIAL.len()).eq(&SPECIAL));
        let splitter = Splitter::new(&file["pre_tokenizer"]);
        let (pieces, splitter) = (pieces.zip(splitter))
            .ok_or_else(|| ModelError::Tokenizer("it is not one of AdapBridge's".into()))?;
        Ok((Self { tokenizer, splitter, spacing: Spacing::of(experiment) }, pieces))
    }

    /// The token that is a space by itself, if there is one.
    pub fn space(&self) -> Option<u32> {
        self.tokenizer.token_to_id(&SPACE_MARK.to_string())
    }

    pub fn join<'a>(&self, pieces: impl Iterator<Item = &'a str>) -> String {
        let text = self.spacing.join(pieces);
        match self.splitter.is_exact {
            true => text.trim().replace(ESCAPED_MARK, &SPACE_MARK.to_string()),
            false => text.split_whitespace().collect::<Vec<_>>().join(" "),
        }
    }

    /// The tokens of one of the splitter's chunks.
    pub fn encode_chunk(&self, chunk: &str) -> Result<Vec<u32>, ModelError> {
        let (mut tokens, mut failure) = (Vec::new(), None);
        self.splitter.for_each_piece(chunk, |piece| {
            if let Err(error) = self.add_tokens(piece, &mut tokens) {
                failure = Some(error);
            }
        });
        failure.map_or(Ok(tokens.into_iter().map(Token::id).collect()), |error| Err(error.into()))
    }

    fn add_tokens(&self, piece: &str, tokens: &mut Vec<Token>) -> tokenizers::Result<()> {
        self.tokenizer.encode_into(piece, &EncodeOptions::no_specials(), tokens)
    }

    pub fn unknown_pieces(&self, text: &str) -> Vec<String> {
        let mut unknown: Vec<String> = Vec::new();
        self.splitter.for_each_chunk(text, |chunk| {
            self.splitter.for_each_piece(chunk, |piece| {
                let mut tokens = Vec::new();
                let is_unknown =
                    self.add_tokens(piece, &mut tokens).is_ok() && tokens.contains(&UNKNOWN.into());
                let piece = piece.trim_start_matches(SPACE_MARK).to_owned();
                if is_unknown && !unknown.contains(&piece) {
                    unknown.push(piece);
                }
            });
        });
        unknown
    }
}
