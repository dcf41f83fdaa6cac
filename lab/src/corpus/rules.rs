//! The cleaning of the paper's section 4.1.1, and the usual one for WMT'14. A word is whatever
//! stands between white space. Cleaning a cleaned corpus drops nothing more.

use std::ops::RangeInclusive;

use rustc_hash::FxHashSet;

use super::{DropReason, Pair, Part, Reading, split::places};
use crate::{
    experiment::{Data, Rules},
    random::{Key, Purpose},
};

pub(super) const REDDIT_WORDS: RangeInclusive<usize> = 3..=64;
pub(super) const MOST_REPLIES: usize = 20;
pub(super) const MOST_WORDS: usize = 250;

pub(super) fn clean(reading: &mut Reading, data: &Data) {
    let each = |rule: fn(&Pair) -> _| move |pairs: &[Pair]| pairs.iter().map(rule).collect();
    match data.rules {
        Rules::None => {}
        Rules::Stc => reading.sift(each(contained)),
        Rules::Reddit => {
            reading.sift(each(reddit_length));
            reading.sift(duplicates);
            reading.sift(|pairs| surplus_replies(pairs, data.split_seed));
        }
        // A score on part of a standard test set compares with no published one.
        Rules::Wmt14 if reading.part == Part::Test => {}
        Rules::Wmt14 => reading.sift(each(translation_length)),
    }
}

fn contained(Pair { context, reply }: &Pair) -> Option<DropReason> {
    (context.contains(reply) || reply.contains(context)).then_some(DropReason::Contained)
}

/// Counts the words of a pair's shorter side and of its longer side.
fn words(pair: &Pair) -> (usize, usize) {
    let [context, reply] = [&pair.context, &pair.reply].map(|text| text.split_whitespace().count());
    (context.min(reply), context.max(reply))
}

fn reddit_length(pair: &Pair) -> Option<DropReason> {
    match words(pair) {
        (shorter, _) if shorter < *REDDIT_WORDS.start() => Some(DropReason::TooFewWords),
        (_, longer) if longer > *REDDIT_WORDS.end() => Some(DropReason::TooManyWords),
        _ => None,
    }
}

fn translation_length(pair: &Pair) -> Option<DropReason> {
    match words(pair) {
        (_, longer) if longer > MOST_WORDS => Some(DropReason::TooLongToTranslate),
        (shorter, longer) if 2 * longer > 3 * shorter => Some(DropReason::LengthRatio),
        _ => None,
    }
}

fn duplicates(pairs: &[Pair]) -> Vec<Option<DropReason>> {
    let mut seen = FxHashSet::default();
    pairs.iter().map(|pair| (!seen.insert(pair)).then_some(DropReason::Duplicate)).collect()
}

/// Keeps each context's replies of lowest hash: a random choice, whatever the order of the file.
fn surplus_replies(pairs: &[Pair], seed: u32) -> Vec<Option<DropReason>> {
    let ((places, counts), key) = (places(pairs), Key::new(seed, Purpose::Cleaning));
    let mut ranked: Vec<_> = (pairs.iter().zip(places).enumerate())
        .filter(|(_, (_, place))| counts[*place] > MOST_REPLIES)
        .map(|(index, (Pair { context, reply }, place))| {
            (place, key.with_text(context).with_text(reply), reply, index)
        })
        .collect();
    ranked.sort_unstable();
    let mut reasons = vec![None; pairs.len()];
    for &(.., index) in ranked.chunk_by(|a, b| a.0 == b.0).flat_map(|all| &all[MOST_REPLIES..]) {
        reasons[index] = Some(DropReason::TooManyReplies);
    }
    reasons
}
