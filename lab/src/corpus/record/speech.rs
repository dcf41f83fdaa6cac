//! The texts and the turns inside a record's fields.

use std::borrow::Cow;

use super::{Field, Value, plain_keys};
use crate::corpus::{
    Purpose,
    dialogue::{Speaker, Turn},
    names::{self, Sides, earliest},
};

/// An object in a list of turns.
pub(super) enum TurnObject<'a> {
    /// Such as `{"role": "user", "content": ..}`, or `{"text": .., "responses": [..]}`.
    Speech { speaker: Option<&'a Value>, text: Option<&'a Value>, references: Option<&'a Value> },
    /// Such as `{"human": .., "assistant": ..}`.
    Exchange { context: Vec<&'a Value>, replies: &'a Value },
}

impl<'a> TurnObject<'a> {
    pub fn of(fields: &'a [Field]) -> Option<Self> {
        let (keys, at) = (plain_keys(fields), |place: usize| &fields[place].1);
        let (speaker, text) = (earliest(names::SPEAKER, &keys), earliest(names::SPEECH, &keys));
        if let (Some(speaker), Some(text), 2) = (speaker, text, fields.len()) {
            let (speaker, text) = (Some(at(speaker)), Some(at(text)));
            return Some(Self::Speech { speaker, text, references: None });
        }
        let sides = Sides::named(&keys, false);
        if let (true, Some(reply)) = (sides.are_both_there(), sides.reply) {
            let context = sides.context.into_iter().map(at).collect();
            return Some(Self::Exchange { context, replies: at(reply) });
        }
        // Under other keys, a speaker is known by its value, and what it says is the one other text.
        let texts = || (0..fields.len()).filter(|&place| at(place).text().is_some());
        let speaks =
            |&place: &usize| Some(place) != text && speaker_of(at(place)) != Speaker::Other;
        let speaker = speaker.or_else(|| texts().find(speaks));
        let others: Vec<_> = texts().filter(|&place| Some(place) != speaker).collect();
        let text = text.or(speaker.and(others.first().copied()).filter(|_| others.len() == 1));
        let is_silent = speaker.is_some_and(|place| speaker_of(at(place)) != Speaker::Other)
            && others.is_empty();
        let (speaker, references) = (speaker.map(at), sides.reply.map(at));
        (text.is_some() || is_silent).then(|| Self::Speech {
            speaker,
            text: text.map(at),
            references,
        })
    }

    /// Whether it is a turn under any key, since it has a speaker or references.
    pub fn is_sure(&self) -> bool {
        matches!(self, Self::Speech { speaker, references, .. } if speaker.or(*references).is_some())
    }

    pub fn speaker(&self) -> Speaker {
        match self {
            Self::Speech { speaker: Some(speaker), .. } => speaker_of(speaker),
            _ => Speaker::Other,
        }
    }
}

fn speaker_of(value: &Value) -> Speaker {
    value.get("role").unwrap_or(value).text().map_or(Speaker::Other, Speaker::named)
}

/// Adds the texts in `value` to `out`, and marks them as read. `null` is an empty one. The error is
/// an object that has no text.
pub(super) fn texts<'a>(
    value: &'a Value,
    purpose: Purpose,
    out: &mut Vec<&'a str>,
) -> Result<(), &'a Value> {
    match value {
        Value::Null => out.push(""),
        Value::Leaf(leaf) => out.push(leaf.read_as(purpose)),
        Value::List(items) => items.iter().try_for_each(|item| texts(item, purpose, out))?,
        Value::Object(fields) => match TurnObject::of(fields).ok_or(value)? {
            TurnObject::Speech { speaker, text, .. } => {
                speaker.iter().for_each(|speaker| mark_speaker(speaker));
                out.extend(text.map_or(Vec::new(), |text| parts(text, purpose)));
            }
            TurnObject::Exchange { context, replies } => {
                context.into_iter().chain([replies]).try_for_each(|it| texts(it, purpose, out))?;
            }
        },
    }
    Ok(())
}

fn mark_speaker(speaker: &Value) {
    if let Value::Leaf(leaf) = speaker.get("role").unwrap_or(speaker) {
        leaf.read_as(Purpose::Structure);
    }
}

/// The texts of what is said in one turn. A part that is no text, such as an image, is left unused.
fn parts(said: &Value, purpose: Purpose) -> Vec<&str> {
    let mut found = Vec::new();
    match said {
        Value::List(items) => items.iter().for_each(|item| _ = texts(item, purpose, &mut found)),
        _ => _ = texts(said, purpose, &mut found),
    }
    found
}

fn one_text(said: &Value) -> Cow<'_, str> {
    match said {
        Value::Leaf(leaf) => leaf.read_as(Purpose::Turn).into(),
        _ => parts(said, Purpose::Turn).join(" ").into(),
    }
}

/// Adds the turns in `value` to `out`. The error is an object that is no turn.
pub(super) fn turns<'a>(value: &'a Value, out: &mut Vec<Turn<'a>>) -> Result<(), &'a Value> {
    let fields = match value {
        Value::List(items) => return items.iter().try_for_each(|item| turns(item, out)),
        Value::Object(fields) => fields,
        _ => {
            out.push(Turn::new(one_text(value), Speaker::Other));
            return Ok(());
        }
    };
    let object = TurnObject::of(fields).ok_or(value)?;
    let (mut turn, mut answer) = (Turn::new("", object.speaker()), None);
    match object {
        TurnObject::Speech { speaker, text, references } => {
            speaker.iter().for_each(|speaker| mark_speaker(speaker));
            turn.text = text.map(one_text).unwrap_or_default();
            let references = references.filter(|it| !matches!(it, Value::Null));
            references.map_or(Ok(()), |it| texts(it, Purpose::Reply, &mut turn.references))?;
        }
        TurnObject::Exchange { context, replies } => {
            let text = context.into_iter().map(one_text).collect::<Vec<_>>().join(" ");
            turn = Turn::new(text, Speaker::User);
            texts(replies, Purpose::Reply, &mut turn.references)?;
            answer = turn.references.first().map(|&it| Turn::new(it, Speaker::Assistant));
        }
    }
    out.push(turn);
    out.extend(answer);
    Ok(())
}
