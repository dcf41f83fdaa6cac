//! Pairs each context with other contexts, against whose references relevance is measured.

use crate::experiment::random::{Key, Purpose};

/// With this many pairs, another choice of them moves relevance by about 0.05.
const PAIRS: usize = 30_000;
/// Fewer pairs are taken where they would hold more references than this.
const MOST_REFERENCES: usize = 3_000_000;

/// The contexts stand in a shuffled ring, and each is paired with the few that follow it. So every
/// context's references are used equally often, and a constant reply has no relevance at all.
pub(super) struct Others {
    ring: Vec<usize>,
    /// Each context's place in the ring.
    places: Vec<usize>,
    /// How many others each context has.
    pub count: usize,
}

impl Others {
    pub fn new(contexts: usize, references: usize) -> Self {
        let (key, mut ring) = (Key::new(0, Purpose::Relevance), Vec::from_iter(0..contexts));
        ring.sort_by_cached_key(|&context| key.with(context as u32));
        let mut places = vec![0; contexts];
        ring.iter().enumerate().for_each(|(place, &context)| places[context] = place);
        let wanted =
            PAIRS.div_ceil(contexts.max(1)).min(MOST_REFERENCES.div_ceil(references.max(1)));
        Self { ring, places, count: wanted.min(contexts.saturating_sub(1)) }
    }

    pub fn of(&self, context: usize) -> impl Iterator<Item = usize> {
        (1..=self.count).map(move |step| self.ring[(self.places[context] + step) % self.ring.len()])
    }
}
