//! From one JSON record to its pairs.

use std::{borrow::Cow, slice};

use serde_json::{Map, Value};

use super::reddit::Threads;
use crate::corpus::{
    CorpusError, DropReason, Format, Header, Part, Reading,
    limits::{MOST_REPEATED, check_length},
    names,
    text::excerpt,
    turns,
};

pub(super) type Object = Map<String, Value>;

pub(super) struct Records {
    file: String,
    parts: Vec<Reading>,
    threads: Threads,
    /// The keys of the first record with both sides.
    header: Option<Header>,
    /// That record's other keys. Where a later one lacks its `context`, its `source` is not one.
    passed_over: Vec<String>,
    /// The error to give if no record turns out to have both sides.
    one_sided: Option<CorpusError>,
}

pub(super) fn has_context(record: &Object) -> bool {
    names::pick(names::CONTEXT, record.keys().map(|key| (&**key, ()))).is_some()
}

impl Records {
    pub fn new(file: &str) -> Self {
        Self {
            file: file.into(),
            parts: Vec::new(),
            threads: Threads::default(),
            header: None,
            passed_over: Vec::new(),
            one_sided: None,
        }
    }

    pub fn add(&mut self, part: Part, line: usize, record: &Value) -> Result<(), CorpusError> {
        let (context, replies) = match record {
            Value::Array(turns) => match &turns[..] {
                [context, replies] => (several(context), several(replies)),
                [earlier @ .., last] => (earlier, slice::from_ref(last)),
                [] => return Ok(()),
            },
            Value::Object(object) => match self.sides(line, object) {
                [Some(context), Some(replies)] => (several(context), several(replies)),
                _ if self.threads.add(line, object) => return Ok(()),
                [None, None] => return Err(self.not_a_record(line, record)),
                [context, replies] => {
                    if self.one_sided.is_none() {
                        self.one_sided = Some(self.not_a_record(line, record));
                    }
                    (context.map_or(&[][..], several), replies.map_or(&[][..], several))
                }
            },
            _ => return Err(self.not_a_record(line, record)),
        };
        let context = turns::join(&self.texts(line, context)?);
        let replies = self.texts(line, replies)?;
        let repeated = context.len().saturating_mul(replies.len());
        check_length(
            &self.file,
            line,
            "the context, once for each reply,",
            repeated,
            MOST_REPEATED,
        )?;
        let reading = self.reading(part);
        if replies.is_empty() {
            reading.drop_row(line, DropReason::EmptyReply);
        }
        replies.iter().try_for_each(|reply| reading.add(line, &context, reply))
    }

    pub fn finish(mut self) -> Result<Vec<Reading>, CorpusError> {
        let threads = std::mem::take(&mut self.threads);
        if threads.has_comments() {
            threads.pair_up(self.reading(Part::Train))?;
        } else if let (None, Some(error)) = (&self.header, self.one_sided) {
            return Err(error);
        }
        let several = self.parts.len() > 1;
        for reading in &mut self.parts {
            reading.header.clone_from(&self.header);
            if several {
                reading.name = format!("{} (\"{}\")", self.file, reading.part.key());
            }
        }
        Ok(self.parts)
    }

    fn sides<'a>(&mut self, line: usize, record: &'a Object) -> [Option<&'a Value>; 2] {
        let sides = [names::CONTEXT, names::REPLY].map(|names| {
            let entries = record.iter().filter(|(key, _)| !self.passed_over.contains(key));
            names::pick(names, entries.map(|entry| (&**entry.0, entry)))
        });
        if let (None, [Some((context, _)), Some((reply, _))]) = (&self.header, sides) {
            let other = |key: &&String| {
                // One record may have `response` and the next `responses`.
                *key != context
                    && names::pick(names::CONTEXT, [(key.as_str(), ())].into_iter()).is_some()
            };
            self.passed_over = record.keys().filter(other).cloned().collect();
            self.header = Some(Header { line, context: context.clone(), reply: reply.clone() });
        }
        sides.map(|side| side.map(|(_, value)| value))
    }

    /// A number is the text that a spreadsheet or pandas took it for, and `null` is empty.
    fn texts<'a>(&self, line: usize, all: &'a [Value]) -> Result<Vec<Cow<'a, str>>, CorpusError> {
        let text = |value: &'a Value| match value {
            Value::String(text) => Ok(Cow::from(text)),
            Value::Number(number) => Ok(number.to_string().into()),
            Value::Null => Ok("".into()),
            _ => {
                let (file, value) = (self.file.clone(), excerpt(&value.to_string()));
                Err(CorpusError::NotAText { file, line, value })
            }
        };
        all.iter().map(text).collect()
    }

    fn reading(&mut self, part: Part) -> &mut Reading {
        let place = self.parts.iter().position(|reading| reading.part == part);
        let place = place.unwrap_or_else(|| {
            let mut reading = Reading::new(self.file.clone(), Format::Json);
            reading.part = part;
            self.parts.push(reading);
            self.parts.len() - 1
        });
        &mut self.parts[place]
    }

    fn not_a_record(&self, line: usize, record: &Value) -> CorpusError {
        let (file, record) = (self.file.clone(), excerpt(&record.to_string()));
        CorpusError::NotARecord { file, line, record }
    }
}

fn several(value: &Value) -> &[Value] {
    value.as_array().map_or(slice::from_ref(value), Vec::as_slice)
}
