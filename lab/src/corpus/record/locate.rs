//! Where a record keeps its pairs, going by its keys and its shape.

use super::{Field, Value, plain_keys, speech::TurnObject};
use crate::corpus::names::{self, Sides};

pub(super) enum Found<'a> {
    /// The parts of a context, and its replies. Either may be missing.
    Pair {
        context: Vec<&'a Value>,
        replies: Vec<&'a Value>,
    },
    Dialogue {
        system: Option<&'a Value>,
        turns: &'a Value,
    },
    /// A sentence in two languages, each with its key.
    Translation([&'a Field; 2]),
    /// The user has picked several fields that make one reply together.
    Joined {
        context: Vec<&'a Value>,
        reply: Vec<&'a Value>,
    },
    /// The user has picked the turns of a dialogue.
    Turns(Vec<&'a Value>),
}

impl Found<'_> {
    pub fn is_whole(&self) -> bool {
        !matches!(self, Self::Pair { context, replies } if context.is_empty() || replies.is_empty())
    }
}

/// The keys that are `ignored` are no side of a pair.
pub(super) fn locate<'a>(
    record: &'a Value,
    literal: bool,
    ignored: &[String],
) -> Option<Found<'a>> {
    let dialogue = Found::Dialogue { system: None, turns: record };
    match record {
        Value::List(items) => match &items[..] {
            [Value::Object(_), ..] => Some(dialogue),
            [context, replies] => {
                Some(Found::Pair { context: vec![context], replies: vec![replies] })
            }
            [earlier @ .., last] if literal => {
                Some(Found::Pair { context: earlier.iter().collect(), replies: vec![last] })
            }
            // This is a table's row with its number, and no dialogue.
            [Value::Leaf(first), ..] if !first.is_text => None,
            _ => Some(dialogue),
        },
        Value::Object(fields) => in_object(fields, literal, ignored),
        _ => None,
    }
}

fn in_object<'a>(fields: &'a [Field], literal: bool, ignored: &[String]) -> Option<Found<'a>> {
    let (mut keys, at) = (plain_keys(fields), |place: usize| &fields[place].1);
    keys.iter_mut()
        .filter(|key| ignored.iter().any(|it| it == *key))
        .for_each(|key| *key = "".into());
    let system = || names::earliest(names::SYSTEM, &keys).map(at);
    let dialogue = |place: usize| Found::Dialogue { system: system(), turns: at(place) };
    // This is the commonest record of all, and needs no search for other names.
    if let [key] = &keys[..]
        && holds_turns(key, at(0))
    {
        return Some(dialogue(0));
    }

    let sides = Sides::named(&keys, literal);
    let is_spoken = |place: &usize| matches!(at(*place).items(), [first, _, ..] if super::Records::is_spoken_turn(first));
    if let Some(whole) = sides.reply.filter(is_spoken) {
        return Some(dialogue(whole));
    }
    let is_settled = sides.are_both_there() || literal && sides.is_any_there();
    let named = sides.is_any_there().then(|| Found::Pair {
        context: sides.context.iter().copied().map(at).collect(),
        replies: sides.reply.map(at).into_iter().collect(),
    });
    if is_settled {
        return named;
    }
    let nested = |place: usize| match at(place).fields() {
        [one, other] if keys[place] == "translation" => Some(Found::Translation([one, other])),
        inner => in_object(inner, literal, ignored).filter(Found::is_whole),
    };
    let places = || 0..fields.len();
    (places().find(|&place| holds_turns(&keys[place], at(place))).map(dialogue))
        .or_else(|| {
            let sides = names::two_languages(&keys)?.map(|place| &fields[place]);
            sides.iter().all(|(_, text)| !text.is_nested()).then_some(Found::Translation(sides))
        })
        .or_else(|| places().filter(|&place| !at(place).fields().is_empty()).find_map(nested))
        .or(named)
}

fn holds_turns(key: &str, value: &Value) -> bool {
    let is_named = || names::is_dialogue(key);
    match value {
        Value::List(items) => match items.first() {
            Some(Value::Object(first)) => {
                TurnObject::of(first).is_some_and(|turn| turn.is_sure() || is_named())
            }
            Some(Value::Leaf(first)) => first.is_text && is_named() && !names::is_label(key),
            _ => is_named(),
        },
        _ => false,
    }
}
