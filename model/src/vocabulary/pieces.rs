//! Cutting a text into chunks at its spaces, and a chunk into the pieces that a tokeniser never joins.
//!
//! The steps are saved with the tokeniser for `tokenizers`, and followed here, since pieces are
//! counted before there is a tokeniser.

use adapbridge_lab::{corpus::turns, experiment::Experiment};
use regex::Regex;
use serde_json::{Value, json};

use super::{ESCAPED_MARK, SPACE_MARK, Spacing};

/// A letter or digit of a script that is written with spaces.
const LETTER: &str = r"[\w&&[^\p{Han}\p{Hiragana}\p{Katakana}]]";

pub fn metaspace() -> Value {
    json!({"type": "Metaspace", "replacement": SPACE_MARK, "prepend_scheme": "always", "split": true})
}

/// The step that makes a piece of each match.
fn isolate(pattern: String) -> Value {
    json!({"type": "Split", "pattern": {"Regex": pattern}, "behavior": "Isolated", "invert": false})
}

/// The steps to save. Each pattern's matches cover the whole chunk.
pub fn steps(experiment: &Experiment) -> Value {
    let words = json!({"type": "WhitespaceSplit"});
    let steps = match Spacing::of(experiment) {
        Spacing::Segmented => vec![words],
        // A number such as 12:30, a word with its apostrophes and hyphens, or any one character.
        Spacing::Prose => {
            vec![words, isolate(format!(r"\d+(?:[.,:]\d+)+|{LETTER}+(?:['’-]{LETTER}+)*|\S"))]
        }
        Spacing::Marked => vec![metaspace(), isolate(format!(r"{SPACE_MARK}?(?:\w+|\W)"))],
    };
    json!({"type": "Sequence", "pretokenizers": steps})
}

pub struct Splitter {
    /// Whether all white space is kept. Otherwise any run of it counts as one space.
    pub is_exact: bool,
    marks_spaces: bool,
    pattern: Option<Regex>,
}

impl Splitter {
    /// `None` unless it can follow `steps`.
    pub fn new(steps: &Value) -> Option<Self> {
        let steps = steps["pretokenizers"].as_array()?;
        let kinds: Vec<_> = steps.iter().map(|it| it["type"].as_str()).collect::<Option<_>>()?;
        let is_exact = kinds.first() != Some(&"WhitespaceSplit");
        let marks_spaces = match kinds[usize::from(!is_exact)..] {
            [] if !is_exact => return Some(Self { is_exact, marks_spaces: false, pattern: None }),
            ["Split"] if !is_exact => false,
            ["Metaspace", "Split"] => true,
            _ => return None,
        };
        let pattern = Regex::new(steps.last()?["pattern"]["Regex"].as_str()?).ok()?;
        Some(Self { is_exact, marks_spaces, pattern: Some(pattern) })
    }

    /// The steps by which `tokenizers` makes a text ready for this splitter.
    pub fn normalizer(&self, lowercase: bool) -> Value {
        let mut steps = vec![json!({"type": "NFC"})];
        steps.extend(lowercase.then(|| json!({"type": "Lowercase"})));
        if self.is_exact {
            steps.extend([
                json!({"type": "Strip", "strip_left": true, "strip_right": true}),
                json!({"type": "Replace", "pattern": {"String": SPACE_MARK}, "content": ESCAPED_MARK}),
            ]);
        }
        json!({"type": "Sequence", "normalizers": steps})
    }

    /// An exact splitter cuts at plain spaces alone, and finds an empty chunk between two of them.
    pub fn for_each_chunk<'a>(&self, text: &'a str, mut take: impl FnMut(&'a str)) {
        if !self.is_exact {
            return text.split_whitespace().for_each(take);
        }
        for turn in turns::split(text).map(str::trim).filter(|turn| !turn.is_empty()) {
            let mut start = 0;
            for (end, _) in turn.bytes().enumerate().filter(|&(_, byte)| byte == b' ') {
                take(&turn[start..end]);
                start = end + 1;
            }
            take(&turn[start..]);
        }
    }

    pub fn for_each_piece(&self, chunk: &str, mut take: impl FnMut(&str)) {
        // Most chunks are a plain word, which every pattern leaves whole.
        let is_plain = chunk.bytes().all(|byte| byte.is_ascii_alphanumeric());
        let escaped = (self.is_exact && !is_plain && chunk.contains(SPACE_MARK))
            .then(|| chunk.replace(SPACE_MARK, ESCAPED_MARK));
        let chunk = escaped.as_deref().unwrap_or(chunk);
        let marked = (self.marks_spaces && !chunk.starts_with(SPACE_MARK))
            .then(|| compact_str::format_compact!("{SPACE_MARK}{chunk}"));
        let text = marked.as_deref().unwrap_or(chunk);
        match &self.pattern {
            Some(pattern) if !is_plain => {
                pattern.find_iter(text).for_each(|piece| take(piece.as_str()));
            }
            _ => take(text),
        }
    }
}
