//! Reading pairs from files as users bring them, and splitting them by context.

mod error;
mod format;
mod load;
mod quoting;
mod reading;
mod split;
mod tabular;
mod text;

pub use error::CorpusError;
pub use load::load;
pub use reading::{DropReason, Dropped, Header, Reading};
pub use split::{Dialogue, Splits, group, normalise, split};
pub use text::{decode, lines};

use crate::experiment::Data;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Pair {
    pub context: String,
    pub reply: String,
}

/// A file's name, for messages, and its contents.
#[derive(Debug, Clone, Copy)]
pub struct Source<'a> {
    pub name: &'a str,
    pub bytes: &'a [u8],
}

/// Reads one tab-separated file or two line-aligned ones. At least one pair is kept.
pub fn read(sources: &[Source], data: &Data) -> Result<Reading, CorpusError> {
    let text = |source: &Source| {
        let text = decode(source, &data.encoding)?;
        format::check_text(source.name, &text).map(|()| text)
    };
    let reading = match sources {
        [file] => tabular::read(file.name, &text(file)?, &data.columns)?,
        [_, _] if !data.columns.is_empty() => return Err(CorpusError::ColumnsOfAligned),
        [left, right] => read_aligned([left.name, right.name], &text(left)?, &text(right)?)?,
        _ => return Err(CorpusError::SourceCount(sources.len())),
    };
    if reading.pairs.is_empty() {
        return Err(CorpusError::NoPairs { file: reading.name });
    }
    Ok(reading)
}

fn read_aligned(names: [&str; 2], contexts: &str, replies: &str) -> Result<Reading, CorpusError> {
    let (contexts, replies) = (lines(contexts), lines(replies));
    let files = names.map(String::from);
    if contexts.len() != replies.len() {
        return Err(CorpusError::Uneven { files, lines: [contexts.len(), replies.len()] });
    }
    if !contexts.is_empty() && contexts.iter().chain(&replies).all(|line| line.contains('\t')) {
        return Err(CorpusError::TwoTables { files });
    }
    let mut reading = Reading::new(names.join(" and "));
    for (index, (context, reply)) in contexts.into_iter().zip(replies).enumerate() {
        reading.add(index + 1, context, reply);
    }
    Ok(reading)
}
