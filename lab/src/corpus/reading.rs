//! The pairs that were read, and an account of everything else in the file.

use std::{collections::BTreeMap, fmt};

use super::{Pair, text::excerpt};

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Reading {
    /// The file or files.
    pub name: String,
    pub pairs: Vec<Pair>,
    pub dropped: BTreeMap<DropReason, Dropped>,
    pub header: Option<Header>,
    /// Fields were quoted as in CSV, and the quoting was removed.
    pub unquoted: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum DropReason {
    EmptyContext,
    EmptyReply,
    AboveHeader,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Dropped {
    pub count: usize,
    pub first_line: usize,
}

/// The row taken as a header, and its names for the two columns that were read.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Header {
    pub line: usize,
    pub context: String,
    pub reply: String,
}

impl Reading {
    pub(super) fn new(name: String) -> Self {
        Self { name, ..Self::default() }
    }

    /// Keeps a pair that has both sides. With neither it is a blank row, and is not counted.
    pub(super) fn add(&mut self, line: usize, context: &str, reply: &str) {
        match (context.trim(), reply.trim()) {
            ("", "") => {}
            ("", _) => self.drop_row(line, DropReason::EmptyContext),
            (_, "") => self.drop_row(line, DropReason::EmptyReply),
            (context, reply) => {
                self.pairs.push(Pair { context: context.into(), reply: reply.into() });
            }
        }
    }

    pub(super) fn drop_row(&mut self, line: usize, reason: DropReason) {
        self.dropped.entry(reason).or_insert(Dropped { count: 0, first_line: line }).count += 1;
    }
}

impl fmt::Display for Reading {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let dropped: usize = self.dropped.values().map(|dropped| dropped.count).sum();
        let plural = if self.pairs.len() == 1 { "" } else { "s" };
        write!(f, "{}: {} pair{plural} kept, {dropped} dropped", self.name, self.pairs.len())?;
        for (reason, Dropped { count, first_line }) in &self.dropped {
            let reason = match reason {
                DropReason::EmptyContext => "with an empty context",
                DropReason::EmptyReply => "with an empty reply",
                DropReason::AboveHeader => "above the header",
            };
            write!(f, "\n  dropped: {count} {reason} (first at line {first_line})")?;
        }
        match &self.header {
            Some(Header { line, context, reply }) => {
                write!(f, "\n  header: line {line}, {} → {}", excerpt(context), excerpt(reply))?;
            }
            None => write!(f, "\n  header: none")?,
        }
        if self.unquoted {
            write!(f, "\n  fields were quoted as in CSV, and are now unquoted")?;
        }
        if let Some(Pair { context, reply }) = self.pairs.first() {
            write!(f, "\n  first pair: {} → {}", excerpt(context), excerpt(reply))?;
        }
        Ok(())
    }
}
