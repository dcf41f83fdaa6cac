//! From bytes to lines.

use encoding_rs::{DecoderResult, Encoding};

use super::{CorpusError, Source, format};
use crate::table::harmless;

/// Decodes a file as its byte-order mark says, and otherwise as `encoding`.
pub fn decode(source: &Source, encoding: &str) -> Result<String, CorpusError> {
    format::check_bytes(source)?;
    let find = |label: &str| Encoding::for_label_no_replacement(label.as_bytes());
    // Python's users write `latin-1` for what the Encoding Standard calls `latin1`.
    let named = find(encoding).or_else(|| find(&encoding.replace('-', "")));
    let mut decoder =
        named.ok_or_else(|| CorpusError::UnknownEncoding(encoding.into()))?.new_decoder();

    let file = source.name.into();
    let Some(room) = decoder.max_utf8_buffer_length_without_replacement(source.bytes.len()) else {
        return Err(CorpusError::NotText { file });
    };
    let mut text = String::with_capacity(room);
    let (result, _) = decoder.decode_to_string_without_replacement(source.bytes, &mut text, true);
    if result != DecoderResult::InputEmpty {
        let line = text.matches('\n').count() + 1;
        return Err(CorpusError::BadByte { file, line, encoding: decoder.encoding().name() });
    }
    // English in UTF-16 without its mark is valid UTF-8, with every second byte a NUL.
    if text.matches('\0').count() * 3 > text.len() {
        return Err(CorpusError::NotText { file });
    }
    text.shrink_to_fit();
    Ok(text)
}

/// Only LF or CRLF ends a line: a lone CR, U+0085 or U+2028 would misalign two files.
pub fn lines(text: &str) -> Vec<&str> {
    text.lines().collect()
}

/// The start of a user's text, fit for a message.
pub(super) fn excerpt(text: &str) -> String {
    const LONGEST: usize = 120;
    match text.char_indices().nth(LONGEST) {
        Some((end, _)) => harmless(&text[..end]) + "…",
        None => harmless(text),
    }
}
