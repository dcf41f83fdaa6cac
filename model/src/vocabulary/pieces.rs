//! Cutting a chunk between white space into the pieces that a tokeniser never joins.
//!
//! The steps are saved with the tokeniser for `tokenizers`, and followed here, since pieces are
//! counted before there is a tokeniser.

use adapbridge_lab::experiment::Experiment;
use regex::Regex;
use serde_json::{Value, json};

use super::{SPACE_MARK, Spacing};

/// A letter or digit of a script that is written with spaces.
const LETTER: &str = r"[\w&&[^\p{Han}\p{Hiragana}\p{Katakana}]]";

pub fn metaspace() -> Value {
    json!({"type": "Metaspace", "replacement": SPACE_MARK, "prepend_scheme": "always", "split": false})
}

/// The step that makes a piece of each match.
fn isolate(pattern: String) -> Value {
    json!({"type": "Split", "pattern": {"Regex": pattern}, "behavior": "Isolated", "invert": false})
}

/// The steps to save. Each pattern's matches cover the whole chunk.
pub fn steps(experiment: &Experiment) -> Value {
    let mut steps = vec![json!({"type": "WhitespaceSplit"})];
    match Spacing::of(experiment) {
        Spacing::Segmented => {}
        // A number such as 12:30, a word with its apostrophes and hyphens, or any one character.
        Spacing::Prose => {
            steps.push(isolate(format!(r"\d+(?:[.,:]\d+)+|{LETTER}+(?:['’-]{LETTER}+)*|\S")))
        }
        Spacing::Marked => {
            steps.extend([metaspace(), isolate(format!(r"{SPACE_MARK}?(?:\w+|\W)"))])
        }
    }
    json!({"type": "Sequence", "pretokenizers": steps})
}

pub struct Splitter {
    marks_spaces: bool,
    pattern: Option<Regex>,
}

impl Splitter {
    /// `None` unless `steps` are like those of [`steps`].
    pub fn new(steps: &Value) -> Option<Self> {
        let steps = steps["pretokenizers"].as_array()?;
        let kinds: Option<Vec<_>> = steps.iter().map(|step| step["type"].as_str()).collect();
        let marks_spaces = match kinds?[..] {
            ["WhitespaceSplit"] => return Some(Self { marks_spaces: false, pattern: None }),
            ["WhitespaceSplit", "Split"] => false,
            ["WhitespaceSplit", "Metaspace", "Split"] => true,
            _ => return None,
        };
        let pattern = Regex::new(steps.last()?["pattern"]["Regex"].as_str()?).ok()?;
        Some(Self { marks_spaces, pattern: Some(pattern) })
    }

    pub fn for_each_piece(&self, chunk: &str, mut take: impl FnMut(&str)) {
        let marked = (self.marks_spaces && !chunk.starts_with(SPACE_MARK))
            .then(|| compact_str::format_compact!("{SPACE_MARK}{chunk}"));
        let text = marked.as_deref().unwrap_or(chunk);
        match &self.pattern {
            // Most chunks are a plain word, which every pattern leaves whole.
            Some(pattern) if !chunk.bytes().all(|byte| byte.is_ascii_alphanumeric()) => {
                pattern.find_iter(text).for_each(|piece| take(piece.as_str()));
            }
            _ => take(text),
        }
    }
}
