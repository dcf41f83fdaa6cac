//! Reddit's dumps, where a comment names its parent, which may stand anywhere in the files.

use rustc_hash::FxHashMap;

use super::Value;
use crate::corpus::{CorpusError, DropReason, Format, Purpose, Reading};

/// Comments and posts are numbered apart, so an id needs its prefix.
const COMMENT: &str = "t1_";
const POST: &str = "t3_";

#[derive(Default)]
pub struct Threads {
    messages: Vec<Message>,
    has_comments: bool,
}

struct Message {
    /// Its file's place among the files, and its line.
    place: (usize, usize),
    id: Box<str>,
    /// The id of what a comment answers. A post has none.
    parent: Option<Box<str>>,
    /// `None` if it was deleted.
    text: Option<Box<str>>,
}

impl Threads {
    /// Whether a record has a key that only Reddit's have.
    pub(super) fn is_sure_of(record: &Value) -> bool {
        record.get("subreddit").or(record.get("parent_id")).is_some()
    }

    /// Takes a record if it is a comment, or a post, whose title is what comments reply to.
    pub(super) fn add(&mut self, place: (usize, usize), record: &Value) -> bool {
        let id = |key, kind| match record.get(key)? {
            Value::Leaf(id) if id.text.contains('_') => Some(id.read_as(Purpose::Structure).into()),
            Value::Leaf(id) => Some([kind, id.read_as(Purpose::Structure)].concat().into()),
            other => Some(format!("{kind}{other}").into()),
        };
        let is_comment = record.get("parent_id").is_some();
        let (key, kind) = if is_comment { ("body", COMMENT) } else { ("title", POST) };
        let Some((text, id_here)) = record.get(key).and_then(|it| Some((it, id("id", kind)?)))
        else {
            return false;
        };
        if let Value::Leaf(text) = text {
            text.read_as(if is_comment { Purpose::Turn } else { Purpose::Context(0) });
        }
        let text = text.text().filter(|text| !matches!(text.trim(), "[deleted]" | "[removed]"));
        let text = text.map(|text| html_escape::decode_html_entities(text).into());
        self.messages.push(Message { place, id: id_here, parent: id("parent_id", COMMENT), text });
        self.has_comments |= is_comment;
        true
    }

    pub fn has_comments(&self) -> bool {
        self.has_comments
    }

    pub fn has_posts(&self) -> bool {
        !self.messages.is_empty()
    }

    /// Each comment is a reply to its parent, in the order of the files.
    pub fn pair_up(&self, reading: &mut Reading) -> Result<(), CorpusError> {
        reading.format = Format::Reddit;
        let texts: FxHashMap<&str, _> = self.messages.iter().map(|m| (&*m.id, &m.text)).collect();
        for Message { place: (file, line), parent, text, .. } in &self.messages {
            let Some(parent) = parent else { continue };
            reading.file = *file;
            match (texts.get(&**parent), text) {
                (Some(Some(context)), Some(reply)) => reading.add(*line, context, reply)?,
                (None, Some(_)) => reading.drop_row(*line, DropReason::NoParent),
                _ => reading.drop_row(*line, DropReason::Deleted),
            }
        }
        Ok(())
    }
}
