//! Only LF or CRLF ends a line: a lone CR, U+0085 or U+2028 would misalign two files.

use super::{
    CorpusError,
    limits::{LONGEST_LINE, check_length},
    text::Text,
};

pub fn lines(text: &str) -> Vec<&str> {
    text.lines().collect()
}

/// A file's lines, each with its line end. They can be looked at many times, and then taken once,
/// which frees them as the pairs grow.
pub(super) struct Lines {
    pub name: String,
    /// Each holds whole lines.
    blocks: Vec<String>,
}

impl Lines {
    pub fn read(mut text: Text) -> Result<Self, CorpusError> {
        let head = text.head().trim_end();
        if !text.head().contains('\n') && head.contains('\r') {
            return Err(CorpusError::OldMacLineEnds { file: text.name });
        }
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
