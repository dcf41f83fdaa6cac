//! What to tell of a record in which no pair was found.

use super::Value;
use crate::corpus::{CorpusError, Preview, Purpose, text::excerpt};

/// Each leaf's path, what it was read as, and its text. A record that is a list has numbers for keys.
pub(super) fn leaves(record: &Value) -> Vec<(String, Purpose, String)> {
    let mut leaves = Vec::new();
    for_each_leaf(record, |path, purpose, text, _| {
        leaves.push((path.into(), purpose, excerpt(text)))
    });
    leaves
}

/// The first few paths that hold unread text, each with the length of every such text.
pub(super) fn texts(record: &Value) -> Vec<(String, Vec<usize>)> {
    const MOST: usize = 24;
    let mut found: Vec<(String, Vec<usize>)> = Vec::new();
    for_each_leaf(record, |path, purpose, text, is_text| {
        if is_text && purpose != Purpose::Structure && !text.trim().is_empty() {
            match found.iter().position(|(other, _)| other == path) {
                Some(place) => found[place].1.push(text.len()),
                None => found.extend((found.len() < MOST).then(|| (path.into(), vec![text.len()]))),
            }
        }
    });
    found
}

fn for_each_leaf(record: &Value, mut visit: impl FnMut(&str, Purpose, &str, bool)) {
    let numbered = (1..).zip(record.items()).map(|(number, item)| (format!("{number}"), item));
    let whole = record.items().is_empty().then(|| (String::new(), record));
    for (mut path, value) in numbered.chain(whole) {
        value.for_each_leaf(&mut path, &mut |path, leaf| {
            visit(path, leaf.purpose.get(), &leaf.text, leaf.is_text);
        });
    }
}

/// Advises the two fields with the most text, or one whose list has most of it, as a dialogue would.
pub(super) fn of(file: String, line: usize, record: &Value) -> CorpusError {
    let texts = texts(record);
    let bytes = |place: &usize| texts[*place].1.iter().sum::<usize>();
    let mut longest: Vec<usize> = (0..texts.len()).collect();
    longest.sort_by_key(|place| std::cmp::Reverse(bytes(place)));
    longest.truncate(2);
    if let [first, second] = longest[..]
        && texts[first].1.len() > texts[second].1.len().max(1)
        && bytes(&first) > 2 * bytes(&second)
    {
        longest.pop();
    }
    longest.sort_unstable();
    let has_a_pair = longest.iter().map(|&place| texts[place].1.len()).sum::<usize>() > 1;
    let picked: Vec<_> = longest.iter().map(|&place| &*texts[place].0).collect();
    let mut preview = Preview::default();
    preview.add_row(leaves(record));
    CorpusError::NotARecord {
        file,
        line,
        record: excerpt(&record.to_string()),
        keys: preview.names(),
        columns: has_a_pair.then(|| picked.join(",")),
    }
}
