//! Reading pairs from files as users bring them, cleaning them, and splitting them by context.

mod aligned;
mod collector;
mod contexts;
mod dialogue;
mod error;
mod fields;
mod files;
mod format;
pub mod grammar;
mod json;
pub mod limits;
mod lines;
mod load;
mod names;
mod overview;
mod passages;
mod reading;
mod record;
mod report;
mod rules;
mod split;
mod splits;
mod table;
mod text;
pub mod turns;
mod unsupported;
mod write;

use unicode_normalization::{UnicodeNormalization, is_nfc};

pub use contexts::ContextSet;
pub use error::{CorpusError, Interface};
pub use fields::{Fields, Preview, PreviewColumn, Purpose};
pub use files::{is_data_file, kind_of, preview};
pub use format::Format;
pub use lines::{lines, lines_as_they_come};
pub use load::{divide, load, load_for_fork, load_part, read, read_all};
pub use overview::Overview;
pub use reading::{DropReason, Dropped, Part, Reading};
pub use split::split;
pub use splits::{Dialogue, Replies, Splits};
pub use text::{decode, harmless};
pub use unsupported::check_markup;
pub use write::{write_pairs, write_split};

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Pair {
    pub context: String,
    pub reply: String,
}

/// A file's name, for messages, and its contents.
#[derive(Debug, Clone, Copy)]
pub struct Source<'a> {
    pub name: &'a str,
    pub bytes: &'a [u8],
}

/// Text as a model reads it: composed, so that an accent is the same however it was saved, and
/// lower-cased if asked.
pub fn normalise(text: String, lowercase: bool) -> String {
    let text = if text.is_ascii() || is_nfc(&text) { text } else { text.nfc().collect() };
    if lowercase { text.to_lowercase() } else { text }
}

/// What to call a corpus that is in these files.
pub fn label(files: &[String]) -> String {
    match files {
        [first, _, _, _, ..] => format!("{first} and {} more files", files.len() - 1),
        _ => files.join(" and "),
    }
}

/// A number of things, such as `1 pair` or `2 pairs`.
fn count(number: usize, thing: &str) -> String {
    format!("{number} {thing}{}", if number == 1 { "" } else { "s" })
}

impl Pair {
    fn normalise(&mut self, lowercase: bool) {
        for side in [&mut self.context, &mut self.reply] {
            *side = normalise(std::mem::take(side), lowercase);
        }
    }
}
