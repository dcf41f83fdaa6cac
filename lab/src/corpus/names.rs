//! What columns and JSON keys are called.

/// Where several are present the earlier name wins: `source` may also say where a row came from.
/// Stored runs rely on the order, so a new name goes last.
#[rustfmt::skip]
pub(super) const CONTEXT: &[&str] = &[
    "context", "prompt", "question", "post", "query", "input", "source", "src",
    "history", "message", "instruction", "input_text", "source_text",
];
#[rustfmt::skip]
pub(super) const REPLY: &[&str] = &[
    "response", "reply", "answer", "completion", "output", "target", "tgt",
    "responses", "positive_responses", "replies", "answers", "output_text", "target_text",
];

/// The item that has the earliest of `names`, however it is typed: `Input text:` is `input_text`.
pub(super) fn pick<'a, T>(names: &[&str], items: impl Iterator<Item = (&'a str, T)>) -> Option<T> {
    let ranked = items.filter_map(|(name, item)| {
        let name = trim(name).trim_end_matches(':');
        let plain = |byte: u8| if b" -".contains(&byte) { b'_' } else { byte.to_ascii_lowercase() };
        let is =
            |known: &&str| known.len() == name.len() && name.bytes().map(plain).eq(known.bytes());
        Some((names.iter().position(is)?, item))
    });
    ranked.min_by_key(|(rank, _)| *rank).map(|(_, item)| item)
}

/// Without white space around it, or the byte-order mark that joining files leaves before it.
pub(super) fn trim(text: &str) -> &str {
    text.trim_start_matches('\u{feff}').trim()
}
