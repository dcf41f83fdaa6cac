//! Grouping pairs by context, and holding whole contexts out.

use rustc_hash::FxHashMap;
use unicode_normalization::{UnicodeNormalization, is_nfc};

use super::{CorpusError, Pair};
use crate::random::{Key, Purpose};

/// One context in this many is held out for each split that is not given.
const ONE_IN: usize = 20;
const MOST_HELD_OUT: usize = 1000;

/// A context with all its references.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Dialogue {
    pub context: String,
    pub replies: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Splits {
    pub train: Vec<Dialogue>,
    pub valid: Vec<Dialogue>,
    pub test: Vec<Dialogue>,
}

/// Text as a model reads it: composed, so that an accent is the same however it was saved, and
/// lower-cased if asked.
pub fn normalise(text: String, lowercase: bool) -> String {
    let text = if is_nfc(&text) { text } else { text.nfc().collect() };
    if lowercase { text.to_lowercase() } else { text }
}

/// Gathers each context's replies, in the order in which both first appear.
pub fn group(pairs: Vec<Pair>, lowercase: bool) -> Vec<Dialogue> {
    let case = |text| normalise(text, lowercase);
    let mut places = FxHashMap::default();
    let mut dialogues = Vec::new();
    for Pair { context, reply } in pairs {
        let place = *places.entry(case(context)).or_insert_with_key(|context| {
            dialogues.push(Dialogue { context: context.clone(), replies: Vec::new() });
            dialogues.len() - 1
        });
        dialogues[place].replies.push(case(reply));
    }
    dialogues
}

/// Holds out of `train` whatever is not given. The choice depends on the contexts' text alone, so
/// every seed is scored on the same test set.
pub fn split(
    train: Vec<Pair>,
    valid: Option<Vec<Pair>>,
    test: Option<Vec<Pair>>,
    lowercase: bool,
) -> Result<Splits, CorpusError> {
    let mut train = group(train, lowercase);
    if train.is_empty() {
        return Err(CorpusError::EmptySplit("training"));
    }
    let needed = 1 + usize::from(valid.is_none()) + usize::from(test.is_none());
    if train.len() < needed {
        return Err(CorpusError::TooFewContexts { found: train.len(), needed });
    }
    let share = ((train.len() + ONE_IN / 2) / ONE_IN).clamp(1, MOST_HELD_OUT);
    let mut take = |name, given: Option<Vec<Pair>>| match given {
        Some(pairs) if pairs.is_empty() => Err(CorpusError::EmptySplit(name)),
        Some(pairs) => Ok(group(pairs, lowercase)),
        None => Ok(hold_out(&mut train, share)),
    };
    let (test, valid) = (take("test", test)?, take("validation", valid)?);
    Ok(Splits { train, valid, test })
}

/// Removes the `count` dialogues of lowest hash. Both parts keep their order.
fn hold_out(dialogues: &mut Vec<Dialogue>, count: usize) -> Vec<Dialogue> {
    let key = Key::new(0, Purpose::Split);
    let mut ranked: Vec<_> = (dialogues.iter().zip(0..))
        .map(|(dialogue, place)| (key.with_text(&dialogue.context), &dialogue.context, place))
        .collect();
    ranked.sort_unstable();
    let mut held = vec![false; dialogues.len()];
    for &(_, _, place) in &ranked[..count] {
        held[place] = true;
    }
    let mut held = held.into_iter();
    dialogues.extract_if(.., |_| held.next() == Some(true)).collect()
}

impl Splits {
    /// 64-bit FNV-1a of every text in order, with each list's and text's length before it as eight
    /// little-endian bytes. Checkpoints store it: never change it.
    pub fn fingerprint(&self) -> u64 {
        let bytes = |hash: u64, bytes: &[u8]| {
            let step =
                |hash: u64, &byte: &u8| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
            bytes.iter().fold(hash, step)
        };
        let length = |hash, length: usize| bytes(hash, &(length as u64).to_le_bytes());
        let text = |hash, text: &String| bytes(length(hash, text.len()), text.as_bytes());
        let mut hash = 0xcbf2_9ce4_8422_2325;
        for split in [&self.train, &self.valid, &self.test] {
            hash = length(hash, split.len());
            for Dialogue { context, replies } in split {
                hash = replies.iter().fold(length(text(hash, context), replies.len()), text);
            }
        }
        hash
    }
}
