//! Text to token ids and back, on the `tokenizers` crate.
//!
//! A tokeniser is one that was learnt here, or a pretrained model's.

mod count;
mod encoder;
mod export;
mod join;
mod learn;
mod learnt;
mod pieces;
mod pretrained;
mod unknown;

use std::borrow::Cow;

use adapbridge_lab::{
    corpus::normalise,
    experiment::{DataKind, Decoding, Experiment, Opening, TokenizerKind},
};
use adapbridge_shaders::token::{END, FIRST_WORD, START, UNKNOWN};
use xxhash_rust::xxh3::xxh3_64;

use crate::ModelError;
pub(crate) use encoder::Encoder;
use join::Spacing;
use learnt::Learnt;
use pretrained::Pretrained;
pub(crate) use pretrained::added_tokens;
pub use unknown::UnknownShare;

/// The special tokens, by id. Each holds a space, so no text can ever be read as one.
const SPECIAL: [&str; FIRST_WORD as usize] =
    ["<pad token>", "<start token>", "<end token>", "<unknown token>"];
/// How the unknown token is written. It is one token to every metric.
const UNKNOWN_TEXT: &str = "⁇";
/// Stands for the space before a piece, in character and BPE vocabularies.
const SPACE_MARK: char = '▁';
/// Stands for a [`SPACE_MARK`] that is in the text itself. No text holds it once it is composed (NFC).
const ESCAPED_MARK: &str = "\u{2329}";

/// A tokeniser, shared by contexts and replies.
pub struct Vocabulary {
    json: String,
    source: Source,
    pieces: Vec<String>,
    lowercase: bool,
    opening: Opening,
    /// Whether a context needs something after it, to show where the reply begins.
    marks_replies: bool,
}

enum Source {
    Learnt(Learnt),
    Pretrained(Box<Pretrained>),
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
        Self::from_json(learn::learn(texts, experiment)?.to_string().as_bytes(), experiment)
    }

    /// Reads a `tokenizer.json`.
    pub fn from_json(json: &[u8], experiment: &Experiment) -> Result<Self, ModelError> {
        let Experiment { data, model, .. } = experiment;
        let (source, pieces, json) = match data.tokenizer {
            TokenizerKind::Pretrained => {
                let tokenizer = Pretrained::new(json, experiment)?;
                let (pieces, json) = (tokenizer.pieces(), String::from_utf8_lossy(json).into());
                (Source::Pretrained(tokenizer.into()), pieces, json)
            }
            _ => {
                let file = serde_json::from_slice(json).map_err(tokenizers::Error::from)?;
                let (tokenizer, pieces) = Learnt::new(&file, experiment)?;
                (Source::Learnt(tokenizer), pieces, file.to_string())
            }
        };
        let goes_on = model.is_decoder_only() && model.opening == Opening::Prompt;
        let marks_replies = goes_on && data.kind == DataKind::Pairs;
        Ok(Self {
            json,
            source,
            pieces,
            lowercase: data.lowercase,
            opening: model.opening,
            marks_replies,
        })
    }

    pub fn is_pretrained(&self) -> bool {
        self.pretrained().is_some()
    }

    fn pretrained(&self) -> Option<&Pretrained> {
        if let Source::Pretrained(tokenizer) = &self.source { Some(tokenizer) } else { None }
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

    /// Like [`Self::encode`] for replies, which a pretrained model may open in a way of its own.
    pub fn encode_replies(&self, texts: &[&str]) -> Result<Vec<Vec<u32>>, ModelError> {
        let texts: Vec<_> = texts.iter().map(|text| self.as_a_reply(text)).collect();
        let replies = self.encode(&texts.iter().map(|it| &**it).collect::<Vec<_>>())?;
        Ok(replies.into_iter().map(|it| self.opened(it)).collect())
    }

    pub(crate) fn as_a_reply<'a>(&self, text: &'a str) -> Cow<'a, str> {
        self.pretrained().map_or(text.into(), |it| it.as_a_reply(text))
    }

    /// A reply's tokens, after any that every reply starts with.
    pub(crate) fn opened(&self, mut reply: Vec<u32>) -> Vec<u32> {
        reply.splice(..0, (self.opening == Opening::Bart).then_some(FIRST_WORD));
        reply
    }

    /// What stands between a context's turns until it is [framed](Self::frame).
    pub(crate) fn between_turns(&self) -> &'static [u32] {
        if self.pretrained().is_some() { &[END] } else { &[] }
    }

    /// Adds the tokens that the model expects around a context. An empty one stays empty.
    pub(crate) fn frame(&self, context: &mut Vec<u32>) -> Result<(), ModelError> {
        match self.pretrained() {
            _ if context.is_empty() => {}
            Some(tokenizer) => *context = tokenizer.frame(context, self.marks_replies)?,
            None => context.extend(self.marks_replies.then_some(START)),
        }
        Ok(())
    }

    /// The id that `tokenizer.json` gives one of our tokens.
    pub(crate) fn file_id(&self, id: u32) -> u32 {
        self.pretrained().map_or(id, |it| it.theirs[id as usize])
    }

    /// The tokens that no reply may hold under `decoding`.
    pub(crate) fn banned_under(&self, decoding: &Decoding) -> Vec<u32> {
        let line_break = if self.is_pretrained() { pretrained::BREAK_MARK } else { '\n' };
        let pieces = (0..).zip(&self.pieces).filter(|_| decoding.one_line);
        pieces.filter(|(_, piece)| piece.contains(line_break)).map(|(id, _)| id).collect()
    }

    /// A pretrained tokeniser knows every text.
    pub fn is_unknown(&self, id: u32) -> bool {
        id == UNKNOWN && self.pretrained().is_none()
    }

    /// The distinct words and marks of `text` that are encoded with the unknown token.
    pub fn unknown_pieces(&self, text: &str) -> Vec<String> {
        match &self.source {
            Source::Learnt(it) => it.unknown_pieces(&normalise(text.into(), self.lowercase)),
            Source::Pretrained(_) => Vec::new(),
        }
    }

    /// One token as the vocabulary writes it.
    pub fn piece(&self, id: u32) -> &str {
        if self.is_unknown(id) { UNKNOWN_TEXT } else { &self.pieces[id as usize] }
    }

    /// Joins tokens into text.
    pub fn decode(&self, ids: &[u32]) -> String {
        match &self.source {
            Source::Learnt(it) => it.join(ids.iter().map(|&id| self.piece(id))),
            Source::Pretrained(it) => it.decode(ids),
        }
    }
}
