//! Cutting a tab-separated text into rows and fields.
//!
//! A quotation mark is text, unless the whole file shows that a CSV writer made it. A CSV reader
//! cannot decide that, since it accepts malformed quoting in silence.

use std::borrow::Cow;

use super::lines;

/// A row that is not blank.
pub(super) struct Row<'a> {
    /// The line on which it starts, counted from 1.
    pub line: usize,
    pub fields: Vec<Field<'a>>,
}

pub(super) struct Field<'a> {
    pub text: Cow<'a, str>,
    pub quoted: bool,
}

impl Row<'_> {
    pub fn filled(&self) -> usize {
        self.fields.iter().filter(|field| !field.is_blank()).count()
    }
}

impl Field<'_> {
    pub fn is_blank(&self) -> bool {
        self.text.trim().is_empty()
    }
}

pub(super) fn rows(text: &str) -> Vec<Row<'_>> {
    let plain = plain_rows(text);
    let quoted = text.contains('"').then(|| quoted_rows(text)).flatten();
    quoted.filter(|quoted| writer_quoted(quoted, &plain)).unwrap_or(plain)
}

fn plain_rows(text: &str) -> Vec<Row<'_>> {
    let rows = lines(text).into_iter().enumerate().map(|(index, line)| Row {
        line: index + 1,
        fields: line.split('\t').map(|text| Field { text: text.into(), quoted: false }).collect(),
    });
    rows.filter(|row| row.filled() > 0).collect()
}

/// The rows, if every field with a quotation mark is quoted exactly as in CSV.
fn quoted_rows(mut rest: &str) -> Option<Vec<Row<'_>>> {
    let (mut rows, mut line) = (Vec::new(), 1);
    while !rest.is_empty() {
        let mut row = Row { line, fields: Vec::new() };
        loop {
            let (field, after) = next_field(rest)?;
            line += field.text.matches('\n').count();
            row.fields.push(field);
            if let Some(next) = after.strip_prefix('\t') {
                rest = next;
            } else {
                let next = after.strip_prefix("\r\n").or(after.strip_prefix('\n'));
                rest = next.or(after.is_empty().then_some(""))?;
                break;
            }
        }
        line += 1;
        rows.extend((row.filled() > 0).then_some(row));
    }
    Some(rows)
}

fn next_field(text: &str) -> Option<(Field<'_>, &str)> {
    let Some(inside) = text.strip_prefix('"') else {
        let (text, rest) = text.split_at(text.find(['\t', '\n']).unwrap_or(text.len()));
        return (!text.contains('"')).then_some((Field { text: text.into(), quoted: false }, rest));
    };
    let mut end = inside.find('"')?;
    while inside[end..].starts_with("\"\"") {
        end += 2 + inside[end + 2..].find('"')?;
    }
    let field = Field { text: inside[..end].replace("\"\"", "\"").into(), quoted: true };
    Some((field, &inside[end + 1..]))
}

/// Whether a writer had a reason for its quotes. Without one, `"Run!"` is somebody speaking.
fn writer_quoted(quoted: &[Row], plain: &[Row]) -> bool {
    let fields = || quoted.iter().flat_map(|row| &row.fields).filter(|field| !field.is_blank());
    let even = |rows: &[Row]| rows.windows(2).all(|w| w[0].fields.len() == w[1].fields.len());
    let doubled_marks = fields().any(|field| field.text.contains('"'));
    let hidden_separators = even(quoted) && !even(plain);
    let all_text = fields().all(|field| field.quoted || field.text.trim().parse::<f64>().is_ok());
    // Excel also quotes every field that holds a comma.
    let commas = fields().all(|field| field.quoted == field.text.contains(','));
    doubled_marks || hidden_separators || all_text || commas
}
