//! Finds replies that have collapsed into repetition, such as `i i i i i` or `I''t know`.
//!
//! People repeat some things too, such as `...`, `ha ha` or `哈哈哈`. So a reply counts as garbled
//! only if it repeats a word or a character more times in a row than the references usually do.

use rustc_hash::FxHashMap;

use super::tokens::{is_cjk, tokens};
use crate::experiment::Tokenize;

/// The references "usually" repeat something as often as all but its longest 1 in this many
/// streaks do, so that one typing mistake in a large test set excuses nothing.
const RARE_STREAK: usize = 100;
/// Replies have collapsed when their share of garbled texts exceeds the references' by this much.
const COLLAPSED_SHARE: f64 = 0.1;
/// Fewer garbled replies than this can be chance, however small the test set is.
const FEWEST_GARBLED: usize = 3;

/// What a streak repeats. Characters are counted as well as words, because a repeated token can
/// lie inside a word.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Unit {
    Word(String),
    Character(char),
}

impl Unit {
    /// The longest streak that is normal whatever the references hold. Chinese doubles characters
    /// to make words, and numbers and addresses such as `1000` and `www` triple them.
    fn normal_streak(&self) -> usize {
        match self {
            Self::Word(word) if word.starts_with(is_cjk) => 2,
            Self::Character(character) if character.is_alphanumeric() => 3,
            _ => 1,
        }
    }
}

/// Each word and each character of a text, with the number of times that it stands there in a row.
fn streaks(text: &str) -> Vec<(Unit, usize)> {
    let text = text.to_lowercase();
    let words = tokens(&text, Tokenize::Mteval13a).into_iter().map(Unit::Word);
    let units: Vec<Unit> = words.chain(text.chars().map(Unit::Character)).collect();
    let streaks = units.chunk_by(Unit::eq).map(|streak| (streak[0].clone(), streak.len()));
    streaks.filter(|(unit, _)| *unit != Unit::Character(' ')).collect()
}

/// Judges replies against the repetition that is usual in one test set's references.
pub struct CollapseDetector {
    usual_streaks: FxHashMap<Unit, usize>,
    garbled_reference_share: f64,
}

/// The evidence that a run's replies have collapsed.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Collapse<'a> {
    /// The number of garbled replies.
    pub garbled: usize,
    /// The garbled reply that repeats something the most times in a row.
    pub example: &'a str,
}

impl CollapseDetector {
    pub fn new(references: &[&str]) -> Self {
        let mut lengths = FxHashMap::<Unit, Vec<usize>>::default();
        for (unit, length) in references.iter().flat_map(|text| streaks(text)) {
            lengths.entry(unit).or_default().push(length);
        }
        let usual = |(unit, mut lengths): (Unit, Vec<usize>)| {
            let place = lengths.len() - 1 - lengths.len() / RARE_STREAK;
            (unit, *lengths.select_nth_unstable(place).1)
        };
        let usual_streaks = lengths.into_iter().map(usual).collect();
        let detector = Self { usual_streaks, garbled_reference_share: 0.0 };
        let garbled = references.iter().filter(|text| detector.is_garbled(text)).count();
        Self {
            garbled_reference_share: garbled as f64 / references.len().max(1) as f64,
            ..detector
        }
    }

    /// Returns `None` unless clearly more of the replies than of the references are garbled.
    pub fn check<'a>(&self, replies: &[&'a str]) -> Option<Collapse<'a>> {
        let garbled: Vec<_> =
            replies.iter().copied().filter(|text| self.is_garbled(text)).collect();
        let excess = garbled.len() as f64 / replies.len() as f64 - self.garbled_reference_share;
        let longest_streak = |text: &&str| streaks(text).iter().map(|streak| streak.1).max();
        let example = garbled.iter().copied().max_by_key(longest_streak)?;
        (garbled.len() >= FEWEST_GARBLED && excess >= COLLAPSED_SHARE)
            .then_some(Collapse { garbled: garbled.len(), example })
    }

    fn is_garbled(&self, text: &str) -> bool {
        streaks(text).iter().any(|(unit, length)| {
            *length > unit.normal_streak()
                && self.usual_streaks.get(unit).is_none_or(|usual| length > usual)
        })
    }
}
