//! A dialogue is a list of turns. Each reply in it makes a pair, with the turns before it as the
//! context.

use std::borrow::Cow;

use super::{
    CorpusError, DropReason, Format, Reading,
    collector::Collector,
    format::extension,
    limits::{LONGEST_HISTORY, MOST_TURNS},
    lines::Lines,
    names::{self, trim},
    turns,
};
use crate::experiment::{Data, Separator};

/// This many lines show what stands between a file's turns.
const SAMPLE: usize = 50;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Speaker {
    User,
    Assistant,
    System,
    /// Somebody with a name, or nobody in particular.
    #[default]
    Other,
}

impl Speaker {
    pub fn named(name: &str) -> Self {
        match &*names::plain(name) {
            name if names::USER.contains(&name) => Self::User,
            name if names::ASSISTANT.contains(&name) => Self::Assistant,
            "system" | "sys" | "developer" => Self::System,
            _ => Self::Other,
        }
    }
}

#[derive(Default)]
pub(super) struct Turn<'a> {
    pub text: Cow<'a, str>,
    pub speaker: Speaker,
    /// Right replies to this turn, besides the next one.
    pub references: Vec<&'a str>,
}

impl<'a> Turn<'a> {
    pub fn new(text: impl Into<Cow<'a, str>>, speaker: Speaker) -> Self {
        Self { text: text.into(), speaker, references: Vec::new() }
    }
}

/// Adds a pair for each reply. Where there is an assistant only its turns are replies, and else
/// all that are not the user's, but for the opening one.
pub(super) fn add(reading: &mut Reading, line: usize, turns: &[Turn]) -> Result<(), CorpusError> {
    let has_assistant = turns.iter().any(|turn| turn.speaker == Speaker::Assistant);
    let prompts = turns.iter().take_while(|turn| turn.speaker == Speaker::System).count();
    let (mut history, mut is_answered) = (Vec::new(), true);
    for (place, turn) in turns.iter().enumerate() {
        let text = trim(&turn.text);
        let is_reply = match turn.speaker {
            Speaker::Assistant => true,
            Speaker::User => false,
            Speaker::System | Speaker::Other => !has_assistant && place > prompts,
        };
        let is_given = |earlier: &Turn| earlier.references.iter().any(|it| trim(it) == text);
        if is_reply && !turns[..place].last().is_some_and(is_given) {
            add_replies(reading, line, &history, &[text])?;
        }
        if !text.is_empty() {
            history.push(text);
            is_answered = is_reply;
        }
        if !turn.references.is_empty() {
            add_replies(reading, line, &history, &turn.references)?;
            is_answered = true;
        }
    }
    if !is_answered {
        reading.drop_row(line, DropReason::Unanswered);
    }
    Ok(())
}

/// The context has only the latest turns, so that a dialogue's pairs do not grow with its square.
fn add_replies(
    reading: &mut Reading,
    line: usize,
    history: &[&str],
    replies: &[&str],
) -> Result<(), CorpusError> {
    let lengths = history.iter().rev().take(MOST_TURNS).scan(0, |bytes, turn| {
        *bytes += turn.len();
        Some(*bytes)
    });
    let kept = lengths.take_while(|&bytes| bytes <= LONGEST_HISTORY).count();
    let first = history.len().saturating_sub(kept.max(1));
    reading.shortened += if first > 0 { replies.len() } else { 0 };
    reading.add_replies(line, &turns::join(&history[first..]), replies)
}

/// What stands between the turns, if each line of the file that starts with `head` is a dialogue.
/// Unless the user names it, it is a word of markup that is on every line, such as `__eou__`.
pub(super) fn marker(name: &str, head: &str, data: &Data) -> Option<String> {
    match &*data.turns {
        "" => {}
        "tab" | "\\t" => return Some("\t".into()),
        marker => return Some(marker.into()),
    }
    let is_markup = |word: &&str| {
        let is_between = |(open, close)| word.starts_with(open) && word.ends_with(close);
        word.len() > 2
            && [("__", "__"), ("<", ">"), ("[", "]"), ("|", "|")].into_iter().any(is_between)
    };
    let lines: Vec<_> = head.lines().map(trim).filter(|it| !it.is_empty()).take(SAMPLE).collect();
    let divides = |word: &&str| {
        let has_two = |line: &&str| line.split(word).filter(|it| !it.trim().is_empty()).count() > 1;
        lines.iter().all(|line| line.contains(word) && !line.contains('\t'))
            && 2 * lines.iter().copied().filter(has_two).count() > lines.len()
    };
    let is_a_table = extension(name) == "csv" || data.separator != Separator::Auto;
    let mut words = lines.first().filter(|_| !is_a_table && !data.literal)?.split(' ');
    words.find(|word| is_markup(word) && divides(word)).map(String::from)
}

pub(super) fn read_lines(
    lines: Lines,
    marker: &str,
    out: &mut Collector,
) -> Result<(), CorpusError> {
    let reading = out.reading(None, Format::Dialogues);
    for (number, line) in (1..).zip(lines.take_all()) {
        let texts = line.split(marker).filter(|text| !trim(text).is_empty());
        let turns: Vec<_> = texts.map(|text| Turn::new(text, Speaker::Other)).collect();
        add(reading, number, &turns)?;
    }
    Ok(())
}
