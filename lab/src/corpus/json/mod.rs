//! JSON, read a record at a time: one a line, in an array, or in arrays named for the splits, as in
//! STC's `{"train": [[post, reply], ..]}`, which is often one line of several hundred megabytes.

mod feed;
mod record;
mod reddit;

use std::fmt;

use serde::{
    Deserialize, Deserializer,
    de::{self, DeserializeSeed, MapAccess, SeqAccess, Visitor, value::MapAccessDeserializer},
};
use serde_json::{Map, Value};

use super::{CorpusError, Part, Reading, text::Text};
use feed::{Feed, Place};
use record::Records;

/// A reading for each part that the file has.
pub(super) fn read(text: Text) -> Result<Vec<Reading>, CorpusError> {
    let (name, place) = (text.name.clone(), Place::default());
    let mut walk = Walk { records: Records::new(&name), place: &place };
    let mut json = serde_json::Deserializer::from_reader(Feed::new(text, &place));
    // `end` fails where anything but white space is left, and consumes none of that.
    while json.end().is_err() {
        place.check()?;
        place.begin_record();
        if let Err(error) = json.deserialize_any(Top(&mut walk)) {
            place.check()?;
            return Err(describe(name, place.record_line(), &error));
        }
    }
    walk.records.finish()
}

fn describe(file: String, line: usize, error: &serde_json::Error) -> CorpusError {
    match error.to_string() {
        reason if reason.starts_with("recursion limit") => CorpusError::TooDeep { file, line },
        reason => CorpusError::BadJson { file, line, reason },
    }
}

struct Walk<'a> {
    records: Records,
    place: &'a Place,
}

impl Walk<'_> {
    fn take<E: de::Error>(&mut self, part: Part, record: &Value) -> Result<(), E> {
        let taken = self.records.add(part, self.place.record_line(), record);
        taken.map_err(|error| E::custom(self.place.fail(error)))
    }

    /// Takes every record that is left in an array.
    fn take_all<'de, A: SeqAccess<'de>>(&mut self, part: Part, mut all: A) -> Result<(), A::Error> {
        while let Some(record) = all.next_element_seed(Record(self.place))? {
            self.take(part, &record)?;
        }
        Ok(())
    }
}

/// An element of an array of records.
struct Record<'a>(&'a Place);

impl<'de> DeserializeSeed<'de> for Record<'_> {
    type Value = Value;

    fn deserialize<D: Deserializer<'de>>(self, json: D) -> Result<Value, D::Error> {
        self.0.begin_record();
        Value::deserialize(json)
    }
}

/// A value that stands in no other: a record, an array of them, or an object of such arrays.
struct Top<'a, 'b>(&'a mut Walk<'b>);

impl<'de> Visitor<'de> for Top<'_, '_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object or an array")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        let Some(first) = items.next_element_seed(Record(self.0.place))? else { return Ok(()) };
        if first.is_array() || first.is_object() {
            self.0.take(Part::Train, &first)?;
            return self.0.take_all(Part::Train, items);
        }
        let mut turns = vec![first];
        while let Some(turn) = items.next_element()? {
            turns.push(turn);
        }
        self.0.take(Part::Train, &Value::Array(turns))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<(), A::Error> {
        let (mut record, mut has_parts) = (Map::new(), false);
        while let Some(key) = entries.next_key::<String>()? {
            match Part::named(&key).filter(|_| !record::has_context(&record)) {
                Some(part) => has_parts |= entries.next_value_seed(Split(&mut *self.0, part))?,
                None => drop(record.insert(key, entries.next_value()?)),
            }
        }
        if has_parts { Ok(()) } else { self.0.take(Part::Train, &Value::Object(record)) }
    }
}

/// What stands under a key such as `valid`. It is a split if it is an array, and otherwise a note
/// on a record.
struct Split<'a, 'b>(&'a mut Walk<'b>, Part);

impl<'de> DeserializeSeed<'de> for Split<'_, '_> {
    type Value = bool;

    fn deserialize<D: Deserializer<'de>>(self, json: D) -> Result<bool, D::Error> {
        json.deserialize_any(self)
    }
}

macro_rules! no_split {
    ($($visit:ident($($kind:ty)?)),*) => {
        $(fn $visit<E>(self $(, _: $kind)?) -> Result<bool, E> {
            Ok(false)
        })*
    };
}

impl<'de> Visitor<'de> for Split<'_, '_> {
    type Value = bool;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an array of records")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, records: A) -> Result<bool, A::Error> {
        self.0.take_all(self.1, records).map(|()| true)
    }

    fn visit_map<A: MapAccess<'de>>(self, entries: A) -> Result<bool, A::Error> {
        Value::deserialize(MapAccessDeserializer::new(entries)).map(|_| false)
    }

    no_split!(visit_unit(), visit_bool(bool), visit_str(&str));
    no_split!(visit_i64(i64), visit_u64(u64), visit_f64(f64));
}
