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

/// The item that has the earliest of `names`, in any letter case.
pub(super) fn pick<'a, T>(names: &[&str], items: impl Iterator<Item = (&'a str, T)>) -> Option<T> {
    let ranked = items.filter_map(|(name, item)| {
        let name = trim(name);
        Some((names.iter().position(|known| name.eq_ignore_ascii_case(known))?, item))
    });
    ranked.min_by_key(|(rank, _)| *rank).map(|(_, item)| item)
}

/// Without white space around it, or the byte-order mark that joining files leaves before it.
pub(super) fn trim(text: &str) -> &str {
    text.trim_start_matches('\u{feff}').trim()
}
