//! JSON, read a record at a time: one a line, in an array, or in arrays inside an object, as in
//! STC's `{"train": [[post, reply], ..]}`, which is often one line of several hundred megabytes.

mod cursor;
mod lone;

use serde::de::IgnoredAny;

use super::{
    CorpusError, Part,
    collector::Collector,
    format,
    limits::{LONGEST_LINE, check_length},
    names::{self, Sides},
    record::{Field, Records, Value},
    text::Text,
};
use cursor::Cursor;

pub(super) fn read(text: Text, out: &mut Collector) -> Result<(), CorpusError> {
    let is_lone = !out.data.literal && has_one_value(&text);
    let mut walk = Walk { cursor: Cursor::new(text), records: Records::new(out), is_lone };
    while let Some(first) = walk.cursor.peek()? {
        match first {
            b'[' => walk.array()?,
            b'{' => walk.object()?,
            _ => walk.cursor.value().and_then(|(line, it)| walk.records.add(None, line, &it))?,
        }
    }
    walk.records.finish()
}

/// Whether the file is one JSON document, and not a record on each line.
fn has_one_value(text: &Text) -> bool {
    let mut values = serde_json::Deserializer::from_str(text.head()).into_iter::<IgnoredAny>();
    let is_named_lines = format::is_named_json_lines(&text.name);
    !(is_named_lines || matches!(values.next(), Some(Ok(_))) && values.next().is_some())
}

struct Walk<'a, 'b, 'c> {
    cursor: Cursor<'a>,
    records: Records<'b, 'c>,
    is_lone: bool,
}

impl Walk<'_, '_, '_> {
    /// Reads an array that stands in no other value: a list of records, or one dialogue.
    fn array(&mut self) -> Result<(), CorpusError> {
        let (line, start) = (self.cursor.line, self.cursor.taken);
        match self.first_item()? {
            Some(first) if self.records.is_one_of_many(&first.1) => self.stream(None, first, None),
            Some((_, first)) => {
                let turns = self.rest_of_list(first, Some((line, start)))?;
                self.records.add(None, line, &turns)
            }
            None => Ok(()),
        }
    }

    /// Reads an object that stands in no other value: a record, or what holds the records.
    fn object(&mut self) -> Result<(), CorpusError> {
        let (line, start) = (self.cursor.line, self.cursor.taken);
        let (mut fields, mut has_streamed) = (Vec::new(), false);
        let mut goes_on = self.cursor.enter(b'}')?;
        while goes_on {
            let key = self.cursor.key()?;
            let value = match self.cursor.peek()? {
                Some(b'[') if self.is_lone || Part::named(&key).is_some() => {
                    self.list_under(&key, &fields)?
                }
                Some(b'{') if self.is_lone => Some(self.large_object()?),
                _ => Some(self.cursor.value()?.1),
            };
            has_streamed |= value.is_none();
            fields.extend(value.map(|value| (key, value)));
            if !self.is_lone && !has_streamed {
                self.check_record(line, start)?;
            }
            goes_on = self.cursor.next_item(b'}')?;
        }
        match (has_streamed, self.is_lone) {
            (true, _) => self.records.note_unused(&Value::Object(fields)),
            (false, true) => lone::read(fields, None, line, &mut self.records)?,
            (false, false) => self.records.add(None, line, &Value::Object(fields))?,
        }
        Ok(())
    }

    /// Reads the array under `key`, after the `earlier` fields. If it holds records, they are added
    /// and nothing is returned.
    fn list_under(&mut self, key: &str, earlier: &[Field]) -> Result<Option<Value>, CorpusError> {
        let (part, name, literal) = (Part::named(key), names::plain(key), self.records.literal());
        let is_in_a_record =
            earlier.iter().any(|(key, _)| !Sides::of_key(key, true).context.is_empty())
                && (literal || part.is_none());
        let Some(first) = self.first_item()? else {
            return Ok((part.is_none() || is_in_a_record).then(|| Value::List(Vec::new())));
        };
        let holds_records = match &first.1 {
            _ if is_in_a_record => false,
            Value::List(_) | Value::Object(_) if part.is_some() => true,
            _ if Sides::of_key(key, true).is_any_there() => false,
            Value::List(_) => names::is_dialogue(&name),
            Value::Object(_) => {
                self.records.is_one_of_many(&first.1) && self.records.can_read(&first.1)
            }
            _ => false,
        };
        if !holds_records {
            return self.rest_of_list(first.1, None).map(Some);
        }
        // This is how pandas saves a table under `orient="split"`.
        let titles = earlier.iter().find(|(key, _)| key == "columns" && !literal);
        let titles = titles.map(|(_, titles)| titles.items());
        self.stream(Part::named_in(key), first, titles).map(|()| None)
    }

    fn first_item(&mut self) -> Result<Option<(usize, Value)>, CorpusError> {
        self.cursor.enter(b']')?.then(|| self.cursor.value()).transpose()
    }

    /// Adds `first` and every further item of its array. `titles` name the items of each.
    fn stream(
        &mut self,
        part: Option<Part>,
        first: (usize, Value),
        titles: Option<&[Value]>,
    ) -> Result<(), CorpusError> {
        let mut next = Some(first);
        while let Some((line, record)) = next {
            let record = match (titles, record) {
                (Some(titles), Value::List(cells)) => Value::row(titles, cells),
                (_, record) => record,
            };
            self.records.add(part, line, &record)?;
            next = self.cursor.next_item(b']')?.then(|| self.cursor.value()).transpose()?;
        }
        Ok(())
    }

    /// An array that is one `record`, which began at that line and byte, is held to a record's size.
    fn rest_of_list(
        &mut self,
        first: Value,
        record: Option<(usize, u64)>,
    ) -> Result<Value, CorpusError> {
        let mut items = vec![first];
        while self.cursor.next_item(b']')? {
            items.push(self.cursor.value()?.1);
            record.map_or(Ok(()), |(line, start)| self.check_record(line, start))?;
        }
        Ok(Value::List(items))
    }

    /// Reads an object by its fields, since it may be a whole column of a table.
    fn large_object(&mut self) -> Result<Value, CorpusError> {
        let (mut fields, mut goes_on) = (Vec::new(), self.cursor.enter(b'}')?);
        while goes_on {
            fields.push((self.cursor.key()?, self.cursor.value()?.1));
            goes_on = self.cursor.next_item(b'}')?;
        }
        Ok(Value::Object(fields))
    }

    fn check_record(&self, line: usize, start: u64) -> Result<(), CorpusError> {
        match (self.cursor.taken - start) as usize {
            ..=LONGEST_LINE => Ok(()),
            bytes => check_length(&self.records.name(), line, "the record", bytes, LONGEST_LINE),
        }
    }
}
