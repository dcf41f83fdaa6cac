//! Telling formats apart, and recognising those that are not read, so that none is mistaken for
//! plain text.

use std::fmt;

use serde::de::IgnoredAny;

use super::CorpusError;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Format {
    Table(Separator),
    Aligned,
    Json,
    Reddit,
    Text,
    /// The program makes the pairs, as it does for the grammar task.
    Generated,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Separator {
    Tab,
    Comma,
    Semicolon,
}

impl Separator {
    pub(super) const ALL: [Self; 3] = [Self::Tab, Self::Comma, Self::Semicolon];

    pub(super) fn character(self) -> char {
        match self {
            Self::Tab => '\t',
            Self::Comma => ',',
            Self::Semicolon => ';',
        }
    }

    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Tab => "tab",
            Self::Comma => "comma",
            Self::Semicolon => "semicolon",
        }
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Table(separator) => write!(f, "{}-separated", separator.name()),
            Self::Aligned => f.write_str("line-aligned files"),
            Self::Json => f.write_str("JSON"),
            Self::Reddit => f.write_str("Reddit comments"),
            Self::Text => f.write_str("plain text, cut into passages"),
            Self::Generated => f.write_str("generated"),
        }
    }
}

/// Refuses a file by its first bytes, which have been unpacked if it was gzipped.
pub(super) fn check_bytes(file: &str, head: &[u8]) -> Result<(), CorpusError> {
    const UNPACK: &str = "unpack it first, or pack it with gzip";
    const CONVERT: &str = "save the pairs as CSV, tab-separated text or JSON Lines";
    let (format, remedy) = match head {
        [0x1f, 0x8b, ..] => ("gzip inside gzip", "unpack it first"),
        [b'B', b'Z', b'h', _, b'1', b'A', b'Y', b'&', ..] => ("bzip2", UNPACK),
        [0xfd, b'7', b'z', b'X', b'Z', ..] => ("xz", UNPACK),
        [0x28, 0xb5, 0x2f, 0xfd, ..] => ("Zstandard", UNPACK),
        [b'P', b'K', 3, 4, ..] => ("a workbook or a zip archive", CONVERT),
        [0xd0, 0xcf, 0x11, 0xe0, ..] => ("an Excel workbook", CONVERT),
        [b'P', b'A', b'R', b'1', 0x15, ..] => ("Parquet", CONVERT),
        _ if matches!(head.get(257..265), Some(b"ustar\x0000" | b"ustar  \0")) => {
            ("a tar archive", "take the files out of it first")
        }
        _ => return Ok(()),
    };
    Err(CorpusError::Unsupported { file: file.into(), format, remedy })
}

/// A file's extension in lower case, after any final `.gz` is taken off.
pub(super) fn extension(name: &str) -> String {
    let name = name.to_ascii_lowercase();
    name.trim_end_matches(".gz").rsplit_once('.').map_or("", |(_, extension)| extension).into()
}

/// By the name, or else by the start of the text. A context may well begin with a bracket, so the
/// first line has to be JSON as far as it goes.
pub(super) fn is_json(name: &str, head: &str) -> bool {
    let line = head.trim_start().lines().next().unwrap_or_default();
    let parses = || serde_json::from_str::<IgnoredAny>(line).err().is_none_or(|e| e.is_eof());
    match &*extension(name) {
        "json" | "jsonl" | "ndjson" => true,
        "csv" => false,
        _ => line.starts_with(['{', '[']) && parses(),
    }
}
