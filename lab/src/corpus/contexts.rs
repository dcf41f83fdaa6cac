//! Which contexts a model was trained on, so that its test set can be checked without that text.

use xxhash_rust::xxh3::xxh3_64;

use super::{Dialogue, turns};

/// A set of contexts, kept as their 64-bit hashes.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ContextSet {
    /// The hashes are in rising order, and each is there once.
    hashes: Vec<u64>,
    /// False if the set lacks contexts that can no longer be read.
    pub complete: bool,
}

impl ContextSet {
    pub fn of(dialogues: &[Dialogue]) -> Self {
        Self::sorted(dialogues.iter().map(Self::hash).collect(), true)
    }

    /// Stands for contexts of which nothing is known.
    pub fn unknown() -> Self {
        Self { hashes: Vec::new(), complete: false }
    }

    fn sorted(mut hashes: Vec<u64>, complete: bool) -> Self {
        hashes.sort_unstable();
        hashes.dedup();
        Self { hashes, complete }
    }

    /// Run folders store these hashes: never change it.
    pub fn hash(dialogue: &Dialogue) -> u64 {
        xxh3_64(turns::flatten(&dialogue.context).as_bytes())
    }

    pub fn contains(&self, hash: u64) -> bool {
        self.hashes.binary_search(&hash).is_ok()
    }

    /// How many of `hashes` are in the set, if that can be known.
    pub fn count(&self, hashes: &[u64]) -> Option<usize> {
        self.complete.then(|| hashes.iter().filter(|&&hash| self.contains(hash)).count())
    }

    pub fn union(&self, other: &Self) -> Self {
        Self::sorted([&self.hashes[..], &other.hashes].concat(), self.complete && other.complete)
    }

    /// Little-endian 64-bit numbers: the count of hashes, 1 if the set is complete, and the hashes.
    pub fn to_bytes(&self) -> Vec<u8> {
        let head = [self.hashes.len() as u64, self.complete.into()];
        head.iter().chain(&self.hashes).flat_map(|number| number.to_le_bytes()).collect()
    }

    /// `None` for a file that is damaged.
    pub fn from_bytes(bytes: &[u8]) -> Option<Self> {
        let mut numbers = bytes.as_chunks().0.iter().map(|bytes| u64::from_le_bytes(*bytes));
        let (count, complete) = (numbers.next()?, numbers.next()? == 1);
        let hashes: Vec<u64> = numbers.collect();
        (count == hashes.len() as u64 && hashes.is_sorted_by(|a, b| a < b))
            .then_some(Self { hashes, complete })
    }
}
