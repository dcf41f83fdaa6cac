//! From one JSON record to its pairs.

mod locate;
mod picked;
mod reddit;
mod refusal;
mod speech;
mod value;

use std::borrow::Cow;

use super::{
    CorpusError, DropReason, Format, Part, Purpose,
    collector::Collector,
    dialogue::{self, Speaker, Turn},
    format::extension,
    names::{Sides, trim},
    text::excerpt,
    turns,
};
use locate::{Found, locate};
use picked::Picked;
pub(super) use reddit::Threads;
use speech::TurnObject;
pub(super) use value::{Field, Value, plain_keys};

/// Reads the records of one file.
pub(super) struct Records<'a, 'b> {
    out: &'a mut Collector<'b>,
    format: Format,
    picked: Option<Picked>,
    /// The first whole record's keys that could have been its context, and were not. Where a later
    /// one lacks its `context`, its `source` is not one.
    passed_over: Option<Vec<String>>,
    /// The key of the first translation's context, since later ones may have another order.
    source_language: Option<String>,
    /// The error to give if no record turns out to be whole.
    doubt: Option<CorpusError>,
    /// The error to give once the preview has its rows.
    failure: Option<CorpusError>,
    path: String,
}

impl<'a, 'b> Records<'a, 'b> {
    pub fn new(out: &'a mut Collector<'b>) -> Self {
        let format =
            if extension(&out.name()) == "parquet" { Format::Parquet } else { Format::Json };
        let (picked, path) = (Picked::new(&out.data.columns), String::new());
        Self {
            out,
            format,
            picked,
            passed_over: None,
            source_language: None,
            doubt: None,
            failure: None,
            path,
        }
    }

    pub fn name(&self) -> String {
        self.out.name()
    }

    pub fn literal(&self) -> bool {
        self.out.data.literal
    }

    pub fn can_read(&self, record: &Value) -> bool {
        match &self.picked {
            Some(picked) => picked.is_in(record),
            None => locate(record, self.literal(), &[]).is_some_and(|found| found.is_whole()),
        }
    }

    /// Like [`Self::can_read`], unless what it would read is but one of many records inside it.
    pub fn can_read_whole(&self, record: &Value) -> bool {
        let holds_many = |value: &Value| {
            !value.fields().is_empty()
                && value.children().filter(|it| self.can_read(it)).count() > 1
                || value
                    .children()
                    .flat_map(Value::items)
                    .any(|it| self.is_one_of_many(it) && self.can_read(it))
        };
        self.can_read(record) && (self.picked.is_some() || !record.children().any(holds_many))
    }

    pub fn is_a_side(&self, key: &str) -> bool {
        self.picked
            .as_ref()
            .map_or_else(|| Sides::of_key(key, true).is_any_there(), |it| it.names(key))
    }

    /// Whether it is a turn of the user's, the assistant's or the system's.
    pub fn is_spoken_turn(value: &Value) -> bool {
        TurnObject::of(value.fields()).is_some_and(|turn| turn.speaker() != Speaker::Other)
    }

    /// Whether the first item of an array is a record, and not a turn.
    pub fn is_one_of_many(&self, first: &Value) -> bool {
        first.is_nested()
            && (self.literal() || !Self::is_spoken_turn(first) || self.can_read(first))
    }

    pub fn add(
        &mut self,
        part: Option<Part>,
        line: usize,
        record: &Value,
    ) -> Result<(), CorpusError> {
        if self.failure.is_none() {
            self.failure = self.read(part, line, record).err();
        }
        let reading = self.out.reading(part, self.format);
        reading.header_line.get_or_insert(line);
        record.for_each_leaf(&mut self.path, &mut |path, leaf| match leaf.purpose.get() {
            Purpose::Unused if !leaf.is_text || trim(&leaf.text).is_empty() => {}
            purpose => reading.fields.note(purpose, path),
        });
        if !self.out.preview.is_full() {
            self.out.preview.add_row(refusal::leaves(record));
            return Ok(());
        }
        self.failure.take().map_or(Ok(()), Err)
    }

    /// Notes the fields that stand beside a file's records.
    pub fn note_unused(&mut self, beside: &Value) {
        let unused = refusal::texts(beside).into_iter().map(|(path, _)| path);
        self.out.note_everywhere(&unused.collect::<Vec<_>>());
    }

    pub fn finish(self) -> Result<(), CorpusError> {
        if let Some(missing) = self.picked.as_ref().and_then(Picked::missing)
            && self.failure.is_none()
            && self.out.preview.rows > 0
        {
            let (file, name, known) = (self.out.name(), excerpt(missing), self.out.preview.names());
            return Err(CorpusError::NoSuchField { file, name, known });
        }
        let has_pairs = self.passed_over.is_some() || self.out.threads.has_comments();
        match (self.failure, self.doubt.filter(|_| !has_pairs)) {
            // A file of Reddit's posts may be answered by comments in a later one.
            (None, Some(doubt)) if self.out.threads.has_posts() => {
                self.out.unless_comments.get_or_insert(doubt);
                Ok(())
            }
            (failure, doubt) => failure.or(doubt).map_or(Ok(()), Err),
        }
    }

    fn read(&mut self, part: Option<Part>, line: usize, record: &Value) -> Result<(), CorpusError> {
        if let Some(picked) = &mut self.picked {
            return picked.locate(record).into_iter().try_for_each(|it| self.take(part, line, it));
        }
        let found = locate(record, self.literal(), self.passed_over.as_deref().unwrap_or_default());
        let is_whole = found.as_ref().is_some_and(Found::is_whole);
        // A post's lists and objects are its flair and its media, whatever they look like.
        let is_named = matches!(found, Some(Found::Pair { .. })) && is_whole;
        let is_message = (!is_whole || !is_named && Threads::is_sure_of(record))
            && self.out.threads.add((self.out.file(), line), record);
        if (is_message || !is_whole) && self.doubt.is_none() {
            self.doubt = Some(refusal::of(self.name(), line, record));
        }
        match found {
            _ if is_message => Ok(()),
            None => Err(refusal::of(self.name(), line, record)),
            Some(found) => {
                self.take(part, line, found)?;
                if is_whole && self.passed_over.is_none() {
                    self.passed_over = Some(self.keys_passed_over(record));
                }
                Ok(())
            }
        }
    }

    fn keys_passed_over(&self, record: &Value) -> Vec<String> {
        let keys = plain_keys(record.fields());
        let used = Sides::named(&keys, self.literal()).context;
        let could_be = |key: &Cow<str>| !Sides::of_key(key, self.literal()).context.is_empty();
        let others =
            keys.iter().enumerate().filter(|(at, key)| !used.contains(at) && could_be(key));
        let is_text = |(at, _): &(usize, _)| self.literal() || !record.fields()[*at].1.is_nested();
        others.filter(is_text).map(|(_, key)| key.to_string()).collect()
    }

    fn take(&mut self, part: Option<Part>, line: usize, found: Found) -> Result<(), CorpusError> {
        let joins_parts = !self.literal() || self.picked.is_some();
        let reading = self.out.reading(part, self.format);
        let no_text = |value: &Value| CorpusError::NotAText {
            file: reading.file_name().into(),
            line,
            value: excerpt(&value.to_string()),
        };
        let (mut spoken, is_one_reply) = (Vec::new(), matches!(found, Found::Joined { .. }));
        match found {
            Found::Translation(mut sides) => {
                let source = self.source_language.get_or_insert_with(|| sides[0].0.to_string());
                sides.sort_by_key(|(key, _)| key != source);
                let [context, replies] = sides.map(|(_, text)| vec![text]);
                return self.take(part, line, Found::Pair { context, replies });
            }
            Found::Pair { context, replies } | Found::Joined { context, reply: replies } => {
                let (context, mut texts) =
                    (context_of(&context, joins_parts).map_err(no_text)?, Vec::new());
                for replies in replies {
                    speech::texts(replies, Purpose::Reply, &mut texts).map_err(no_text)?;
                }
                return match &texts[..] {
                    [] => {
                        reading.drop_row(line, DropReason::EmptyReply);
                        Ok(())
                    }
                    _ if is_one_reply => reading.add(line, &context, &turns::join_fields(&texts)),
                    _ => reading.add_replies(line, &context, &texts),
                };
            }
            Found::Dialogue { system, turns } => {
                let system =
                    system.map(|it| context_of(&[it], true)).transpose().map_err(no_text)?;
                spoken.extend(system.map(|text| Turn::new(text, Speaker::System)));
                speech::turns(turns, &mut spoken).map_err(no_text)?;
            }
            Found::Turns(turns) => {
                turns.iter().try_for_each(|it| speech::turns(it, &mut spoken)).map_err(no_text)?;
            }
        }
        dialogue::add(reading, line, &spoken)
    }
}

/// A list gives a turn for each of its texts. With `joins_parts`, plain fields that follow each other
/// make one turn together.
fn context_of<'a>(parts: &[&'a Value], joins_parts: bool) -> Result<String, &'a Value> {
    let (mut all, mut place) = (Vec::new(), 0u8);
    for group in parts.chunk_by(|a, b| joins_parts && !a.is_nested() && !b.is_nested()) {
        let mut texts = Vec::new();
        for part in group {
            speech::texts(part, Purpose::Context(place), &mut texts)?;
            place = place.saturating_add(1);
        }
        match group.len() {
            1 => all.extend(texts.into_iter().map(Cow::from)),
            _ => all.push(turns::join_fields(&texts).into()),
        }
    }
    Ok(turns::join(&all))
}
