//! Reddit's dumps, where a comment names its parent, which may stand anywhere in the file.

use rustc_hash::FxHashMap;
use serde_json::Value;

use super::record::Object;
use crate::corpus::{CorpusError, DropReason, Format, Reading};

/// Comments and posts are numbered apart, so an id needs its prefix.
const COMMENT: &str = "t1_";
const POST: &str = "t3_";

#[derive(Default)]
pub(super) struct Threads(Vec<Message>);

struct Message {
    line: usize,
    id: Box<str>,
    /// The id of what a comment answers. A post has none.
    parent: Option<Box<str>>,
    /// `None` if it was deleted.
    text: Option<Box<str>>,
}

impl Threads {
    /// Takes a record if it is a comment, or a post, whose title is what comments reply to.
    pub fn add(&mut self, line: usize, record: &Object) -> bool {
        let id = |key, kind| match record.get(key)? {
            Value::String(id) if id.contains('_') => Some(id.as_str().into()),
            Value::String(id) => Some(format!("{kind}{id}").into()),
            other => Some(format!("{kind}{other}").into()),
        };
        let parent = id("parent_id", COMMENT);
        let (key, kind) = if parent.is_some() { ("body", COMMENT) } else { ("title", POST) };
        let (Some(id), Some(text)) = (id("id", kind), record.get(key)) else { return false };
        let text = text.as_str().filter(|text| !matches!(text.trim(), "[deleted]" | "[removed]"));
        let text = text.map(|text| html_escape::decode_html_entities(text).into());
        self.0.push(Message { line, id, parent, text });
        true
    }

    pub fn has_comments(&self) -> bool {
        self.0.iter().any(|message| message.parent.is_some())
    }

    /// Each comment is a reply to its parent, in the order of the file.
    pub fn pair_up(&self, reading: &mut Reading) -> Result<(), CorpusError> {
        reading.format = Format::Reddit;
        let texts: FxHashMap<&str, _> = self.0.iter().map(|m| (&*m.id, &m.text)).collect();
        for Message { line, parent, text, .. } in &self.0 {
            let Some(parent) = parent else { continue };
            match (texts.get(&**parent), text) {
                (Some(Some(context)), Some(reply)) => reading.add(*line, context, reply)?,
                (None, Some(_)) => reading.drop_row(*line, DropReason::NoParent),
                _ => reading.drop_row(*line, DropReason::Deleted),
            }
        }
        Ok(())
    }
}
