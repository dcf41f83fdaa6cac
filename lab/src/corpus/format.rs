//! Telling formats apart.

use std::fmt;

use serde::de::IgnoredAny;

use crate::experiment::Separator;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Format {
    Table(Separator),
    Aligned,
    /// Each line is a dialogue.
    Dialogues,
    Json,
    /// The command line hands such a file over as JSON Lines.
    Parquet,
    Reddit,
    Text,
    /// The program makes the pairs, as it does for the grammar task.
    Generated,
}

impl Separator {
    pub(super) fn character(self) -> char {
        match self {
            Self::Auto | Self::Tab => '\t',
            Self::Comma | Self::OneComma => ',',
            Self::Semicolon => ';',
        }
    }

    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Auto | Self::Tab => "tab",
            Self::Comma | Self::OneComma => "comma",
            Self::Semicolon => "semicolon",
        }
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Table(separator) => write!(f, "{}-separated", separator.name()),
            Self::Aligned => f.write_str("line-aligned files"),
            Self::Dialogues => f.write_str("a dialogue on each line"),
            Self::Json => f.write_str("JSON"),
            Self::Parquet => f.write_str("Parquet"),
            Self::Reddit => f.write_str("Reddit comments"),
            Self::Text => f.write_str("plain text, cut into passages"),
            Self::Generated => f.write_str("generated"),
        }
    }
}

/// A file's extension in lower case, after any final `.gz` is taken off.
pub(super) fn extension(name: &str) -> String {
    let name = name.to_ascii_lowercase();
    name.trim_end_matches(".gz").rsplit_once('.').map_or("", |(_, extension)| extension).into()
}

/// Whether the name promises a record on each line.
pub(super) fn is_named_json_lines(name: &str) -> bool {
    matches!(&*extension(name), "jsonl" | "ndjson" | "parquet")
}

/// By the name, or else by the start of the text. A context may well begin with a bracket, so the
/// first line has to be JSON as far as it goes.
pub(super) fn is_json(name: &str, head: &str) -> bool {
    let line = head.trim_start().lines().next().unwrap_or_default();
    let parses = || serde_json::from_str::<IgnoredAny>(line).err().is_none_or(|e| e.is_eof());
    match &*extension(name) {
        "json" => true,
        "csv" => false,
        _ => is_named_json_lines(name) || line.starts_with(['{', '[']) && parses(),
    }
}

/// Whether a file that starts with `head` has whole pairs, and not one side of them.
pub(super) fn holds_pairs(name: &str, head: &str) -> bool {
    // The head may end within a line.
    let whole = head.rsplit_once('\n').map_or(head, |(whole, _)| whole);
    let every = |marks: &[char]| !whole.is_empty() && whole.lines().all(|it| it.contains(marks));
    match &*extension(name) {
        "csv" => every(&[',', ';', '\t']),
        "json" => true,
        _ => is_named_json_lines(name) || every(&['\t']),
    }
}
