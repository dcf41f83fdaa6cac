//! How often each piece occurs, in bounded memory.

use std::cmp::Reverse;

use adapbridge_lab::random::Key;
use compact_str::CompactString;
use rustc_hash::{FxHashMap, FxHashSet};

use super::pieces::Splitter;

/// Bytes of distinct chunks that are counted before they are cut into pieces.
const BYTES_AT_ONCE: usize = 100 << 20;
/// Bytes. Merging takes time with the square of a piece's length, and no word is near this long.
const LONGEST_PIECE: usize = 4096;

/// Each distinct text, and how often it occurs. A word is stored inside the table, since cache
/// misses are most of the cost.
pub type Counts = FxHashMap<CompactString, u64>;

/// Returns the bytes by which `counts` grew.
#[inline]
fn add(counts: &mut Counts, text: &str, count: u64) -> usize {
    if let Some(total) = counts.get_mut(text) {
        *total += count;
        return 0;
    }
    counts.insert(text.into(), count);
    size_of::<(CompactString, u64)>() + text.len()
}

/// Counts are exact for a few million distinct chunks. Beyond, as in text without spaces, where
/// nearly every phrase is new, the pieces far below the `wanted` commonest are forgotten.
pub fn count_pieces<'a>(
    texts: impl Iterator<Item = (&'a str, u64)>,
    splitter: &Splitter,
    wanted: usize,
) -> Counts {
    let (mut texts, mut counts) = (texts.peekable(), Counts::default());
    while texts.peek().is_some() {
        if counts.len() > 4 * wanted {
            counts = commonest(counts, 2 * wanted);
        }
        let (mut chunks, mut bytes) = (Counts::default(), 0);
        while let Some((text, count)) = texts.next_if(|_| bytes < BYTES_AT_ONCE) {
            splitter.for_each_chunk(text, |chunk| bytes += add(&mut chunks, chunk, count));
        }
        // Filling a growing table in another's order would crowd parts of it.
        counts.reserve(chunks.len());
        for (chunk, count) in chunks {
            splitter.for_each_piece(&chunk, |piece| _ = add(&mut counts, piece, count));
        }
    }
    counts
}

/// The `most` commonest pieces. The others give only their characters, so that the alphabet is
/// whole.
pub fn commonest(counts: Counts, most: usize) -> Counts {
    // A hash breaks ties, since their text would favour the start of the alphabet.
    let rank = |(piece, count): (CompactString, u64)| {
        (piece.len() > LONGEST_PIECE, Reverse(count), Key::default().with_text(&piece), piece)
    };
    let mut ranked: Vec<_> = counts.into_iter().map(rank).collect();
    let kept = ranked.iter().filter(|(too_long, ..)| !too_long).count().min(most);
    if kept < ranked.len() {
        ranked.select_nth_unstable(kept);
    }
    let alphabet: FxHashSet<char> =
        ranked[kept..].iter().flat_map(|(.., piece)| piece.chars()).collect();
    let kept = ranked.into_iter().take(kept).map(|(_, Reverse(count), _, piece)| (piece, count));
    alphabet
        .into_iter()
        .map(|character| (CompactString::from_iter([character]), 1))
        .chain(kept)
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rare_or_overlong_piece_leaves_only_its_characters() {
        let long = "z".repeat(LONGEST_PIECE + 1);
        let counts = [("the", 9), ("a", 5), ("ab", 2), (&long, 99)];
        let counts = counts.map(|(piece, count)| (CompactString::from(piece), count));
        let mut kept = Vec::from_iter(commonest(counts.into_iter().collect(), 2));
        kept.sort();
        assert_eq!(
            kept,
            [("a", 5), ("b", 1), ("the", 9), ("z", 1)].map(|(a, b)| (CompactString::from(a), b))
        );
    }
}
