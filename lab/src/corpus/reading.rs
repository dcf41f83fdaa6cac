//! The pairs that were read, and an account of everything else in the file.

use std::collections::BTreeMap;

use serde::Serialize;

use super::{
    CorpusError, Fields, Format, Pair, Replies, label,
    limits::{LONGEST_TEXT, MOST_REPEATED, check_length},
    names::trim,
    split::places,
};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Reading {
    /// The file or files.
    pub name: String,
    pub format: Format,
    /// The split that the pairs are for.
    pub part: Part,
    pub pairs: Vec<Pair>,
    pub dropped: BTreeMap<DropReason, Dropped>,
    /// The line of the header, or in JSON of the first record.
    pub header_line: Option<usize>,
    pub fields: Fields,
    /// Pairs from a long dialogue, whose contexts have only its latest turns.
    pub shortened: usize,
    /// Fields were quoted as in CSV, and the quoting was removed.
    pub unquoted: bool,
    pub(super) files: Vec<String>,
    /// The place among `files` of the one that is being read.
    pub(super) file: usize,
    /// The file and the line of each pair.
    origins: Vec<(u32, u32)>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Part {
    Train,
    Valid,
    Test,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum DropReason {
    EmptyContext,
    EmptyReply,
    Unanswered,
    AboveHeader,
    RepeatedHeader,
    Deleted,
    NoParent,
    Contained,
    TooFewWords,
    TooManyWords,
    Duplicate,
    TooManyReplies,
    TooLongToTranslate,
    LengthRatio,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
pub struct Dropped {
    pub count: usize,
    pub first_line: usize,
    /// The place of that line's file among the corpus's files.
    #[serde(skip)]
    pub first_file: usize,
}

impl Part {
    pub const ALL: [Self; 3] = [Self::Train, Self::Valid, Self::Test];

    /// Its name in settings, JSON and file names.
    pub fn key(self) -> &'static str {
        ["train", "valid", "test"][self as usize]
    }

    pub(super) fn named(key: &str) -> Option<Self> {
        let other_name = matches!(key, "validation" | "val" | "dev").then_some(Self::Valid);
        Self::ALL.into_iter().find(|part| key.eq_ignore_ascii_case(part.key())).or(other_name)
    }

    /// The split that a word of `name` stands for. A name with words for two has none.
    pub(super) fn named_in(name: &str) -> Option<Self> {
        let name = name.to_lowercase().replace("training", "train").replace("testing", "test");
        let mut parts = name.split(|it: char| !it.is_alphabetic()).filter_map(Self::named);
        parts.next().filter(|&first| parts.all(|other| other == first))
    }
}

impl Reading {
    pub(super) fn new(files: Vec<String>, format: Format, part: Part) -> Self {
        Self {
            name: label(&files),
            format,
            part,
            pairs: Vec::new(),
            dropped: BTreeMap::new(),
            header_line: None,
            fields: Fields::default(),
            shortened: 0,
            unquoted: false,
            files,
            file: 0,
            origins: Vec::new(),
        }
    }

    pub(super) fn file_name(&self) -> &str {
        &self.files[self.file]
    }

    pub(super) fn add_replies(
        &mut self,
        line: usize,
        context: &str,
        replies: &[&str],
    ) -> Result<(), CorpusError> {
        let (what, repeated) =
            ("the context, once for each reply,", context.len().saturating_mul(replies.len()));
        check_length(self.file_name(), line, what, repeated, MOST_REPEATED)?;
        replies.iter().try_for_each(|reply| self.add(line, context, reply))
    }

    /// Keeps a pair that has both sides. With neither it is a blank row, and is not counted.
    pub(super) fn add(
        &mut self,
        line: usize,
        context: &str,
        reply: &str,
    ) -> Result<(), CorpusError> {
        match (trim(context), trim(reply)) {
            ("", "") => {}
            ("", _) => self.drop_row(line, DropReason::EmptyContext),
            (_, "") => self.drop_row(line, DropReason::EmptyReply),
            (context, reply) => {
                check_length(self.file_name(), line, "the context", context.len(), LONGEST_TEXT)?;
                check_length(self.file_name(), line, "the reply", reply.len(), LONGEST_TEXT)?;
                self.pairs.push(Pair { context: context.into(), reply: reply.into() });
                self.origins.push((self.file as u32, line as u32));
            }
        }
        Ok(())
    }

    pub(super) fn drop_row(&mut self, line: usize, reason: DropReason) {
        let none = Dropped { count: 0, first_line: line, first_file: self.file };
        self.dropped.entry(reason).or_insert(none).count += 1;
    }

    /// Drops each pair that has a reason beside it in the list that `judge` makes.
    pub(super) fn sift(&mut self, judge: impl FnOnce(&[Pair]) -> Vec<Option<DropReason>>) {
        let reasons = judge(&self.pairs);
        for ((file, line), reason) in std::mem::take(&mut self.origins).into_iter().zip(&reasons) {
            self.file = file as usize;
            match reason {
                Some(reason) => self.drop_row(line as usize, *reason),
                None => self.origins.push((file, line)),
            }
        }
        let mut reasons = reasons.into_iter();
        self.pairs.retain(|_| reasons.next().flatten().is_none());
    }

    pub fn dropped_count(&self) -> usize {
        self.dropped.values().map(|dropped| dropped.count).sum()
    }

    pub fn replies(&self) -> Replies {
        Replies::of(places(&self.pairs).1)
    }
}
