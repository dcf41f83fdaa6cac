//! Splitting detokenised text for scoring, whatever the model's tokeniser.

use std::borrow::Cow;

use crate::experiment::Tokenize;

/// The tokens that BLEU, AH-BLEU and Distinct count.
pub fn tokens(text: &str, tokenize: Tokenize) -> Vec<String> {
    words(&Splitter::ours(tokenize).spaced(text)).map(String::from).collect()
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Splitter {
    Space,
    /// `13a`, with each CJK character a token.
    Cjk13a,
    /// sacreBLEU's `13a` and `zh`.
    Plain13a,
    Zh,
}

impl Splitter {
    pub fn ours(tokenize: Tokenize) -> Self {
        match tokenize {
            Tokenize::Mteval13a => Self::Cjk13a,
            Tokenize::Space => Self::Space,
        }
    }

    /// `zh` if over a quarter of the references' letters are Chinese, and else `13a`.
    pub fn sacrebleu(references: &[Vec<String>]) -> Self {
        let texts = || references.iter().flatten();
        let letters = |text: &String| text.chars().filter(|c| c.is_alphabetic()).count();
        let chinese =
            |text: &String| text.chars().filter(|&c| is_zh(c) && c.is_alphabetic()).count();
        match texts().filter(|text| !text.is_ascii()).map(chinese).sum::<usize>() {
            count if count > 0 && count * 4 > texts().map(letters).sum() => Self::Zh,
            _ => Self::Plain13a,
        }
    }

    /// Whether both are sure to split `text` alike.
    pub fn agrees(self, other: Self, text: &str) -> bool {
        (self, other) == (Self::Cjk13a, Self::Plain13a) && !text.contains(is_cjk)
    }

    /// The text with white space between its tokens, for [`words`].
    pub fn spaced(self, text: &str) -> Cow<'_, str> {
        match self {
            Self::Space => text.into(),
            Self::Cjk13a => split_punctuation(&unescape(text), is_cjk).into(),
            Self::Plain13a => split_punctuation(&unescape(text), |_| false).into(),
            Self::Zh => split_punctuation(text.trim_matches(is_space), is_zh).into(),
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
