//! Cutting lines into rows and fields.
//!
//! In a tab-separated file a quotation mark is text, unless the whole file shows that a CSV writer
//! made it. A CSV library cannot decide that, since it accepts malformed quoting in silence; and
//! there an unclosed quotation mark swallows the rows after it.

use crate::{
    corpus::{limits::LONGEST_LINE, lines::Lines, text::excerpt},
    experiment::Separator,
};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Quoting {
    /// Every quotation mark is text.
    None,
    /// Every field with a quotation mark is quoted exactly as a CSV writer does it.
    Strict,
    /// CSV as people type it too: with spaces around a quoted field, and marks inside another.
    Loose,
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Dialect {
    pub separator: Separator,
    pub quoting: Quoting,
}

/// A row that is not blank.
pub(super) struct Row {
    /// The line on which it starts, counted from 1.
    pub line: usize,
    pub fields: Vec<Field>,
}

pub(super) struct Field {
    pub text: String,
    pub quoted: bool,
}

/// The line on which a badly quoted row starts.
pub(super) struct Malformed(pub usize);

impl Row {
    pub fn filled(&self) -> usize {
        self.fields.iter().filter(|field| !field.is_blank()).count()
    }

    pub fn show(&self) -> String {
        let fields = self.fields.iter().take(12).map(|field| excerpt(&field.text));
        fields.collect::<Vec<_>>().join(" | ")
    }
}

impl Field {
    pub fn is_blank(&self) -> bool {
        self.text.trim().is_empty()
    }
}

impl Dialect {
    /// With the quoting that the separator, or for tabs the whole file, calls for.
    pub fn of(separator: Separator, lines: &Lines) -> Self {
        let quoting = match separator {
            Separator::Tab if writer_quoted(lines) => Quoting::Strict,
            Separator::Comma | Separator::Semicolon => Quoting::Loose,
            _ => Quoting::None,
        };
        Self { separator, quoting }
    }

    /// `lines` come with their line ends.
    pub fn rows<S: AsRef<str>>(
        self,
        lines: impl Iterator<Item = S>,
    ) -> impl Iterator<Item = Result<Row, Malformed>> {
        let mut lines = (1..).zip(lines);
        let rows = std::iter::from_fn(move || {
            let (line, text) = lines.next()?;
            let fields = self.fields(text, || lines.next().map(|(_, text)| text));
            Some(fields.map(|fields| Row { line, fields }).ok_or(Malformed(line)))
        });
        rows.filter(|row| !matches!(row, Ok(row) if row.filled() == 0))
    }

    /// The row that starts with `line`. `more` gives the lines that a quoted field goes on to.
    fn fields<S: AsRef<str>>(
        self,
        mut line: S,
        mut more: impl FnMut() -> Option<S>,
    ) -> Option<Vec<Field>> {
        if self.separator == Separator::OneComma {
            return Some(cut_once(without_end(line.as_ref())));
        }
        let (separator, mut fields) = (self.separator.character(), Vec::new());
        let mut rest = line.as_ref();
        loop {
            let opening = self.skip_spaces(rest).strip_prefix('"');
            let field = match opening.filter(|_| self.quoting != Quoting::None) {
                Some(inside) => {
                    let mut text = String::new();
                    rest = inside;
                    loop {
                        if let Some(after) = unquote(rest, &mut text) {
                            rest = self.skip_spaces(after);
                            break Field { text, quoted: true };
                        }
                        line = more().filter(|_| text.len() <= LONGEST_LINE)?;
                        rest = line.as_ref();
                    }
                }
                None => {
                    let end = rest.find(separator);
                    let text;
                    (text, rest) = rest.split_at(end.unwrap_or(without_end(rest).len()));
                    if self.quoting == Quoting::Strict && text.contains('"') {
                        return None;
                    }
                    Field { text: text.into(), quoted: false }
                }
            };
            fields.push(field);
            match rest.strip_prefix(separator) {
                Some(next) => rest = next,
                None => return without_end(rest).is_empty().then_some(fields),
            }
        }
    }

    /// Joining files may also leave a byte-order mark before a quoted field.
    fn skip_spaces(self, text: &str) -> &str {
        if self.quoting == Quoting::Loose {
            text.trim_start_matches([' ', '\u{feff}'])
        } else {
            text
        }
    }
}

fn cut_once(line: &str) -> Vec<Field> {
    let mut commas = line.match_indices(',').map(|(at, _)| at);
    let ends_a_sentence =
        |&at: &usize| line[..at].trim_end().ends_with(['.', '?', '!', '。', '？', '！']);
    let cut = commas.clone().find(ends_a_sentence).or(commas.next());
    let texts = cut.map_or(vec![line], |at| vec![&line[..at], &line[at + 1..]]);
    texts.into_iter().map(|text| Field { text: text.into(), quoted: false }).collect()
}

fn without_end(line: &str) -> &str {
    line.strip_suffix("\r\n").or(line.strip_suffix('\n')).unwrap_or(line)
}

/// Adds a quoted field's text to `text`, and returns what follows it if it closes on this line.
fn unquote<'a>(mut inside: &'a str, text: &mut String) -> Option<&'a str> {
    while let Some((before, after)) = inside.split_once('"') {
        text.push_str(before);
        let Some(after) = after.strip_prefix('"') else { return Some(after) };
        text.push('"');
        inside = after;
    }
    text.push_str(inside);
    None
}

/// Whether a tab-separated file is quoted as in CSV, and its writer had a reason for the quotes.
/// Without one, `"Run!"` is somebody speaking.
fn writer_quoted(lines: &Lines) -> bool {
    let rows = |quoting| Dialect { separator: Separator::Tab, quoting }.rows(lines.iter());
    let even = |quoting| {
        let mut widths = rows(quoting).flatten().map(|row| row.fields.len());
        widths.next().is_none_or(|first| widths.all(|width| width == first))
    };
    if !lines.iter().any(|line| line.contains('"')) {
        return false;
    }
    let (mut doubled_marks, mut all_text, mut commas) = (false, true, true);
    for row in rows(Quoting::Strict) {
        let Ok(row) = row else { return false };
        for Field { text, quoted } in row.fields.iter().filter(|field| !field.is_blank()) {
            doubled_marks |= text.contains('"');
            all_text &= *quoted || text.trim().parse::<f64>().is_ok();
            // Excel also quotes every field that holds a comma.
            commas &= *quoted == text.contains(',');
        }
    }
    let hidden_separators = || !even(Quoting::None) && even(Quoting::Strict);
    doubled_marks || all_text || commas || hidden_separators()
}
