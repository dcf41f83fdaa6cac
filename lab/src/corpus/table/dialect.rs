//! Which separator a table has.

use super::{header, quoting::Dialect, shape::Shape};
use crate::{
    corpus::{CorpusError, format::extension, lines::Lines},
    experiment::{Data, Separator},
};

pub(super) const SEPARATORS: [Separator; 3] =
    [Separator::Tab, Separator::Comma, Separator::Semicolon];
/// The rows that show which separator a CSV file without a header has.
const SAMPLE: usize = 1000;

/// The separator that a first line such as `sep=;` tells Excel.
pub(super) fn hint(lines: &Lines) -> Option<Separator> {
    let told = lines.iter().next()?.trim_end_matches(['\r', '\n']).strip_prefix("sep=")?;
    SEPARATORS.into_iter().find(|separator| told.parse() == Ok(separator.character()))
}

/// Tabs, unless the user, the file's header or its name says otherwise.
pub(super) fn find(lines: &Lines, data: &Data) -> Result<Dialect, CorpusError> {
    let (extension, of) = (extension(&lines.name), |separator| Dialect::of(separator, lines));
    if let Some(told) = Some(data.separator).filter(|&it| it != Separator::Auto).or(hint(lines)) {
        return Ok(of(told));
    }
    let dialects @ [tabs, commas, semicolons] = SEPARATORS.map(of);
    let starts_with_a_tab =
        lines.iter().find(|it| !it.trim().is_empty()).is_some_and(|it| it.contains('\t'));
    if matches!(&*extension, "tsv" | "txt") && (data.literal || starts_with_a_tab) {
        return Ok(tabs);
    }
    let has_header = |dialect: &Dialect| header::known(dialect.rows(lines.iter()), data).is_some();
    if let Some(named) = dialects.into_iter().find(has_header) {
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
        let row = crate::corpus::text::excerpt(lines.iter().next().unwrap_or_default().trim());
        Err(CorpusError::AmbiguousSeparator { file: lines.name.clone(), row })
    } else {
        Ok(if by_semicolons > by_commas { semicolons } else { commas })
    }
}
