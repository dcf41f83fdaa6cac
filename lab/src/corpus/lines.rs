//! Only LF or CRLF ends a line. Among them a lone CR, U+0085 or U+2028 would misalign two files.

use std::{
    io::Read,
    iter,
    mem::{replace, take},
};

use super::{
    CorpusError,
    limits::{LONGEST_LINE, check_length},
    text::Text,
};

pub fn lines(text: &str) -> Vec<&str> {
    text.lines().collect()
}

/// The text of a stream, in pieces of whole lines. Each piece is all that has arrived by then, so
/// a pipe that stays open is read a line at a time, and a file in large batches.
pub fn lines_as_they_come<'a>(
    name: &str,
    stream: Box<dyn Read + 'a>,
    encoding: &str,
) -> Result<impl Iterator<Item = Result<String, CorpusError>> + use<'a>, CorpusError> {
    let (mut text, mut open) = (Text::new(name, Ok(stream), encoding, true)?, String::new());
    Ok(iter::from_fn(move || {
        while let Some(block) = text.next_block().transpose() {
            let Ok(block) = block else { return Some(block) };
            match block.rfind('\n').map(|end| block.split_at(end + 1)) {
                Some((whole, rest)) => return Some(Ok(replace(&mut open, rest.into()) + whole)),
                None => open += &block,
            }
        }
        (!open.is_empty()).then(|| Ok(take(&mut open)))
    }))
}

/// A file's lines, each with its line end. They can be looked at many times, and then taken once,
/// which frees them as the pairs grow.
pub(super) struct Lines {
    pub name: String,
    /// The text, in blocks that each hold whole lines.
    blocks: Vec<String>,
}

impl Lines {
    pub fn read(mut text: Text) -> Result<Self, CorpusError> {
        let (mut blocks, mut open, mut line) = (Vec::new(), String::new(), 1);
        while let Some(block) = text.next_block()? {
            let length = open.len() + block.find('\n').unwrap_or(block.len());
            check_length(&text.name, line, "the line", length, LONGEST_LINE)?;
            match block.rfind('\n').map(|end| block.split_at(end + 1)) {
                Some((whole, rest)) => {
                    blocks.push([open.as_str(), whole].concat());
                    open = rest.into();
                }
                None => open.push_str(&block),
            }
            line = text.line();
        }
        blocks.push(open);
        Ok(Self { name: text.name, blocks })
    }

    pub fn iter(&self) -> impl Iterator<Item = &str> {
        self.blocks.iter().flat_map(|block| block.split_inclusive('\n'))
    }

    pub fn take_all(self) -> impl Iterator<Item = String> {
        let lines =
            |block: String| -> Vec<_> { block.split_inclusive('\n').map(Into::into).collect() };
        self.blocks.into_iter().flat_map(lines)
    }
}
