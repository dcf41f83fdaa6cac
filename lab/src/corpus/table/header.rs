//! Finding the row that names a table's columns.

use std::borrow::Cow;

use super::quoting::{Malformed, Row};
use crate::{
    corpus::{
        CorpusError,
        names::{self, Sides, trim},
    },
    experiment::{Column, Data, HasHeader},
    metrics::is_cjk,
};

/// How many rows of titles a spreadsheet may have above its header.
const MOST_TITLES: usize = 9;
/// The rows that show whether the first is unlike the others.
const SAMPLE: usize = 100;
/// A first row that has one of these is somebody speaking.
const SMALL_TALK: &str = "hi hello hey yes no ok okay thanks thank bye good sorry \
    hola bonjour salut hallo ciao olá привет 你好 您好 谢谢 こんにちは 안녕";

pub(super) struct Header {
    pub row: Row,
    /// The row above is a whole pair, with nothing to set it apart.
    is_under_a_pair: bool,
}

pub(super) fn keys(row: &Row) -> Vec<Cow<'_, str>> {
    row.fields.iter().map(|field| names::plain(&field.text)).collect()
}

/// The header, if the table has one. With `may_ask`, a first row that could be either is an error.
pub(super) fn find<R: Iterator<Item = Result<Row, Malformed>>>(
    file: &str,
    rows: impl Fn() -> R,
    data: &Data,
    may_ask: bool,
) -> Result<Option<Row>, CorpusError> {
    let mut first = rows().map_while(Result::ok);
    match (data.header, known(rows(), data)) {
        (HasHeader::No, _) => Ok(None),
        (_, Some(Header { row, is_under_a_pair: false })) => Ok(Some(row)),
        (HasHeader::Yes, _) => Ok(first.next()),
        (_, Some(Header { row, .. })) => Err(CorpusError::PairsAboveHeader {
            file: file.into(),
            line: row.line,
            row: row.show(),
        }),
        (_, None) => match first.next().filter(|_| may_ask && !data.literal) {
            Some(row) if stands_out(&row, first.take(SAMPLE).collect()) => {
                Err(CorpusError::MaybeHeader { file: file.into(), line: row.line, row: row.show() })
            }
            _ => Ok(None),
        },
    }
}

/// A row near the top whose names are known: those of the sides, those that the user has picked, or
/// others that are usual in a header.
pub(super) fn known(
    rows: impl Iterator<Item = Result<Row, Malformed>>,
    data: &Data,
) -> Option<Header> {
    let picked =
        data.columns.iter().flat_map(Column::fields).filter(|it| it.parse::<u32>().is_err());
    let picked: Vec<_> = picked.map(|name| names::plain(&name).into_owned()).collect();
    let mut rows: Vec<_> = rows.take(MOST_TITLES + 1).map_while(Result::ok).collect();
    let is_under_a_pair = |place: usize| {
        let (row, above) = (&rows[place], rows[..place].last());
        above.is_some_and(|above| {
            let whole = above.fields.len() == row.fields.len() && above.filled() > 1;
            whole && above.filled() >= row.filled() && above.line + 1 == row.line
        })
    };
    let is_named = |row: &Row| {
        let keys = keys(row);
        Sides::named(&keys, data.literal).are_both_there()
            || keys.len() > 1 && picked.iter().any(|name| keys.contains(&name.into()))
    };
    let is_usual = |&place: &usize| {
        !data.literal && has_usual_names(&rows[place]) && !(0..=place).any(is_under_a_pair)
    };
    let place = rows.iter().position(is_named).or_else(|| (0..rows.len()).find(is_usual))?;
    Some(Header { is_under_a_pair: is_under_a_pair(place), row: rows.swap_remove(place) })
}

pub(super) fn has_usual_names(row: &Row) -> bool {
    let keys = keys(row);
    let filled = || keys.iter().filter(|key| !key.is_empty());
    // Without names, pandas numbers the columns from 0.
    let are_numbered = filled().zip(0..).all(|(key, number)| key.parse() == Ok(number));
    let is_sure = |key: &Cow<str>| Sides::of_key(key, false).is_any_there();
    // pandas leaves the name of its index empty.
    let has_two = row.filled() > 1 || keys.len() == 2 && keys[0].is_empty();
    has_two && (are_numbered || keys == ["q", "a"])
        || has_two
            && is_all_names(row)
            && (filled().all(|key| names::is_title(key))
                || filled().any(is_sure)
                || names::two_languages(&keys).is_some())
}

/// Whether a row of names has sentences under it, which is how a header looks in any language.
fn stands_out(first: &Row, others: Vec<Row>) -> bool {
    let is_small_talk =
        |key: &Cow<str>| key.split('_').any(|word| SMALL_TALK.split(' ').any(|it| it == word));
    let alike = others.iter().filter(|row| is_all_names(row)).count();
    first.filled() > 1
        && is_all_names(first)
        && !keys(first).iter().any(is_small_talk)
        && others.len() > 1
        && 10 * alike <= others.len()
}

fn is_all_names(row: &Row) -> bool {
    row.fields.iter().all(|field| field.is_blank() || is_name(trim(&field.text)))
}

/// A word or two, with none of a sentence's punctuation.
fn is_name(cell: &str) -> bool {
    let is_plain = |it: char| !it.is_ascii_punctuation() && !"。！？，…¿¡।،؟".contains(it);
    let width: usize = cell.chars().map(|it| if is_cjk(it) { 6 } else { 1 }).sum();
    width <= 24
        && cell.split(' ').count() <= 2
        && cell.contains(char::is_alphabetic)
        && cell.chars().all(|it| is_plain(it) || "_-:/()".contains(it))
}
