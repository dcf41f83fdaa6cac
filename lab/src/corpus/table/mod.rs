//! Reading a tab-separated or CSV file.

mod columns;
mod dialect;
mod header;
mod quoting;
mod shape;

use std::borrow::Cow;

use super::{
    CorpusError, DropReason, Format, Preview, Purpose, collector::Collector, lines::Lines,
    names::trim, text::excerpt, turns,
};
use crate::experiment::Separator;
use columns::Places;
use quoting::{Dialect, Malformed, Quoting, Row};
use shape::{Contents, Shape};

pub(super) fn read(lines: Lines, out: &mut Collector) -> Result<(), CorpusError> {
    let (file, data, dialect) = (out.name(), out.data, dialect::find(&lines, out.data)?);
    let from =
        |top| dialect.rows(lines.iter()).filter(move |row| !matches!(row, Ok(r) if r.line < top));
    let start = 1 + usize::from(dialect::hint(&lines).is_some());
    let header = header::find(&file, || from(start), data, !out.follows_a_bare_table());
    let titles = header.as_ref().ok().and_then(Option::as_ref);
    let (top, body) = titles.map_or((start, start), |row| (row.line, row.line + 1));
    let is_first = out.preview.rows == 0;
    if is_first {
        show(&mut out.preview, titles, from(body).flatten());
    }
    let header = header?;

    let malformed = |Malformed(line)| CorpusError::BadQuoting { file: file.clone(), line };
    let Some(first) = from(top).next().transpose().map_err(malformed)? else { return Ok(()) };
    let is_header = |row: &Row| {
        let mut fields = row.fields.iter().zip(&first.fields);
        header.is_some() && fields.all(|(field, title)| trim(&field.text) == trim(&title.text))
    };
    let shape = Shape::of(from(body)).map_err(malformed)?;
    let width = if header.is_some() { first.fields.len() } else { shape.usual().0 };
    if width == 1 || shape.widths.keys().any(|&other| other != width) {
        let odd = from(top).flatten().find(|row| width == 1 || row.fields.len() != width);
        return Err(ragged(&file, &odd.unwrap_or(first), width, dialect.separator));
    }
    let places =
        columns::choose(&file, (&first, header.is_some()), (&shape, dialect.separator), data)?;
    if is_first {
        let shown = out.preview.columns.iter_mut().enumerate();
        shown.for_each(|(place, column)| column.purpose = purpose(&places, place));
    }

    let reading = out.reading(None, Format::Table(dialect.separator));
    reading.header_line = reading.header_line.or(header.as_ref().map(|row| row.line));
    for place in 0..width {
        let purpose = purpose(&places, place);
        if purpose != Purpose::Unused || shape.columns.get(place) > Some(&Contents::Numbers) {
            reading.fields.note(purpose, &title(header.as_ref(), place));
        }
    }
    for row in dialect.rows(lines.take_all()) {
        let row = row.map_err(malformed)?;
        reading.unquoted |= row.fields.iter().any(|field| field.quoted);
        if row.line < top {
            reading.drop_row(row.line, DropReason::AboveHeader);
        } else if !is_header(&row) {
            reading.add(row.line, &side(&row, &places[0]), &side(&row, &places[1]))?;
        } else if row.line > top {
            reading.drop_row(row.line, DropReason::RepeatedHeader);
        }
    }
    Ok(())
}

/// Whether a table that starts with `head` has a row of usual names on top.
pub(super) fn has_header(head: &str) -> bool {
    dialect::SEPARATORS.into_iter().any(|separator| {
        let mut rows = Dialect { separator, quoting: Quoting::Loose }.rows(head.lines());
        matches!(rows.next(), Some(Ok(row)) if header::has_usual_names(&row))
    })
}

fn side<'a>(row: &'a Row, places: &[usize]) -> Cow<'a, str> {
    let text = |place: &usize| &*row.fields[*place].text;
    match places {
        [place] => text(place).into(),
        _ => turns::join_fields(&places.iter().map(text).collect::<Vec<_>>()).into(),
    }
}

fn purpose([context, reply]: &Places, place: usize) -> Purpose {
    match context.iter().position(|&other| other == place) {
        Some(part) => Purpose::Context(part as u8),
        None if reply.contains(&place) => Purpose::Reply,
        None => Purpose::Unused,
    }
}

fn title(header: Option<&Row>, place: usize) -> String {
    let named = header.and_then(|row| row.fields.get(place)).filter(|field| !field.is_blank());
    named.map_or_else(|| format!("column {}", place + 1), |field| trim(&field.text).into())
}

fn show(preview: &mut Preview, header: Option<&Row>, mut rows: impl Iterator<Item = Row>) {
    while let Some(row) = rows.next().filter(|_| !preview.is_full()) {
        let cells = (1..).zip(row.fields);
        preview.add_row(cells.map(|(number, it)| (format!("{number}"), Purpose::Unused, it.text)));
    }
    for (place, column) in preview.columns.iter_mut().enumerate() {
        column.name = excerpt(&title(header, place));
    }
}

fn ragged(file: &str, odd: &Row, expected: usize, separator: Separator) -> CorpusError {
    let (file, line, row) = (file.into(), odd.line, odd.show());
    match odd.fields.len() {
        1 => CorpusError::OneColumn { file, line, separator, row },
        found => CorpusError::Ragged { file, line, found, expected, separator, row },
    }
}
