//! What became of each of a file's fields, and its first rows as a table.

use serde::{Deserialize, Serialize};

use super::text::excerpt;

/// A file with more fields than this has keys that are data, such as ids.
const MOST_FIELDS: usize = 24;
const PREVIEW_ROWS: usize = 5;

/// What a field was read as.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Purpose {
    /// A part of the context, with its place among the parts.
    Context(u8),
    /// A dialogue's turns, which are both contexts and replies.
    Turn,
    Reply,
    /// It says who speaks, or what a comment answers.
    Structure,
    #[default]
    Unused,
}

/// Each field that held text, with what it was read as.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Fields(Vec<(Purpose, String)>);

impl Fields {
    pub(super) fn note(&mut self, purpose: Purpose, name: &str) {
        // A part of the context has an earlier place in a record that lacks another part.
        let kind = std::mem::discriminant;
        match self.0.iter_mut().find(|it| kind(&it.0) == kind(&purpose) && it.1 == name) {
            Some((earlier, _)) => *earlier = purpose.max(*earlier),
            None if name.is_empty() => {}
            None => {
                let room = if purpose == Purpose::Unused { MOST_FIELDS } else { 2 * MOST_FIELDS };
                self.0.extend((self.0.len() < room).then(|| (purpose, name.into())));
            }
        }
    }

    fn names(&self, wanted: impl Fn(Purpose) -> bool) -> Vec<String> {
        let mut fields: Vec<_> = self.0.iter().filter(|(purpose, _)| wanted(*purpose)).collect();
        fields.sort_by_key(|(purpose, _)| *purpose);
        fields.into_iter().map(|(_, name)| excerpt(name)).collect()
    }

    /// The fields of the context and those of the reply, each joined by `+`.
    pub fn sides(&self) -> Option<[String; 2]> {
        let context = self.names(|it| it <= Purpose::Turn);
        let reply = self.names(|it| matches!(it, Purpose::Turn | Purpose::Reply));
        (!reply.is_empty()).then(|| [context.join(" + "), reply.join(" + ")])
    }

    /// The fields with text that is in no pair.
    pub fn unused(&self) -> Vec<String> {
        let structure = self.names(|it| it == Purpose::Structure);
        let mut unused = self.names(|it| it == Purpose::Unused);
        unused.retain(|name| !structure.contains(name));
        unused
    }
}

/// The first rows of a file, from which a user can pick its columns.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Preview {
    pub columns: Vec<PreviewColumn>,
    pub rows: usize,
    /// Whether it is a file of contexts and one of replies, which have no columns.
    pub is_aligned: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct PreviewColumn {
    pub name: String,
    /// How the setting `columns` names it.
    pub key: String,
    pub purpose: Purpose,
    /// The start of its text in each row.
    pub cells: Vec<String>,
}

impl Preview {
    pub(super) fn names(&self) -> String {
        self.columns.iter().map(|it| &*it.name).collect::<Vec<_>>().join(", ")
    }

    pub(super) fn is_full(&self) -> bool {
        self.rows >= PREVIEW_ROWS
    }

    /// Adds a row of each field's key and text. The texts of one key share a cell.
    pub(super) fn add_row<K: AsRef<str>, T: AsRef<str>>(
        &mut self,
        fields: impl IntoIterator<Item = (K, Purpose, T)>,
    ) {
        self.rows += 1;
        for (key, purpose, text) in fields {
            let key = key.as_ref();
            let place = self.columns.iter().position(|it| it.key == key);
            if place.is_none() && self.columns.len() < MOST_FIELDS {
                let (name, key) = (excerpt(key), key.into());
                self.columns.push(PreviewColumn { name, key, ..PreviewColumn::default() });
            }
            let Some(column) = self.columns.iter_mut().find(|it| it.key == key) else { continue };
            column.purpose = column.purpose.min(purpose);
            column.cells.resize(self.rows, String::new());
            let cell = &mut column.cells[self.rows - 1];
            let between = if cell.is_empty() { "" } else { " ¦ " };
            *cell = excerpt(&[cell, between, text.as_ref().trim()].concat());
        }
        self.columns.iter_mut().for_each(|it| it.cells.resize(self.rows, String::new()));
    }
}
