//! The pairs that were read, and an account of everything else in the file.

use std::{collections::BTreeMap, fmt};

use serde::Serialize;
use serde_json::{Value, json};

use super::{
    CorpusError, Format, Pair, Replies, count,
    limits::{LONGEST_TEXT, check_length},
    names::trim,
    rules::{MOST_REPLIES, MOST_WORDS, REDDIT_WORDS},
    split::places,
    text::excerpt,
    turns,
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
    pub header: Option<Header>,
    /// Fields were quoted as in CSV, and the quoting was removed.
    pub unquoted: bool,
    /// The line of each pair.
    lines: Vec<usize>,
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
}

/// The row taken as a header, and its names for the two columns that were read. In JSON, the keys.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Header {
    pub line: usize,
    pub context: String,
    #[serde(rename = "response")]
    pub reply: String,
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
}

impl Reading {
    pub(super) fn new(name: String, format: Format) -> Self {
        Self {
            name,
            format,
            part: Part::Train,
            pairs: Vec::new(),
            dropped: BTreeMap::new(),
            header: None,
            unquoted: false,
            lines: Vec::new(),
        }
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
                check_length(&self.name, line, "the context", context.len(), LONGEST_TEXT)?;
                check_length(&self.name, line, "the reply", reply.len(), LONGEST_TEXT)?;
                self.pairs.push(Pair { context: context.into(), reply: reply.into() });
                self.lines.push(line);
            }
        }
        Ok(())
    }

    pub(super) fn drop_row(&mut self, line: usize, reason: DropReason) {
        self.dropped.entry(reason).or_insert(Dropped { count: 0, first_line: line }).count += 1;
    }

    /// Drops each pair that has a reason beside it in the list that `judge` makes.
    pub(super) fn sift(&mut self, judge: impl FnOnce(&[Pair]) -> Vec<Option<DropReason>>) {
        let reasons = judge(&self.pairs);
        for (line, reason) in std::mem::take(&mut self.lines).into_iter().zip(&reasons) {
            match reason {
                Some(reason) => self.drop_row(line, *reason),
                None => self.lines.push(line),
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

    /// How many pairs were dropped for each reason, in words.
    pub(super) fn reasons(&self) -> impl Iterator<Item = String> {
        self.dropped.iter().map(|(reason, Dropped { count, first_line })| {
            format!("{count} {reason} (first at line {first_line})")
        })
    }

    /// What [`fmt::Display`] shows, for programs.
    pub fn to_json(&self) -> Value {
        let (kept, dropped, replies) = (self.pairs.len(), self.dropped_count(), self.replies());
        let first = |pair: &Pair| json!({ "context": turns::flatten(&pair.context), "response": pair.reply });
        json!({
            "name": self.name,
            "format": self.format.to_string(),
            "part": self.part.key(),
            "read": kept + dropped,
            "kept": kept,
            "dropped": dropped,
            "reasons": self.dropped,
            "header": self.header,
            "first_pair": self.pairs.first().map(first),
            "contexts": replies.contexts,
            "replies_per_context": replies.mean(),
            "most_replies": replies.most,
        })
    }
}

impl fmt::Display for DropReason {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::EmptyContext => write!(f, "with an empty context"),
            Self::EmptyReply => write!(f, "with an empty reply"),
            Self::AboveHeader => write!(f, "above the header"),
            Self::RepeatedHeader => write!(f, "that repeat the header"),
            Self::Deleted => write!(f, "with a deleted side"),
            Self::NoParent => write!(f, "whose parent is not in the file"),
            Self::Contained => write!(f, "where one side contains the other"),
            Self::TooFewWords => write!(f, "with a side under {} words", REDDIT_WORDS.start()),
            Self::TooManyWords => write!(f, "with a side over {} words", REDDIT_WORDS.end()),
            Self::Duplicate => write!(f, "that duplicate an earlier pair"),
            Self::TooManyReplies => write!(f, "beyond a context's {MOST_REPLIES} replies"),
            Self::TooLongToTranslate => write!(f, "with a side over {MOST_WORDS} words"),
            Self::LengthRatio => write!(f, "with a length ratio over 1.5"),
        }
    }
}

impl fmt::Display for Reading {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (kept, dropped) = (self.pairs.len(), self.dropped_count());
        write!(f, "{}: {} kept, {dropped} dropped", self.name, count(kept, "pair"))?;
        write!(f, ", of {} read\n  format: {}", kept + dropped, self.format)?;
        if self.unquoted {
            write!(f, ", with quoted fields")?;
        }
        self.reasons().try_for_each(|reason| write!(f, "\n  dropped: {reason}"))?;
        match &self.header {
            Some(Header { line, context, reply }) => {
                write!(f, "\n  header: line {line}, {} → {}", excerpt(context), excerpt(reply))?;
            }
            None => write!(f, "\n  header: none")?,
        }
        if let Some(Pair { context, reply }) = self.pairs.first() {
            write!(
                f,
                "\n  first pair: {} → {}",
                excerpt(&turns::flatten(context)),
                excerpt(reply)
            )?;
        }
        write!(f, "\n  {}", self.replies())
    }
}
