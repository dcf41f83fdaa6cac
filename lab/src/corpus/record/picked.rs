//! The fields that the setting `columns` names.

use super::{Value, locate::Found};
use crate::{corpus::names, experiment::Column};

pub(super) struct Picked {
    /// Each dotted path, with the side that it is for.
    paths: Vec<Path>,
    /// One column alone names a dialogue's turns.
    is_dialogue: bool,
}

struct Path {
    text: String,
    is_reply: bool,
    was_found: bool,
}

impl Picked {
    pub fn new(columns: &[Column]) -> Option<Self> {
        let paths = columns.iter().enumerate().flat_map(|(side, column)| {
            let path = move |text| Path { text, is_reply: side == 1, was_found: false };
            column.fields().into_iter().map(path)
        });
        let is_dialogue = columns.len() == 1;
        (!columns.is_empty()).then(|| Self { paths: paths.collect(), is_dialogue })
    }

    /// A path that no record has had.
    pub fn missing(&self) -> Option<&str> {
        self.paths.iter().find(|path| !path.was_found).map(|path| &*path.text)
    }

    pub fn is_in(&self, record: &Value) -> bool {
        self.paths.iter().any(|path| !select(record, &path.text).is_empty())
    }

    pub fn names(&self, key: &str) -> bool {
        self.paths.iter().any(|path| path.text == key)
    }

    /// Where all paths lead through one list, each of its items has a pair.
    pub fn locate<'a>(&mut self, record: &'a Value) -> Vec<Found<'a>> {
        for path in
            self.paths.iter_mut().filter(|it| !it.was_found && record.get(&it.text).is_none())
        {
            // A number stands for a key of the first record, since others may have another order.
            let field = position(&path.text).and_then(|place| record.fields().get(place));
            field.into_iter().for_each(|(key, _)| path.text = key.to_string());
        }
        let first = self.paths.first().map_or("", |path| &path.text);
        let mut starts = first.match_indices('.').map(|(at, _)| &first[..=at]).rev();
        let shared = starts.find(|start| self.paths.iter().all(|it| it.text.starts_with(start)));
        let shared = shared.filter(|_| !self.is_dialogue).unwrap_or_default();
        let inner = if shared.is_empty() {
            Vec::new()
        } else {
            select(record, &shared[..shared.len() - 1])
        };
        let (skipped, roots) = match inner.is_empty() {
            true => (0, vec![record]),
            false => (shared.len(), inner.into_iter().flat_map(one_or_all).collect()),
        };

        let mut found = Vec::new();
        for root in roots {
            let [mut context, mut replies] = [Vec::new(), Vec::new()];
            for path in &mut self.paths {
                let values = select(root, &path.text[skipped..]);
                path.was_found |= !values.is_empty();
                if path.is_reply { &mut replies } else { &mut context }.push(values);
            }
            found.push(match self.is_dialogue {
                true => Found::Turns(context.concat()),
                false if replies.len() > 1 => {
                    Found::Joined { context: context.concat(), reply: replies.concat() }
                }
                false => Found::Pair { context: context.concat(), replies: replies.concat() },
            });
        }
        found
    }
}

fn one_or_all(value: &Value) -> &[Value] {
    if let Value::List(items) = value { items } else { std::slice::from_ref(value) }
}

fn position(name: &str) -> Option<usize> {
    name.parse::<usize>().ok()?.checked_sub(1)
}

/// The values at the end of a dotted path. In a list it goes on from each item, or with a number
/// from that one.
fn select<'a>(value: &'a Value, path: &str) -> Vec<&'a Value> {
    if let Some(whole) = value.get(path) {
        return vec![whole];
    }
    let (head, tail) = path.split_once('.').map_or((path, None), |(head, it)| (head, Some(it)));
    let next = match (value, position(head)) {
        (Value::List(items), Some(place)) => items.get(place),
        (Value::List(items), None) => {
            return items.iter().flat_map(|it| select(it, path)).collect();
        }
        _ => value.get(head).or_else(|| {
            let is_it = |(key, _): &&super::Field| names::plain(key) == names::plain(head);
            value.fields().iter().find(is_it).map(|(_, value)| value)
        }),
    };
    next.map_or(Vec::new(), |next| tail.map_or(vec![next], |tail| select(next, tail)))
}
