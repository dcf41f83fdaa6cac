//! How much of a text a tokeniser does not know.
//!
//! Every unknown word or character becomes one and the same token, which is easy to predict. So a
//! model gets a fine perplexity on text that it cannot read at all.

use adapbridge_shaders::token::{FIRST_WORD, UNKNOWN};
use rustc_hash::FxHashSet;

use super::{Source, Vocabulary};

/// A count of tokens or of letters, and of the unknown ones among them.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct UnknownShare {
    pub unknown: usize,
    pub all: usize,
}

impl UnknownShare {
    fn of(unknown: impl Iterator<Item = bool>) -> Self {
        unknown
            .map(|unknown| Self { unknown: unknown.into(), all: 1 })
            .fold(Self::default(), Self::plus)
    }

    pub fn plus(self, other: Self) -> Self {
        Self { unknown: self.unknown + other.unknown, all: self.all + other.all }
    }

    pub fn percent(self) -> f64 {
        100.0 * self.unknown as f64 / self.all.max(1) as f64
    }

    /// Whether over half is unknown, so that a score or a reply would say nothing about the text.
    pub fn is_too_large(self) -> bool {
        2 * self.unknown > self.all
    }
}

impl Vocabulary {
    /// Counts the tokens of some sentences. A space that is a token by itself is left out, since
    /// every tokeniser knows it.
    pub fn unknown_tokens<'a>(
        &self,
        sentences: impl Iterator<Item = &'a Vec<u32>>,
    ) -> UnknownShare {
        let Source::Learnt(tokenizer) = &self.source else { return UnknownShare::default() };
        let space = tokenizer.space();
        let tokens = sentences.flatten().filter(|&&id| Some(id) != space);
        UnknownShare::of(tokens.map(|&id| id == UNKNOWN))
    }

    /// Counts the letters of some texts. A letter is unknown if no token holds it, as in another
    /// script. Unlike unknown tokens, these do not come from a few rare words.
    pub fn unknown_letters<'a>(&self, texts: impl Iterator<Item = &'a str>) -> UnknownShare {
        if self.pretrained().is_some() {
            return UnknownShare::default();
        }
        let letters = |text: &'a str| text.chars().filter(|it| it.is_alphabetic());
        let words = self.pieces[FIRST_WORD as usize..].iter();
        let known: FxHashSet<char> =
            words.flat_map(|piece| piece.chars()).flat_map(char::to_lowercase).collect();
        let letters = texts.flat_map(letters).flat_map(char::to_lowercase);
        UnknownShare::of(letters.map(|letter| !known.contains(&letter)))
    }
}
