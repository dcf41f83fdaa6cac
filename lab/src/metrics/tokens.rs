//! Splitting detokenised text for scoring, whatever the model's tokeniser.

use std::borrow::Cow;

use crate::experiment::Tokenize;

/// sacreBLEU takes text for tokenised once this many lines end in a space and a full stop.
const TOKENISED_LINES: usize = 100;

/// The tokens that BLEU, AH-BLEU and Distinct count.
pub fn tokens(text: &str, tokenize: Tokenize) -> Vec<String> {
    let splitter = Splitter::ours(tokenize.for_references(&[vec![text.into()]]));
    words(&splitter.spaced(text)).map(String::from).collect()
}

impl Tokenize {
    /// The tokenisation that is used on these references. It is never [`Self::Auto`].
    pub fn for_references(self, references: &[Vec<String>]) -> Self {
        let share = |is_of_script| share_of_letters(references, is_of_script);
        match self {
            Self::Auto if share(is_unspaced) > 0.25 => Self::Char,
            // Japanese is told from Chinese by its kana.
            Self::Auto if share(is_kana) > 0.05 && share(is_cjk) > 0.25 => Self::Char,
            Self::Auto => Self::Mteval13a,
            named => named,
        }
    }
}

fn share_of_letters(references: &[Vec<String>], is_of_script: fn(char) -> bool) -> f64 {
    let texts = || references.iter().flatten();
    let of_script = |text: &String| text.matches(|c| is_of_script(c) && c.is_alphabetic()).count();
    let letters = |text: &String| text.matches(char::is_alphabetic).count();
    match texts().filter(|text| !text.is_ascii()).map(of_script).sum::<usize>() {
        0 => 0.0,
        count => count as f64 / texts().map(letters).sum::<usize>() as f64,
    }
}

/// A clause for a warning, if `texts` look as if their punctuation has been set apart already.
pub fn tokenised_already(texts: &[impl AsRef<str>], tokenize: Tokenize) -> Option<String> {
    let count = texts.iter().filter(|text| text.as_ref().ends_with(" .")).count();
    let is_common = count >= TOKENISED_LINES || count >= 3 && 2 * count > texts.len();
    (is_common && tokenize != Tokenize::Space).then(|| {
        format!(
            "{count} lines end in a space and a full stop, so the text seems to be tokenised \
             already, and its sacreBLEU does not compare with scores on plain text"
        )
    })
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Splitter {
    Space,
    /// `13a`, with each CJK character a token.
    Cjk13a,
    /// sacreBLEU's `13a`, `zh` and `char`.
    Plain13a,
    Zh,
    Char,
}

impl Splitter {
    pub fn ours(tokenize: Tokenize) -> Self {
        match tokenize {
            Tokenize::Auto | Tokenize::Mteval13a => Self::Cjk13a,
            Tokenize::Char => Self::Char,
            Tokenize::Space => Self::Space,
        }
    }

    /// `char` where that is ours too, `zh` if over a quarter of the references' letters are
    /// Chinese, and else `13a`.
    pub fn sacrebleu(references: &[Vec<String>], tokenize: Tokenize) -> Self {
        match tokenize.for_references(references) {
            Tokenize::Char => Self::Char,
            _ if share_of_letters(references, is_zh) > 0.25 => Self::Zh,
            _ => Self::Plain13a,
        }
    }

    /// Whether both are sure to split `text` alike.
    pub fn agrees(self, other: Self, text: &str) -> bool {
        self == other || (self, other) == (Self::Cjk13a, Self::Plain13a) && !text.contains(is_cjk)
    }

    /// The text with white space between its tokens, for [`words`].
    pub fn spaced(self, text: &str) -> Cow<'_, str> {
        match self {
            Self::Space => text.into(),
            Self::Cjk13a => split_punctuation(&unescape(text), is_cjk).into(),
            Self::Plain13a => split_punctuation(&unescape(text), |_| false).into(),
            Self::Zh => split_punctuation(text.trim_matches(is_space), is_zh).into(),
            Self::Char => text.chars().flat_map(|c| [c, ' ']).collect(),
        }
    }
}

pub(super) fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(is_space).filter(|word| !word.is_empty())
}

/// White space as Python defines it, which includes the four separator control characters.
fn is_space(character: char) -> bool {
    character.is_whitespace() || ('\x1c'..='\x1f').contains(&character)
}

/// Chinese, Japanese and Korean characters, with their punctuation and full-width forms.
pub fn is_cjk(character: char) -> bool {
    matches!(
        u32::from(character),
        0x2e80..=0x9fff | 0xac00..=0xd7af | 0xf900..=0xfaff | 0xfe10..=0xfe1f | 0xfe30..=0xfe4f
            | 0xff00..=0xffef | 0x2_0000..=0x3_ffff
    )
}

/// Thai, Lao, Tibetan, Burmese, Khmer and their kin, which put no space between words.
fn is_unspaced(character: char) -> bool {
    matches!(
        u32::from(character),
        0x0e00..=0x109f | 0x1780..=0x17ff | 0x1950..=0x19ff | 0x1a20..=0x1aaf | 0x1b00..=0x1b7f
            | 0xa000..=0xa4cf | 0xa980..=0xa9ff | 0xaa60..=0xaadf
    )
}

fn is_kana(character: char) -> bool {
    matches!(u32::from(character), 0x3040..=0x30ff | 0xff66..=0xff9f)
}

/// The ranges of sacreBLEU's `zh`. The first, with curly quotes and dashes, comes from a mistake
/// in how it writes U+20000, and published scores include that mistake.
fn is_zh(character: char) -> bool {
    matches!(
        u32::from(character),
        0x2001..=0x2a6d | 0x2e80..=0x2fdf | 0x2ff0..=0x303f | 0x3100..=0x312f | 0x31a0..=0x31ef
            | 0x3200..=0x4db5 | 0x4e00..=0x9fbb | 0xf900..=0xfa2d | 0xfa30..=0xfa6a
            | 0xfa70..=0xfad9 | 0xfe10..=0xfe1f | 0xfe30..=0xfe4f | 0xff00..=0xffef
    )
}

/// The first part of mteval-v13a, which also pads the text with a space on each side.
fn unescape(text: &str) -> String {
    const MARKUP: [(&str, &str); 6] = [
        ("<skipped>", ""),
        ("-\n", ""),
        ("&quot;", "\""),
        ("&amp;", "&"),
        ("&lt;", "<"),
        ("&gt;", ">"),
    ];
    let padded = [" ", text.trim_end_matches(is_space), " "].concat();
    match text.contains(['<', '\n', '&']) {
        true => MARKUP.iter().fold(padded, |text, (from, to)| text.replace(from, to)),
        false => padded,
    }
}

/// Sets punctuation apart, except apostrophes, hyphens after letters and separators in numbers.
/// The passes are mteval's substitutions, without the size of a regular expression engine.
fn split_punctuation(text: &str, stands_alone: impl Fn(char) -> bool) -> String {
    let mut spaced = String::with_capacity(2 * text.len());
    for c in text.chars() {
        match c.is_ascii_punctuation() && !matches!(c, '\'' | '-' | '.' | ',') || stands_alone(c) {
            true => spaced.extend([' ', c, ' ']),
            false => spaced.push(c),
        }
    }
    let (stop, digit) = (|b: u8| b == b'.' || b == b',', |b: u8| b.is_ascii_digit());
    let spaced = isolate_in_pairs(spaced, |a, b| !digit(a) && stop(b), 1);
    let spaced = isolate_in_pairs(spaced, |a, b| stop(a) && !digit(b), 0);
    isolate_in_pairs(spaced, |a, b| digit(a) && b == b'-', 1)
}

/// Puts spaces around the byte `which`, an ASCII one, of each pair that `matches`. As in a
/// substitution, pairs do not overlap.
fn isolate_in_pairs(text: String, matches: impl Fn(u8, u8) -> bool, which: usize) -> String {
    let (bytes, mut spaced, mut copied, mut at) = (text.as_bytes(), String::new(), 0, 0);
    while at + 1 < bytes.len() {
        if matches(bytes[at], bytes[at + 1]) {
            let mark = at + which;
            spaced.reserve(text.len() - copied + 2);
            spaced.extend([&text[copied..mark], " ", &text[mark..=mark], " "]);
            (copied, at) = (mark + 1, at + 1);
        }
        at += 1;
    }
    if copied == 0 { text } else { spaced + &text[copied..] }
}
