//! Which of a table's columns are the context and the reply.

use super::{
    header::keys,
    quoting::Row,
    shape::{Contents, Shape},
};
use crate::{
    corpus::{
        CorpusError,
        names::{self, Sides},
        text::excerpt,
    },
    experiment::{Column, Data, Separator},
};

/// The places of the context's columns, and those of the reply's.
pub(super) type Places = [Vec<usize>; 2];

/// `first` is the first row, which is the header if the table has one. `shape` is that of the pairs.
pub(super) fn choose(
    file: &str,
    (first, is_header): (&Row, bool),
    (shape, separator): (&Shape, Separator),
    data: &Data,
) -> Result<Places, CorpusError> {
    let (file, row, width) = (file.to_owned(), first.show(), first.fields.len());
    let keys = if is_header { keys(first) } else { Vec::new() };
    if !data.columns.is_empty() {
        let named = |name: &str| keys.iter().position(|key| *key == names::plain(name));
        let numbered =
            |name: &str| name.parse::<usize>().ok()?.checked_sub(1).filter(|&at| at < width);
        let place = |name: String| numbered(&name).or_else(|| named(&name)).ok_or(name);
        let places = |column: &Column| match place(column.to_string()) {
            Ok(whole) if !column.fields().is_empty() => Ok(vec![whole]),
            _ => column.fields().into_iter().map(place).collect(),
        };
        return match data.columns.iter().map(places).collect::<Result<Vec<Vec<_>>, String>>() {
            Ok(sides) => Places::try_from(sides).map_err(|_| CorpusError::OneSide { file }),
            Err(name) => Err(CorpusError::NoSuchColumn { file, name: excerpt(&name), width, row }),
        };
    }

    let sides = Sides::named(&keys, data.literal);
    if let (true, Some(reply)) = (sides.are_both_there(), sides.reply) {
        return Ok([sides.context, vec![reply]]);
    }
    if let Some(languages) = names::two_languages(&keys) {
        return Ok(languages.map(|place| vec![place]));
    }
    let contents = |place: usize| shape.columns.get(place).copied().unwrap_or_default();
    let holds_text = |&place: &usize| match keys.get(place) {
        Some(key) => contents(place) > Contents::Numbers && !names::is_label(key),
        None if place == 0 => data.literal || !shape.starts_with_row_numbers(),
        // Spreadsheets export the empty columns that somebody once touched.
        None => place == 1 || contents(place) > Contents::Nothing,
    };
    let texts: Vec<usize> = (0..width).filter(holds_text).collect();
    let pair = shape.likeliest_pair().map(|place| place + 1);
    match texts[..] {
        [a, b] if sides.reply == Some(a) || sides.context == [b] => Ok([vec![b], vec![a]]),
        [a, b] if is_header || a == 0 && b == 1 => Ok([vec![a], vec![b]]),
        [] if shape.widths.is_empty() => Err(CorpusError::NoPairs { file }),
        [] | [_] => Err(CorpusError::OneText { file, row, pair }),
        _ => Err(CorpusError::AmbiguousColumns { file, width, row, pair, separator }),
    }
}
