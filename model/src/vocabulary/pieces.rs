//! Cutting a chunk between white space into the pieces that a tokeniser never joins.
//!
//! `tokenizers` tracks where each character came from as it does this, which we do not need and
//! which takes most of its time. So its steps are saved with the tokeniser, and followed here.

use adapbridge_lab::experiment::Experiment;
use tokenizers::{
    PreTokenizerWrapper, Result, SplitDelimiterBehavior,
    pre_tokenizers::{
        metaspace::{Metaspace, PrependScheme},
        sequence::Sequence,
        split::{Split, SplitPattern},
        whitespace::WhitespaceSplit,
    },
};

use super::{SPACE_MARK, Spacing};

/// A letter or digit of a script that is written with spaces.
const LETTER: &str = r"[\w&&[^\p{Han}\p{Hiragana}\p{Katakana}]]";

pub fn metaspace() -> Metaspace {
    Metaspace::new(SPACE_MARK, PrependScheme::Always, false)
}

/// The step that makes a piece of each match.
fn isolate(pattern: String) -> Result<PreTokenizerWrapper> {
    Ok(Split::new(SplitPattern::Regex(pattern), SplitDelimiterBehavior::Isolated, false)?.into())
}

/// The steps to save. Each pattern's matches cover the whole chunk.
pub fn steps(experiment: &Experiment) -> Result<PreTokenizerWrapper> {
    let mut steps = vec![WhitespaceSplit.into()];
    match Spacing::of(experiment) {
        Spacing::Segmented => {}
        // A number such as 12:30, a word with its apostrophes and hyphens, or any one character.
        Spacing::Prose => {
            steps.push(isolate(format!(r"\d+(?:[.,:]\d+)+|{LETTER}+(?:['’-]{LETTER}+)*|\S"))?)
        }
        Spacing::Marked => {
            steps.extend([metaspace().into(), isolate(format!(r"{SPACE_MARK}?(?:\w+|\W)"))?])
        }
    }
    Ok(Sequence::new(steps).into())
}

pub struct Splitter {
    marks_spaces: bool,
    pattern: Option<Split>,
}

impl Splitter {
    /// `None` unless `steps` are like those of [`steps`].
    pub fn new(steps: &PreTokenizerWrapper) -> Option<Self> {
        use PreTokenizerWrapper as Step;
        let Step::Sequence(steps) = steps else { return None };
        let (marks_spaces, pattern) = match steps.as_ref() {
            [Step::WhitespaceSplit(_)] => (false, None),
            [Step::WhitespaceSplit(_), Step::Split(split)] => (false, Some(split)),
            [Step::WhitespaceSplit(_), Step::Metaspace(_), Step::Split(split)] => {
                (true, Some(split))
            }
            _ => return None,
        };
        Some(Self { marks_spaces, pattern: pattern.cloned() })
    }

    pub fn for_each_piece(&self, chunk: &str, mut take: impl FnMut(&str)) {
        let marked = (self.marks_spaces && !chunk.starts_with(SPACE_MARK))
            .then(|| compact_str::format_compact!("{SPACE_MARK}{chunk}"));
        let text = marked.as_deref().unwrap_or(chunk);
        match &self.pattern {
            // Most chunks are a plain word, which every pattern leaves whole.
            Some(split) if !chunk.bytes().all(|byte| byte.is_ascii_alphanumeric()) => {
                split.regex.find_iter(text).for_each(|(start, end)| take(&text[start..end]));
            }
            _ => take(text),
        }
    }
}
