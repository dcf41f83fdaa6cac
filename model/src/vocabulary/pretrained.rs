//! A pretrained model's own tokeniser.
//!
//! The kernels know the special tokens by the ids 0 to 3. So a few tokens trade ids, here and in the
//! embedding: the end token gets ours, and three that no reply needs get the other three.

use std::borrow::Cow;

use adapbridge_lab::{
    experiment::{DataKind, Experiment, Opening},
    metrics::is_cjk,
};
use adapbridge_shaders::token::{END, FIRST_WORD, NONE, START, UNKNOWN};
use minijinja::{Environment, Error, ErrorKind, context, syntax::SyntaxConfig};
use serde::Deserialize;
use tokenizers::{DecodeOptions, EncodeOptions, Tokenizer};

use super::SPACE_MARK;
use crate::ModelError;

/// How a piece shows a line break.
pub const BREAK_MARK: char = '⏎';
/// As byte-level BPE writes three bytes that UTF-8 never has.
const IMPOSSIBLE_BYTES: [&str; 3] = ["ÿ", "þ", "ý"];
const TEMPLATE: &str = "chat";

pub struct Pretrained {
    tokenizer: Tokenizer,
    /// The file's id for each of ours, and the reverse.
    pub theirs: Vec<u32>,
    ours: Vec<u32>,
    /// The special tokens, as text.
    special: Vec<String>,
    /// What the tokeniser puts before any text, such as a start token.
    before: Vec<u32>,
    line_break: Vec<u32>,
    template: Option<Environment<'static>>,
    continues_text: bool,
}

#[derive(Deserialize)]
pub struct AddedToken {
    pub id: u32,
    pub content: String,
    special: bool,
}

/// The tokens that a `tokenizer.json` adds to its model's.
pub fn added_tokens(json: &[u8]) -> Result<Vec<AddedToken>, ModelError> {
    #[derive(Deserialize)]
    struct File {
        added_tokens: Vec<AddedToken>,
    }
    Ok(serde_json::from_slice::<File>(json).map_err(unfit)?.added_tokens)
}

fn unfit(reason: impl ToString) -> ModelError {
    ModelError::Tokenizer(reason.to_string().into())
}

impl Pretrained {
    pub fn new(
        json: &[u8],
        Experiment { data, model, .. }: &Experiment,
    ) -> Result<Self, ModelError> {
        let tokenizer = tokenizers::from_bytes(json)?;
        if tokenizer.get_vocab_size(true) > data.vocabulary {
            return Err(unfit("it has more tokens than the model's embedding"));
        }
        let added = added_tokens(json)?;
        let special: Vec<_> =
            added.into_iter().filter(|it| it.special).map(|it| it.content).collect();
        let id = |token: &str| tokenizer.token_to_id(token);
        let needed = |token: &str| id(token).ok_or_else(|| unfit(format!("it lacks `{token}`")));

        let mut placed = vec![(END, needed(&data.end_token)?)];
        if model.opening == Opening::Bart {
            placed.push((FIRST_WORD, needed(&data.start_token)?));
        }
        let unused = tokenizer.get_vocab_size(true) as u32..data.vocabulary as u32;
        let spare = special.iter().map(String::as_str).chain(IMPOSSIBLE_BYTES).filter_map(id);
        let spare: Vec<_> =
            spare.chain(unused).filter(|id| placed.iter().all(|it| it.1 != *id)).take(3).collect();
        if spare.len() < 3 {
            return Err(unfit("it needs four special tokens, or a token for each byte"));
        }
        placed.extend([NONE, START, UNKNOWN].into_iter().zip(spare));
        let mut theirs = Vec::from_iter(0..data.vocabulary as u32);
        let mut ours = theirs.clone();
        for (slot, token) in placed {
            let (displaced, its_slot) = (theirs[slot as usize], ours[token as usize]);
            theirs.swap(slot as usize, its_slot as usize);
            ours.swap(token as usize, displaced as usize);
        }

        let mut template = None;
        if !data.chat_template.is_empty() {
            let chat = template.insert(Environment::new());
            chat.add_global("bos_token", data.start_token.clone());
            chat.add_global("eos_token", data.end_token.clone());
            chat.add_function("raise_exception", |reason: String| {
                Err::<(), _>(Error::new(ErrorKind::InvalidOperation, reason))
            });
            chat.set_unknown_method_callback(minijinja_contrib::pycompat::unknown_method_callback);
            let syntax = SyntaxConfig::builder().trim_blocks(true).lstrip_blocks(true).build();
            chat.set_syntax(syntax.map_err(bad_template)?);
            chat.add_template_owned(TEMPLATE, data.chat_template.clone()).map_err(bad_template)?;
        }
        let (before, line_break, continues_text) =
            (Vec::new(), Vec::new(), data.kind == DataKind::Text);
        let mut new =
            Self { tokenizer, theirs, ours, special, before, line_break, template, continues_text };
        let (framed, plain) = (new.encode_by("a", EncodeOptions::default())?, new.encode("a")?);
        new.before = framed.into_iter().take_while(|id| !plain.contains(id)).collect();
        new.line_break = new.encode("\n")?;
        Ok(new)
    }

    /// Each token, with its spaces and line breaks marked.
    pub fn pieces(&self) -> Vec<String> {
        let piece = |&id: &u32| {
            let text = self.tokenizer.decode(&[id], &DecodeOptions::keep_specials());
            let text = text.unwrap_or_default().replace(' ', SPACE_MARK.encode_utf8(&mut [0; 4]));
            text.replace(['\n', '\r'], BREAK_MARK.encode_utf8(&mut [0; 4]))
        };
        self.theirs.iter().map(piece).collect()
    }

    /// One of our tokens as the file spells it.
    pub fn spelling(&self, id: u32) -> String {
        self.tokenizer.id_to_token(self.theirs[id as usize]).unwrap_or_default()
    }

    /// Text that spells a special token stays text.
    pub fn encode(&self, text: &str) -> Result<Vec<u32>, ModelError> {
        self.encode_by(text, EncodeOptions::no_specials().with_encode_special_tokens(true))
    }

    fn encode_by(&self, text: &str, options: EncodeOptions) -> Result<Vec<u32>, ModelError> {
        let mut tokens = Vec::new();
        self.tokenizer.encode_into(
            text,
            &options.without_padding().without_truncation(),
            &mut tokens,
        )?;
        Ok(tokens.into_iter().map(|token| self.ours[token.id() as usize]).collect())
    }

    /// Special tokens are left out.
    pub fn decode(&self, ids: &[u32]) -> String {
        let ids: Vec<u32> = ids.iter().map(|&id| self.theirs[id as usize]).collect();
        let options = DecodeOptions::keep_specials().with_skip_special_tokens(true);
        self.tokenizer.decode(&ids, &options).unwrap_or_default()
    }

    /// A passage goes on from its context after a space, which belongs to its first token.
    pub fn as_a_reply<'a>(&self, text: &'a str) -> Cow<'a, str> {
        let is_spaced =
            self.continues_text && text.starts_with(|it: char| it != ' ' && !is_cjk(it));
        if is_spaced { format!(" {text}").into() } else { text.into() }
    }

    /// Makes the model's input of a context whose turns have the end token between them. With
    /// `marks_replies` that is the chat template's text, or else each turn ends its line.
    pub fn frame(&self, context: &[u32], marks_replies: bool) -> Result<Vec<u32>, ModelError> {
        let turns: Vec<_> = context.split(|&id| id == END).collect();
        let Some(chat) = self.template.as_ref().filter(|_| marks_replies) else {
            let after = if marks_replies { &self.line_break[..] } else { &[] };
            return Ok([&self.before[..], &turns.join(&self.line_break[..]), after].concat());
        };
        let message = |(place, turn): (usize, &&[u32])| {
            let role = if (turns.len() - place) % 2 == 1 { "user" } else { "assistant" };
            context! { role, content => self.as_text(self.decode(turn)) }
        };
        let messages: Vec<_> = turns.iter().enumerate().map(message).collect();
        let text = chat
            .get_template(TEMPLATE)
            .and_then(|it| it.render(context! { messages, add_generation_prompt => true }));
        self.encode_by(&text.map_err(bad_template)?, EncodeOptions::no_specials())
    }

    /// Puts a space of no width into each special token that `text` spells, so that it stays text.
    fn as_text(&self, text: String) -> String {
        self.special.iter().fold(text, |text, token| {
            let (first, rest) = token.split_at(token.ceil_char_boundary(1));
            text.replace(token, &format!("{first}\u{200b}{rest}"))
        })
    }
}

fn bad_template(error: Error) -> ModelError {
    unfit(format!("its chat template cannot be used: {error}"))
}
