//! Grouping pairs by context, and holding whole contexts out.

use rustc_hash::FxHashMap;

use super::{ContextSet, CorpusError, Dialogue, Pair, Part, Splits};
use crate::random::{Key, Purpose};

/// One context in this many is held out for a split that is not given and has no size.
const ONE_IN: usize = 20;
const MOST_HELD_OUT: usize = 1000;

/// The pairs to hold out, where 0 takes the usual share of the contexts.
#[derive(Clone, Copy, Default)]
pub(super) struct Sizes {
    pub valid: usize,
    pub test: usize,
    pub seed: u32,
}

/// Normalises the pairs and gathers each context's replies, in the order in which both first appear.
fn group(mut pairs: Vec<Pair>, lowercase: bool) -> Vec<Dialogue> {
    pairs.iter_mut().for_each(|pair| pair.normalise(lowercase));
    gather(pairs)
}

/// Groups pairs that were made in memory, and holds out the usual share for what is not given.
pub fn split(
    train: Vec<Pair>,
    valid: Option<Vec<Pair>>,
    test: Option<Vec<Pair>>,
    lowercase: bool,
) -> Result<Splits, CorpusError> {
    let group = |pairs| group(pairs, lowercase);
    hold_out(group(train), valid.map(group), test.map(group), Sizes::default(), None)
}

/// Numbers the contexts as they first appear. Gives each pair's number, and each context's pairs.
pub(super) fn places(pairs: &[Pair]) -> (Vec<usize>, Vec<usize>) {
    let (mut known, mut counts) = (FxHashMap::<&str, usize>::default(), Vec::new());
    let places = pairs.iter().map(|pair| {
        let place = *known.entry(&pair.context).or_insert(counts.len());
        counts.resize(known.len(), 0);
        counts[place] += 1;
        place
    });
    (places.collect(), counts)
}

/// Moves the texts and allocates each list once, since there may be millions.
pub(super) fn gather(pairs: Vec<Pair>) -> Vec<Dialogue> {
    let (places, counts) = places(&pairs);
    let mut dialogues = Vec::with_capacity(counts.len());
    for (Pair { context, reply }, place) in pairs.into_iter().zip(places) {
        if place == dialogues.len() {
            dialogues.push(Dialogue { context, replies: Vec::with_capacity(counts[place]) });
        }
        dialogues[place].replies.push(reply);
    }
    dialogues
}

/// Holds out of `train` whatever is not given: the contexts of lowest hash, for the test split and
/// then for validation. The choice depends on their text and the split's own seed alone, so every
/// run's seed is scored on the same test set. All parts keep their order. A context that a
/// fork's `ancestors` were trained on stays in `train`.
pub(super) fn hold_out(
    mut train: Vec<Dialogue>,
    valid: Option<Vec<Dialogue>>,
    test: Option<Vec<Dialogue>>,
    sizes: Sizes,
    ancestors: Option<&ContextSet>,
) -> Result<Splits, CorpusError> {
    let all = [("training", Some(&train)), ("test", test.as_ref()), ("validation", valid.as_ref())];
    if let Some((name, _)) = all.iter().find(|(_, split)| split.is_some_and(Vec::is_empty)) {
        return Err(CorpusError::EmptySplit(name));
    }
    let wanted = [(Part::Test, sizes.test, &test), (Part::Valid, sizes.valid, &valid)];
    let wanted: Vec<_> = wanted.into_iter().filter(|(.., given)| given.is_none()).collect();
    if train.len() <= wanted.len() {
        return Err(CorpusError::TooFewContexts { found: train.len(), needed: wanted.len() + 1 });
    }

    let mut parts = vec![Part::Train; train.len()];
    let mut ranked = if wanted.is_empty() { Vec::new() } else { rank(&train, sizes.seed) };
    if let Some(ancestors) = ancestors {
        ranked.retain(|&place| !ancestors.contains(ContextSet::hash(&train[place])));
    }
    let all_may_go = ranked.len() == train.len();
    let share = ((train.len() + ONE_IN / 2) / ONE_IN).clamp(1, MOST_HELD_OUT);
    for (at, &(part, size, _)) in wanted.iter().enumerate() {
        let room = match wanted.get(at + 1) {
            Some((_, 0, _)) => ranked.len() / 2,
            later => ranked.len().saturating_sub(later.is_some().into()),
        };
        if room == 0 {
            return Err(CorpusError::AllTrainedOn);
        }
        let held = match size {
            0 => ranked.drain(..share.min(room)).collect(),
            _ => fill(&mut ranked, size, |place| train[place].replies.len()),
        };
        held.into_iter().for_each(|place| parts[place] = part);
        if ranked.is_empty() && all_may_go {
            let pairs = train.iter().map(|dialogue| dialogue.replies.len()).sum();
            let (valid_size, test_size) = (sizes.valid, sizes.test);
            return Err(CorpusError::TooFewPairs { pairs, valid_size, test_size });
        }
    }

    let mut marks = parts.iter();
    let held = train.extract_if(.., |_| marks.next() != Some(&Part::Train));
    let (mut valid, mut test) = (valid.unwrap_or_default(), test.unwrap_or_default());
    for (dialogue, &part) in held.zip(parts.iter().filter(|&&part| part != Part::Train)) {
        if part == Part::Test { &mut test } else { &mut valid }.push(dialogue);
    }
    Ok(Splits { train, valid, test })
}

/// The dialogues' places, by the hash of their contexts.
fn rank(dialogues: &[Dialogue], seed: u32) -> Vec<usize> {
    let key = Key::new(seed, Purpose::Split);
    let mut ranked: Vec<_> = (dialogues.iter().zip(0..))
        .map(|(dialogue, place)| (key.with_text(&dialogue.context), &dialogue.context, place))
        .collect();
    ranked.sort_unstable();
    ranked.into_iter().map(|(.., place)| place).collect()
}

/// Takes the first dialogues that fit into `size` pairs, or the very first if none does.
fn fill(ranked: &mut Vec<usize>, size: usize, pairs: impl Fn(usize) -> usize) -> Vec<usize> {
    let mut room = size;
    let fits =
        |place: &mut usize| room.checked_sub(pairs(*place)).map(|left| room = left).is_some();
    let held: Vec<_> = ranked.extract_if(.., fits).collect();
    if held.is_empty() { vec![ranked.remove(0)] } else { held }
}
