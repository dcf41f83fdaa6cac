//! Splitting detokenised text for scoring, whatever the model's tokeniser.

use std::sync::LazyLock;

use regex::Regex;

use crate::experiment::Tokenize;

/// The tokens that BLEU, AH-BLEU and Distinct count.
pub fn tokens(text: &str, tokenize: Tokenize) -> Vec<String> {
    match tokenize {
        Tokenize::Mteval13a => mteval_13a(&isolate(text, is_cjk)),
        Tokenize::Space => words(text),
    }
}

/// Chinese, Japanese and Korean characters, with their punctuation and full-width forms.
pub fn is_cjk(character: char) -> bool {
    matches!(
        u32::from(character),
        0x2e80..=0x9fff | 0xac00..=0xd7af | 0xf900..=0xfaff | 0xfe10..=0xfe1f | 0xfe30..=0xfe4f
            | 0xff00..=0xffef | 0x2_0000..=0x3_ffff
    )
}

/// sacreBLEU's `zh` if over a quarter of the references' letters are Chinese, and else its `13a`.
pub(super) fn sacrebleu_tokenizer(references: &[Vec<String>]) -> fn(&str) -> Vec<String> {
    let letters =
        || references.iter().flatten().flat_map(|r| r.chars()).filter(|c| c.is_alphabetic());
    if letters().filter(|&letter| is_zh(letter)).count() * 4 > letters().count() {
        |text| split_punctuation(isolate(text.trim(), is_zh))
    } else {
        mteval_13a
    }
}

/// The ranges of sacreBLEU's `zh`. The first, with curly quotes and dashes, comes from a slip in
/// how it writes U+20000, and published scores include that slip.
fn is_zh(character: char) -> bool {
    matches!(
        u32::from(character),
        0x2001..=0x2a6d | 0x2e80..=0x2fdf | 0x2ff0..=0x303f | 0x3100..=0x312f | 0x31a0..=0x31ef
            | 0x3200..=0x4db5 | 0x4e00..=0x9fbb | 0xf900..=0xfa2d | 0xfa30..=0xfa6a
            | 0xfa70..=0xfad9 | 0xfe10..=0xfe1f | 0xfe30..=0xfe4f | 0xff00..=0xffef
    )
}

fn mteval_13a(text: &str) -> Vec<String> {
    const MARKUP: [(&str, &str); 6] = [
        ("<skipped>", ""),
        ("-\n", ""),
        ("&quot;", "\""),
        ("&amp;", "&"),
        ("&lt;", "<"),
        ("&gt;", ">"),
    ];
    let padded = format!(" {} ", text.trim_end());
    split_punctuation(MARKUP.iter().fold(padded, |text, (from, to)| text.replace(from, to)))
}

/// Sets punctuation apart, except apostrophes, hyphens after letters and separators in numbers.
fn split_punctuation(text: String) -> Vec<String> {
    static RULES: LazyLock<[(Regex, &str); 3]> = LazyLock::new(|| {
        [("([^0-9])([.,])", "$1 $2 "), ("([.,])([^0-9])", " $1 $2"), ("([0-9])(-)", "$1 $2 ")]
            .map(|(pattern, spaced)| (Regex::new(pattern).expect("a valid pattern"), spaced))
    });
    let text = isolate(&text, |c| c.is_ascii_punctuation() && !"'-.,".contains(c));
    words(&RULES.iter().fold(text, |text, (rule, spaced)| rule.replace_all(&text, *spaced).into()))
}

fn isolate(text: &str, stands_alone: impl Fn(char) -> bool) -> String {
    let mut spaced = String::with_capacity(text.len());
    for character in text.chars() {
        match stands_alone(character) {
            true => spaced.extend([' ', character, ' ']),
            false => spaced.push(character),
        }
    }
    spaced
}

fn words(text: &str) -> Vec<String> {
    text.split_whitespace().map(String::from).collect()
}
