//! Recognising formats that are not read, so that none is mistaken for plain text.

use serde::de::IgnoredAny;

use super::{CorpusError, Source};

const UNPACK: &str = "unpack it first";
const CONVERT: &str = "save it as tab-separated text: a context, a tab and a reply on each line";

pub(super) fn check_bytes(source: &Source) -> Result<(), CorpusError> {
    match source.bytes {
        [0x1f, 0x8b, ..] => unsupported(source.name, "gzip", UNPACK),
        [b'P', b'K', 3, 4, ..] => unsupported(source.name, "a workbook or a zip archive", CONVERT),
        _ => Ok(()),
    }
}

pub(super) fn check_text(name: &str, text: &str) -> Result<(), CorpusError> {
    let extension = name.rsplit_once('.').map(|(_, extension)| extension.to_ascii_lowercase());
    match extension.as_deref() {
        Some("csv") => unsupported(name, "CSV", CONVERT),
        Some("json" | "jsonl" | "ndjson") => unsupported(name, "JSON", CONVERT),
        _ if is_json(text.trim()) => unsupported(name, "JSON", CONVERT),
        _ => Ok(()),
    }
}

/// One document, or one a line. Text may well begin with a bracket, so it has to parse.
fn is_json(text: &str) -> bool {
    let parses = |text: &str| serde_json::from_str::<IgnoredAny>(text).is_ok();
    let mut lines = text.lines().filter(|line| !line.trim().is_empty()).take(10);
    text.starts_with(['{', '[']) && (parses(text) || lines.all(parses))
}

fn unsupported(file: &str, format: &'static str, remedy: &'static str) -> Result<(), CorpusError> {
    Err(CorpusError::Unsupported { file: file.into(), format, remedy })
}
