//! Finding the context's and the reply's column in a tab-separated file.

use std::{cmp::Reverse, collections::BTreeMap};

use super::{
    CorpusError, DropReason, Header, Reading,
    quoting::{Row, rows},
    text::excerpt,
};

/// Where several are present the earlier name wins: `source` may also say where a row came from.
const CONTEXT_NAMES: [&str; 8] =
    ["context", "prompt", "question", "post", "query", "input", "source", "src"];
const REPLY_NAMES: [&str; 7] =
    ["response", "reply", "answer", "completion", "output", "target", "tgt"];
/// How many rows of titles a spreadsheet may have above its header.
const MOST_TITLES: usize = 5;

pub(super) fn read(name: &str, text: &str, picked: &[usize]) -> Result<Reading, CorpusError> {
    let rows = rows(text);
    let mut reading = Reading::new(name.into());
    reading.unquoted = rows.iter().flat_map(|row| &row.fields).any(|field| field.quoted);
    let header = find_header(&rows);
    let (titles, table) = rows.split_at(header.map_or(0, |(index, _)| index));
    let Some(first) = table.first() else { return Ok(reading) };

    let width = if header.is_some() { first.fields.len() } else { usual_width(table) };
    check_width(name, table, width)?;
    let (file, row) = (name.into(), show(first));
    let [context, reply] = match (picked, header) {
        ([], Some((_, named))) => named,
        ([], None) if only_two_columns_hold_text(table) => [0, 1],
        ([], None) => return Err(CorpusError::AmbiguousColumns { file, found: width, row }),
        (&[context @ (1..), reply @ (1..)], _) if context.max(reply) <= width => {
            [context - 1, reply - 1]
        }
        _ => return Err(CorpusError::NoSuchColumn { file, found: width, row }),
    };

    for title in titles {
        reading.drop_row(title.line, DropReason::AboveHeader);
    }
    let title = |column: usize| first.fields[column].text.trim().to_owned();
    reading.header =
        header.map(|_| Header { line: first.line, context: title(context), reply: title(reply) });
    for row in &table[usize::from(header.is_some())..] {
        reading.add(row.line, &row.fields[context].text, &row.fields[reply].text);
    }
    Ok(reading)
}

/// The header's index among the rows, and the two columns that it names.
fn find_header(rows: &[Row]) -> Option<(usize, [usize; 2])> {
    let index = rows.iter().take(MOST_TITLES + 1).position(|row| row.filled() > 1)?;
    let column = |name: &&str| {
        rows[index].fields.iter().position(|field| field.text.trim().eq_ignore_ascii_case(name))
    };
    Some((index, [CONTEXT_NAMES.iter().find_map(column)?, REPLY_NAMES.iter().find_map(column)?]))
}

/// The commonest number of columns, so that a stray tab in the first row is blamed on that row.
fn usual_width(rows: &[Row]) -> usize {
    let mut counts = BTreeMap::<usize, usize>::new();
    for row in rows.iter().filter(|row| row.fields.len() > 1) {
        *counts.entry(row.fields.len()).or_default() += 1;
    }
    let usual = counts.into_iter().max_by_key(|&(width, count)| (count, Reverse(width)));
    usual.map_or(1, |(width, _)| width)
}

fn check_width(file: &str, rows: &[Row], expected: usize) -> Result<(), CorpusError> {
    let Some(odd) = rows.iter().find(|row| expected == 1 || row.fields.len() != expected) else {
        return Ok(());
    };
    let (file, line, row) = (file.into(), odd.line, show(odd));
    Err(match odd.fields.len() {
        1 => CorpusError::NoTabs { file, line, row },
        found => CorpusError::Ragged { file, line, found, expected, row },
    })
}

/// Spreadsheets export the empty columns that somebody once touched.
fn only_two_columns_hold_text(rows: &[Row]) -> bool {
    rows.iter().flat_map(|row| row.fields.iter().skip(2)).all(|field| field.is_blank())
}

fn show(row: &Row) -> String {
    row.fields.iter().map(|field| excerpt(&field.text)).take(12).collect::<Vec<_>>().join(" | ")
}
