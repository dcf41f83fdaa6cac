//! How often each piece occurs, in bounded memory.

use std::cmp::Reverse;

use adapbridge_lab::random::Key;
use rustc_hash::{FxHashMap, FxHashSet};

use super::pieces::Splitter;

/// Distinct chunks that are counted before they are cut into pieces.
const CHUNKS_AT_ONCE: usize = 900_000;
/// Bytes. Merging takes time with the square of a piece's length, and no word is near this long.
const LONGEST_PIECE: usize = 4096;

/// Each distinct piece, and how often it occurs.
pub type Counts = FxHashMap<String, u64>;

/// Counts are exact until `4 × wanted` distinct pieces are seen. Then the rarest are forgotten, as
/// in text without spaces nearly every phrase is new.
pub fn count_pieces<'a>(
    texts: impl Iterator<Item = (&'a str, u64)>,
    splitter: &Splitter,
    wanted: usize,
) -> Counts {
    let (mut chunks, mut counts) = (FxHashMap::<&str, u64>::default(), Counts::default());
    let mut texts = texts.peekable();
    while let Some((text, count)) = texts.next() {
        text.split_whitespace().for_each(|chunk| *chunks.entry(chunk).or_default() += count);
        if chunks.len() < CHUNKS_AT_ONCE && texts.peek().is_some() {
            continue;
        }
        if counts.len() > 4 * wanted {
            counts = commonest(counts, 2 * wanted);
        }
        for (chunk, count) in chunks.drain() {
            splitter.for_each_piece(chunk, |piece| match counts.get_mut(piece) {
                Some(total) => *total += count,
                None => drop(counts.insert(piece.into(), count)),
            });
        }
    }
    counts
}

/// The `most` commonest pieces. The others give only their characters, so that the alphabet is
/// whole.
pub fn commonest(counts: Counts, most: usize) -> Counts {
    // A hash breaks ties, since their text would favour the start of the alphabet.
    let rank = |(piece, count): (String, u64)| {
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
    alphabet.into_iter().map(|character| (character.into(), 1)).chain(kept).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rare_or_overlong_piece_leaves_only_its_characters() {
        let long = "z".repeat(LONGEST_PIECE + 1);
        let counts = [("the", 9), ("a", 5), ("ab", 2), (&long, 99)];
        let counts = counts.map(|(piece, count)| (piece.to_owned(), count));
        let mut kept = Vec::from_iter(commonest(counts.into_iter().collect(), 2));
        kept.sort();
        assert_eq!(kept, [("a", 5), ("b", 1), ("the", 9), ("z", 1)].map(|(a, b)| (a.into(), b)));
    }
}
