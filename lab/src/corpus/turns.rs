//! A context of several turns is one text, with a break between the turns.

use std::borrow::Cow;

use super::names::trim;

/// It is a space to every tokeniser, and no line of a file can hold it. It is part of a
/// corpus's fingerprint: never change it.
const BREAK: &str = "\u{2029}\n";

/// The oldest turn comes first. Empty ones are left out.
pub fn join(turns: &[impl AsRef<str>]) -> String {
    let turns = turns.iter().map(|turn| trim(turn.as_ref())).filter(|turn| !turn.is_empty());
    turns.collect::<Vec<_>>().join(BREAK)
}

pub fn split(context: &str) -> impl Iterator<Item = &str> {
    // Most texts have no line break, and looking for one character is much the quicker search.
    let has_turns = context.contains('\n');
    let turns = has_turns.then(|| context.split(BREAK));
    turns.into_iter().flatten().chain((!has_turns).then_some(context))
}

/// The context as people are shown it, with a space between its turns.
pub fn flatten(context: &str) -> Cow<'_, str> {
    if context.contains(BREAK) { context.replace(BREAK, " ").into() } else { context.into() }
}

/// Several fields as one turn, with a space between them. Empty ones are left out.
pub(super) fn join_fields(fields: &[&str]) -> String {
    fields.iter().map(|it| trim(it)).filter(|it| !it.is_empty()).collect::<Vec<_>>().join(" ")
}
