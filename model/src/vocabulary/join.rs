//! Where spaces go when tokens become text again.

use adapbridge_lab::{
    experiment::{Experiment, Tokenize, TokenizerKind},
    metrics::is_cjk,
};

use super::SPACE_MARK;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Spacing {
    /// The pieces carry their own spaces.
    Marked,
    /// Words of text that was already segmented: a space between each two.
    Segmented,
    /// Words and punctuation, spaced as prose is.
    Prose,
}

impl Spacing {
    pub fn of(experiment: &Experiment) -> Self {
        match (experiment.data.tokenizer, experiment.decoding.tokenize) {
            (TokenizerKind::Word, Tokenize::Space) => Self::Segmented,
            (TokenizerKind::Word, _) => Self::Prose,
            _ => Self::Marked,
        }
    }

    pub fn join<'a>(self, pieces: impl Iterator<Item = &'a str>) -> String {
        let mut text = String::new();
        for piece in pieces {
            let spaced = match (self, text.chars().next_back(), piece.chars().next()) {
                (Self::Segmented, Some(_), _) => true,
                (Self::Prose, Some(last), Some(next)) => !touch(last, next),
                _ => false,
            };
            if spaced {
                text.push(' ');
            }
            text.push_str(piece);
        }
        if self == Self::Marked { text.replace(SPACE_MARK, " ") } else { text }
    }
}

/// Marks that follow their word without a space: those of Latin, Indic, Arabic, Armenian, Ethiopic,
/// Tibetan, Burmese, Khmer and Mongolian writing.
const CLOSING: &str = ".,!?;:%)]}”…।॥،؛؟۔٪։՝።፣፤፥፦፧།༎၊။។៕៖᠂᠃";

/// Whether prose has no space between these two characters.
pub fn touch(last: char, next: char) -> bool {
    let unspaced_script = |c| is_cjk(c) && !('가'..='힣').contains(&c);
    unspaced_script(last)
        || unspaced_script(next)
        || "([{¿¡“‘$£€#".contains(last)
        || CLOSING.contains(next)
}
