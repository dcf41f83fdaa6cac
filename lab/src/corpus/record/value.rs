//! A JSON value whose texts remember what they were read as.

use std::{borrow::Cow, cell::Cell, fmt};

use compact_str::{CompactString, ToCompactString};
use serde::de::{Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};

use crate::corpus::{Purpose, names};

/// Keys and short texts are stored inline, since allocating is most of the cost of a record.
pub type Field = (CompactString, Value);

pub enum Value {
    Null,
    Leaf(Leaf),
    List(Vec<Value>),
    Object(Vec<Field>),
}

pub struct Leaf {
    /// A number is the text that a spreadsheet or pandas took it for.
    pub text: CompactString,
    pub is_text: bool,
    pub purpose: Cell<Purpose>,
}

impl Leaf {
    pub fn read_as(&self, purpose: Purpose) -> &str {
        self.purpose.set(purpose);
        &self.text
    }
}

pub fn plain_keys(fields: &[Field]) -> Vec<Cow<'_, str>> {
    fields.iter().map(|(key, _)| names::plain(key)).collect()
}

impl Value {
    fn leaf(text: CompactString, is_text: bool) -> Self {
        Self::Leaf(Leaf { text, is_text, purpose: Cell::default() })
    }

    /// An object with `titles` for its keys.
    pub fn row(titles: &[Self], cells: Vec<Self>) -> Self {
        let title = |place: usize| match titles.get(place) {
            Some(Self::Leaf(title)) => title.read_as(Purpose::Structure).into(),
            _ => (place + 1).to_compact_string(),
        };
        Self::Object((0..).map(title).zip(cells).collect())
    }

    /// Its text, if it is a string.
    pub fn text(&self) -> Option<&str> {
        if let Self::Leaf(Leaf { text, is_text: true, .. }) = self { Some(text) } else { None }
    }

    pub fn items(&self) -> &[Self] {
        if let Self::List(items) = self { items } else { &[] }
    }

    pub fn fields(&self) -> &[Field] {
        if let Self::Object(fields) = self { fields } else { &[] }
    }

    pub fn get(&self, key: &str) -> Option<&Self> {
        self.fields().iter().find(|(other, _)| other == key).map(|(_, value)| value)
    }

    pub fn is_nested(&self) -> bool {
        matches!(self, Self::List(_) | Self::Object(_))
    }

    /// How many items or fields it has.
    pub fn len(&self) -> usize {
        self.items().len() + self.fields().len()
    }

    pub fn children(&self) -> impl Iterator<Item = &Self> {
        self.items().iter().chain(self.fields().iter().map(|(_, value)| value))
    }

    pub fn into_children(self) -> Vec<Self> {
        match self {
            Self::List(items) => items,
            Self::Object(fields) => fields.into_iter().map(|(_, value)| value).collect(),
            _ => Vec::new(),
        }
    }

    /// Visits each leaf with its dotted path, which starts with `path`. A list adds nothing to it.
    pub fn for_each_leaf(&self, path: &mut String, visit: &mut impl FnMut(&str, &Leaf)) {
        match self {
            Self::Null => {}
            Self::Leaf(leaf) => visit(path, leaf),
            Self::List(items) => items.iter().for_each(|item| item.for_each_leaf(path, visit)),
            Self::Object(fields) => {
                let length = path.len();
                for (key, value) in fields {
                    path.extend([if length == 0 { "" } else { "." }, key]);
                    value.for_each_leaf(path, visit);
                    path.truncate(length);
                }
            }
        }
    }
}

impl fmt::Display for Value {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let comma = |place: usize| if place == 0 { "" } else { ", " };
        match self {
            Self::Null => out.write_str("null"),
            Self::Leaf(Leaf { text, is_text: true, .. }) => write!(out, "\"{text}\""),
            Self::Leaf(Leaf { text, .. }) => text.fmt(out),
            Self::List(items) => {
                out.write_str("[")?;
                (0..).zip(items).try_for_each(|(at, item)| write!(out, "{}{item}", comma(at)))?;
                out.write_str("]")
            }
            Self::Object(fields) => {
                out.write_str("{")?;
                for (at, (key, value)) in fields.iter().enumerate() {
                    write!(out, "{}\"{key}\": {value}", comma(at))?;
                }
                out.write_str("}")
            }
        }
    }
}

impl<'de> Deserialize<'de> for Value {
    fn deserialize<D: Deserializer<'de>>(json: D) -> Result<Self, D::Error> {
        json.deserialize_any(AnyValue)
    }
}

struct AnyValue;

macro_rules! as_json_writes_it {
    ($($visit:ident($kind:ty)),*) => {
        $(fn $visit<E>(self, value: $kind) -> Result<Value, E> {
            Ok(Value::leaf(serde_json::Value::from(value).to_compact_string(), false))
        })*
    };
}

impl<'de> Visitor<'de> for AnyValue {
    type Value = Value;

    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("any JSON")
    }

    as_json_writes_it!(visit_bool(bool), visit_i64(i64), visit_u64(u64), visit_f64(f64));

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_str<E>(self, text: &str) -> Result<Value, E> {
        Ok(Value::leaf(text.into(), true))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Value, A::Error> {
        let mut list = Vec::new();
        while let Some(item) = items.next_element()? {
            list.push(item);
        }
        Ok(Value::List(list))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Value, A::Error> {
        let mut fields = Vec::new();
        while let Some((Value::Leaf(key), value)) = entries.next_entry()? {
            fields.push((key.text, value));
        }
        Ok(Value::Object(fields))
    }
}
