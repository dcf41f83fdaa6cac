//! Finding the data that a stored run was trained on.
//!
//! Release 0.1 took a few things for pairs that no longer are: a header under a name that it did
//! not know or under a two-cell title, a repeated header, and a byte-order mark inside a file. Its
//! runs can only go on with those pairs.

use std::io::{self, Read};

use super::{
    CorpusError, Pair, Reading, Separator, Splits,
    lines::Lines,
    load, names,
    quoting::{Dialect, Row},
    split,
    text::Text,
};
use crate::experiment::Data;

/// The names that release 0.1 knew are the first of today's.
const NAMES: [&[&str]; 2] = [names::CONTEXT.split_at(8).0, names::REPLY.split_at(7).0];

/// As [`load`], for a run that `knows` its data's fingerprint. If the data has changed, the splits
/// are not the run's, which is for the caller to refuse.
pub fn load_stored<'a>(
    data: &Data,
    knows: impl Fn(u64) -> bool,
    mut open: impl FnMut(&str) -> io::Result<Box<dyn Read + 'a>>,
    report: impl FnMut(&Reading),
) -> Result<Splits, CorpusError> {
    let is_known = |splits: &Splits| knows(splits.fingerprint());
    let loaded = load(data, &mut open, report);
    if loaded.as_ref().is_ok_and(is_known) {
        return loaded;
    }
    let mut lines =
        |name: &String| Text::open(name, open(name), &data.encoding).and_then(Lines::read).ok();
    let [train, valid, test] =
        [&data.train, &data.valid, &data.test].map(|source| match &source[..] {
            [table] => table_pairs(&lines(table)?, &data.columns),
            [contexts, replies] => Some(pairs(lines(contexts)?.iter().zip(lines(replies)?.iter()))),
            _ => None,
        });
    let earlier = split(train.unwrap_or_default(), valid, test, data.lowercase);
    earlier.ok().filter(is_known).map_or(loaded, Ok)
}

/// Nothing is checked here, since only the right pairs give the fingerprint.
fn table_pairs(lines: &Lines, picked: &[usize]) -> Option<Vec<Pair>> {
    let dialect = Dialect::of(Separator::Tab, lines);
    let rows = || dialect.rows(lines.iter()).map_while(Result::ok);
    let top = rows().take(6).enumerate().find(|(_, row)| row.filled() > 1);
    let header = top.and_then(|(index, row)| {
        let column = |name: &&str| {
            row.fields.iter().position(|it| it.text.trim().eq_ignore_ascii_case(name))
        };
        let [context, reply] = NAMES.map(|names| names.iter().find_map(column));
        Some((index + 1, [context?, reply?]))
    });
    let (skipped, named) = header.unwrap_or((0, [0, 1]));
    let columns = match picked {
        [context, reply] => [context.checked_sub(1)?, reply.checked_sub(1)?],
        _ => named,
    };
    let sides = |row: Row| {
        let [context, reply] = columns.map(|at| row.fields.get(at).map(|it| it.text.clone()));
        context.zip(reply)
    };
    Some(pairs(rows().skip(skipped).map_while(sides)))
}

fn pairs<S: AsRef<str>>(rows: impl Iterator<Item = (S, S)>) -> Vec<Pair> {
    let text = |side: S| side.as_ref().trim().to_owned();
    let pairs = rows.map(|(context, reply)| Pair { context: text(context), reply: text(reply) });
    pairs.filter(|pair| !pair.context.is_empty() && !pair.reply.is_empty()).collect()
}
