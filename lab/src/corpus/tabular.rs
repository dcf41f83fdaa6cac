//! Finding the separator, the header and the two columns in a tab-separated or CSV file.

use std::{cmp::Reverse, collections::BTreeMap};

use super::{
    CorpusError, DropReason, Format, Header, Reading, Separator,
    format::extension,
    lines::Lines,
    names::{self, trim},
    quoting::{Dialect, Malformed, Row},
};

/// How many rows of titles a spreadsheet may have above its header.
const MOST_TITLES: usize = 9;
/// The rows that show which separator a CSV file without a header has.
const SAMPLE: usize = 1000;

/// The row that names the columns.
struct Titles {
    row: Row,
    columns: [usize; 2],
    /// The row above is a whole pair, with nothing to set it apart.
    under_a_pair: bool,
}

pub(super) fn read(lines: Lines, picked: &[usize]) -> Result<Reading, CorpusError> {
    let (name, dialect) = (lines.name.clone(), dialect(&lines)?);
    let mut reading = Reading::new(name.clone(), Format::Table(dialect.separator));
    let header = find_header(dialect, &lines);
    if let Some(Titles { row, under_a_pair: true, .. }) = &header {
        return Err(CorpusError::PairsAboveHeader { file: name, line: row.line, row: row.show() });
    }
    let top = header.as_ref().map_or(1 + usize::from(hint(&lines).is_some()), |h| h.row.line);
    let malformed = |Malformed(line)| CorpusError::BadQuoting { file: name.clone(), line };
    let table = || dialect.rows(lines.iter()).filter(|row| !matches!(row, Ok(r) if r.line < top));
    let Some(first) = table().next().transpose().map_err(malformed)? else { return Ok(reading) };

    let shape = Shape::of(table()).map_err(malformed)?;
    let width = if header.is_some() { first.fields.len() } else { shape.usual().0 };
    if width == 1 || shape.widths.len() > 1 {
        let odd = table().flatten().find(|row| width == 1 || row.fields.len() != width);
        return Err(ragged(&name, &odd.unwrap_or(first), width, dialect.separator));
    }
    let (file, row) = (name.clone(), first.show());
    let [context, reply] = match (picked, &header) {
        ([], Some(header)) => header.columns,
        // Spreadsheets export the empty columns that somebody once touched.
        ([], None) if !shape.text_in_third_column => [0, 1],
        ([], None) => return Err(CorpusError::AmbiguousColumns { file, found: width, row }),
        (&[context @ (1..), reply @ (1..)], _) if context.max(reply) <= width => {
            [context - 1, reply - 1]
        }
        _ => return Err(CorpusError::NoSuchColumn { file, found: width, row }),
    };

    let title = |column: usize| trim(&first.fields[column].text).to_owned();
    reading.header =
        header.as_ref().map(|_| Header { line: top, context: title(context), reply: title(reply) });
    let is_header = |row: &Row| {
        let mut fields = row.fields.iter().zip(&first.fields);
        header.is_some() && fields.all(|(field, title)| trim(&field.text) == trim(&title.text))
    };
    for row in dialect.rows(lines.take_all()) {
        let row = row.map_err(malformed)?;
        reading.unquoted |= row.fields.iter().any(|field| field.quoted);
        if row.line < top {
            reading.drop_row(row.line, DropReason::AboveHeader);
        } else if !is_header(&row) {
            reading.add(row.line, &row.fields[context].text, &row.fields[reply].text)?;
        } else if row.line > top {
            reading.drop_row(row.line, DropReason::RepeatedHeader);
        }
    }
    Ok(reading)
}

/// The separator that a first line such as `sep=;` tells Excel.
fn hint(lines: &Lines) -> Option<Separator> {
    let told = lines.iter().next()?.trim_end_matches(['\r', '\n']).strip_prefix("sep=")?;
    Separator::ALL.into_iter().find(|separator| told.parse() == Ok(separator.character()))
}

/// Tabs, unless the file's name or its header says otherwise.
fn dialect(lines: &Lines) -> Result<Dialect, CorpusError> {
    let (extension, of) = (extension(&lines.name), |separator| Dialect::of(separator, lines));
    if let Some(separator) = hint(lines) {
        return Ok(of(separator));
    }
    if matches!(&*extension, "tsv" | "txt") {
        return Ok(of(Separator::Tab));
    }
    let dialects @ [tabs, commas, semicolons] = Separator::ALL.map(of);
    if let Some(named) = dialects.into_iter().find(|&d| find_header(d, lines).is_some()) {
        return Ok(named);
    }
    if extension != "csv" {
        return Ok(tabs);
    }
    let [by_tabs, by_commas, by_semicolons] = dialects.map(|dialect| {
        let sample = dialect.rows(lines.iter()).take(SAMPLE).take_while(Result::is_ok);
        Shape::of(sample).map_or(0, |shape| shape.usual().1)
    });
    if by_tabs >= by_commas.max(by_semicolons).max(1) {
        Ok(tabs)
    } else if by_commas == by_semicolons && by_commas > 0 {
        Err(CorpusError::AmbiguousSeparator { file: lines.name.clone() })
    } else {
        Ok(if by_semicolons > by_commas { semicolons } else { commas })
    }
}

fn find_header(dialect: Dialect, lines: &Lines) -> Option<Titles> {
    let mut above: Option<Row> = None;
    for row in dialect.rows(lines.iter()).take(MOST_TITLES + 1).map_while(Result::ok) {
        if let Some((context, reply)) = row.column(names::CONTEXT).zip(row.column(names::REPLY)) {
            let under_a_pair = above.is_some_and(|above| {
                let whole = above.fields.len() == row.fields.len() && above.filled() > 1;
                whole && above.filled() >= row.filled() && above.line + 1 == row.line
            });
            return Some(Titles { row, columns: [context, reply], under_a_pair });
        }
        above = Some(row);
    }
    None
}

#[derive(Default)]
struct Shape {
    /// How many rows have each number of columns.
    widths: BTreeMap<usize, usize>,
    text_in_third_column: bool,
}

impl Shape {
    fn of(rows: impl Iterator<Item = Result<Row, Malformed>>) -> Result<Self, Malformed> {
        let mut shape = Self::default();
        for row in rows {
            let fields = row?.fields;
            *shape.widths.entry(fields.len()).or_default() += 1;
            shape.text_in_third_column |= fields.iter().skip(2).any(|field| !field.is_blank());
        }
        Ok(shape)
    }

    /// The commonest number of columns above 1, so that a stray tab in the first row is blamed on
    /// that row, and how many rows have it.
    fn usual(&self) -> (usize, usize) {
        let widths = self.widths.range(2..).map(|(&width, &count)| (width, count));
        widths.max_by_key(|&(width, count)| (count, Reverse(width))).unwrap_or((1, 0))
    }
}

fn ragged(file: &str, odd: &Row, expected: usize, separator: Separator) -> CorpusError {
    let (file, line, row, separator) = (file.into(), odd.line, odd.show(), separator.name());
    match odd.fields.len() {
        1 => CorpusError::OneColumn { file, line, separator, row },
        found => CorpusError::Ragged { file, line, found, expected, separator, row },
    }
}
