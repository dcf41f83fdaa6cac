//! Writes tables into the docs, under the comments that ask for them.

use std::{fs, path::Path};

use anyhow::Result;

use crate::binary::read;

/// Replaces the rest of each paragraph that begins with a comment that begins with `mark`. `table`
/// gets the rest of that comment, and the document up to it.
pub fn fill(path: &str, mark: &str, table: impl Fn(&str, &str) -> Result<String>) -> Result<()> {
    let mut filled = String::new();
    for block in read(Path::new(path))?.trim_end().split("\n\n") {
        filled += &match block.strip_prefix(mark).and_then(|rest| rest.split_once("-->")) {
            Some((asked, _)) => format!("{mark}{asked}-->\n{}", table(asked, &filled)?.trim_end()),
            None => block.into(),
        };
        filled += "\n\n";
    }
    Ok(fs::write(path, format!("{}\n", filled.trim_end()))?)
}
