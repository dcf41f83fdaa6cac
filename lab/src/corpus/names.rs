//! What people call their columns, their JSON keys and the speakers of a dialogue.

use std::borrow::Cow;

/// The names that a `literal` reading knows. It takes the earliest that is present, and stored runs
/// rely on that order.
#[rustfmt::skip]
const CONTEXT: &[&str] = &[
    "context", "prompt", "question", "post", "query", "input", "source", "src",
    "history", "message", "instruction", "input_text", "source_text",
];
#[rustfmt::skip]
const REPLY: &[&str] = &[
    "response", "reply", "answer", "completion", "output", "target", "tgt",
    "responses", "positive_responses", "replies", "answers", "output_text", "target_text",
];

pub(super) const SYSTEM: &[&str] = &["system", "system_prompt", "system_message"];
/// A context is made of one field from each of these groups, in this order.
#[rustfmt::skip]
const CONTEXT_PARTS: [&[&str]; 6] = [
    SYSTEM,
    &["history", "chat_history"],
    &["instruction"],
    &["context", "passage", "contexte", "contexto", "kontext"],
    &["prompt", "question", "post", "query", "message", "frage", "pregunta", "pergunta", "domanda",
      "vraag", "вопрос", "问题", "問題", "質問", "질문"],
    &["input", "input_text"],
];
/// These are a context only where nothing else is, since `source` may also say where a row came
/// from, and `messages` may hold the reply too.
#[rustfmt::skip]
const LAST_RESORT: &[&str] = &[
    "source", "src", "source_text", "message", "conversation", "dialogue", "dialog", "utterance",
];
#[rustfmt::skip]
const OTHER_REPLY: &[&str] = &[
    "chosen", "réponse", "reponse", "antwort", "respuesta", "resposta", "risposta", "antwoord",
    "ответ", "回答", "答案", "답변",
];

pub(super) const USER: &[&str] = &["user", "human", "usr", "prompter", "customer", "client"];
pub(super) const ASSISTANT: &[&str] =
    &["assistant", "gpt", "chatgpt", "bot", "chatbot", "ai", "model", "agent"];
/// Keys that say who speaks a turn, and keys that hold what is said.
pub(super) const SPEAKER: &[&str] = &["role", "from", "speaker", "sender", "author", "actor"];
pub(super) const SPEECH: &[&str] = &["content", "text", "value", "utterance", "message", "parts"];
/// Columns that describe a row, and are no side of a pair.
const LABEL: &[&str] =
    &["id", "index", "idx", "no", "label", "category", "split", "unnamed", "date"];
/// Further words that often head a column.
#[rustfmt::skip]
const TITLE: &[&str] = &[
    "text", "sentence", "summary", "article", "document", "title", "translation", "original",
    "reference", "column", "utterance", "paraphrase",
];

/// Languages by name and by code, without the codes that are common words, such as `hi` and `no`.
const LANGUAGES: &str = "english french german spanish italian portuguese dutch russian polish czech \
    swedish danish norwegian finnish greek turkish arabic hebrew persian hindi urdu bengali tamil \
    chinese japanese korean thai vietnamese indonesian ukrainian romanian hungarian swahili \
    anglais français englisch deutsch inglés español italiano português русский 中文 英文 日本語 \
    en fr de es pt nl ru pl cs sv da fi el tr ar fa ur bn ta zh ja ko th vi uk ro hu sw \
    eng fra deu ger spa ita por nld rus pol ces swe fin ell tur ara heb hin zho cmn jpn kor tha vie";

/// A name however it is typed: `Input text:` is `input_text`.
pub(super) fn plain(name: &str) -> Cow<'_, str> {
    match name.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'_') {
        true => name.into(),
        false => trim(name).trim_end_matches(':').to_lowercase().replace([' ', '-'], "_").into(),
    }
}

/// The place of the key that has the earliest of `names`.
pub(super) fn earliest(names: &[&str], keys: &[Cow<str>]) -> Option<usize> {
    names.iter().find_map(|name| keys.iter().position(|key| key == name))
}

/// Like [`earliest`], but a plural counts where the singular is missing.
fn earliest_or_plural(names: &[&str], keys: &[Cow<str>]) -> Option<usize> {
    let is_plural = |key: &Cow<str>| key.strip_suffix('s').is_some_and(|it| names.contains(&it));
    earliest(names, keys).or_else(|| keys.iter().position(is_plural))
}

/// The places of the fields that make up a pair.
#[derive(Default)]
pub(super) struct Sides {
    pub context: Vec<usize>,
    pub reply: Option<usize>,
}

impl Sides {
    /// `keys` are [`plain`].
    pub fn named(keys: &[Cow<str>], literal: bool) -> Self {
        if literal {
            let context = earliest(CONTEXT, keys).into_iter().collect();
            return Self { context, reply: earliest(REPLY, keys) };
        }
        let find = |names| earliest_or_plural(names, keys);
        let reply = find(REPLY).or_else(|| find(OTHER_REPLY));
        if let (None, Some(user)) = (reply, earliest(USER, keys))
            && let Some(reply) = earliest(ASSISTANT, keys).or_else(|| earliest(SYSTEM, keys))
        {
            let system = earliest(SYSTEM, keys).filter(|&system| system != reply);
            return Self {
                context: system.into_iter().chain([user]).collect(),
                reply: Some(reply),
            };
        }
        let mut parts = CONTEXT_PARTS.map(find);
        // Beside an instruction, a prompt is a copy of it in some template. Beside a reply, `messages`
        // is the whole dialogue.
        parts[4] = parts[4]
            .filter(|&at| keys[at] != "messages" && (keys[at] != "prompt" || parts[2].is_none()));
        if parts[1..].iter().all(Option::is_none) {
            parts[5] = find(LAST_RESORT);
        }
        Self { context: parts.into_iter().flatten().collect(), reply }
    }

    pub fn are_both_there(&self) -> bool {
        !self.context.is_empty() && self.reply.is_some()
    }

    pub fn is_any_there(&self) -> bool {
        !self.context.is_empty() || self.reply.is_some()
    }

    /// The sides that one key alone would be.
    pub fn of_key(key: &str, literal: bool) -> Self {
        Self::named(&[plain(key)], literal)
    }
}

/// Whether a list under this key is likely to be a dialogue's turns.
pub(super) fn is_dialogue(key: &str) -> bool {
    ["dialog", "conv", "message", "turn", "utter", "chat"].iter().any(|stem| key.contains(stem))
        || matches!(key, "log" | "data")
}

/// The places of the keys that are named for a language, if there are just two.
pub(super) fn two_languages(keys: &[Cow<str>]) -> Option<[usize; 2]> {
    let places = (0..keys.len()).filter(|&place| is_language(&keys[place]));
    places.collect::<Vec<_>>().try_into().ok()
}

fn is_language(key: &str) -> bool {
    key.split('_').any(|word| LANGUAGES.split(' ').any(|language| language == word))
}

/// Whether a column of this name describes its row, as an id or a speaker does.
pub(super) fn is_label(key: &str) -> bool {
    SPEAKER.contains(&key) || key.split(['_', ':']).any(|word| LABEL.contains(&word))
}

/// Whether a name has a word that is usual in a header.
pub(super) fn is_title(key: &str) -> bool {
    let is_usual = |word: &str| {
        let word = word.trim_end_matches(|it: char| it.is_ascii_digit());
        TITLE.contains(&word.strip_suffix('s').unwrap_or(word))
            || Sides::of_key(word, false).is_any_there()
    };
    is_label(key) || is_language(key) || key.split('_').any(is_usual)
}

/// Without white space around it, or the byte-order mark that joining files leaves before it.
pub(super) fn trim(text: &str) -> &str {
    text.trim_start_matches('\u{feff}').trim()
}
