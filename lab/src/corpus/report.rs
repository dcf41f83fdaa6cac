//! What a reading tells its user: what was kept, what was dropped, and what looks amiss.

use std::fmt;

use serde_json::{Value, json};

use super::{
    DropReason, Dropped, Format, Pair, Reading, count,
    limits::{LONGEST_HISTORY, MOST_TURNS},
    rules::{MOST_REPLIES, MOST_WORDS, REDDIT_WORDS},
    text::excerpt,
    turns,
};

const ENTITIES: [&str; 8] = ["gt;", "lt;", "amp;", "quot;", "apos;", "nbsp;", "#39;", "#x27;"];

impl Reading {
    /// How many pairs were dropped for each reason, in words.
    pub(super) fn reasons(&self) -> impl Iterator<Item = String> {
        self.dropped.iter().map(|(reason, Dropped { count, first_line, first_file })| {
            let file = self.files.get(*first_file).filter(|_| self.files.len() > 1);
            let file = file.map_or(String::new(), |name| format!(" of {name}"));
            format!("{count} {reason} (first at line {first_line}{file})")
        })
    }

    /// Text is never changed on a guess, so what looks like a slip in saving it is counted here.
    pub fn warnings(&self) -> Vec<String> {
        let having = |has: fn(&str) -> bool| {
            self.pairs.iter().filter(|pair| has(&pair.context) || has(&pair.reply)).count()
        };
        let entities = having(|text| {
            text.split('&').skip(1).any(|rest| ENTITIES.iter().any(|it| rest.starts_with(it)))
        });
        let lists = having(|text| {
            ["['", "[\"", "[{"].iter().any(|it| text.starts_with(it)) && text.ends_with(']')
        });
        let shortened = format!(
            "with only a dialogue's latest {MOST_TURNS} turns or {} KiB as the context",
            LONGEST_HISTORY >> 10
        );
        let counts = [
            (entities, "with HTML entities such as &gt;, which stay in the text"),
            (
                lists,
                "with a side that looks like a list, whose brackets stay in the text; in JSON a list is read as turns",
            ),
            (self.shortened, &shortened),
        ];
        let found = counts.into_iter().filter(|&(pairs, _)| pairs > 0);
        found.map(|(pairs, what)| format!("{} {what}", count(pairs, "pair"))).collect()
    }

    /// What [`fmt::Display`] shows, for programs.
    pub fn to_json(&self) -> Value {
        let (kept, dropped, replies) = (self.pairs.len(), self.dropped_count(), self.replies());
        let first = |pair: &Pair| json!({ "context": turns::flatten(&pair.context), "response": pair.reply });
        let header = self.header_line.zip(self.fields.sides()).map(|(line, [context, reply])| {
            json!({ "line": line, "context": context, "response": reply })
        });
        json!({
            "name": self.name,
            "format": self.format.to_string(),
            "part": self.part.key(),
            "read": kept + dropped,
            "kept": kept,
            "dropped": dropped,
            "reasons": self.dropped,
            "header": header,
            "unused": self.fields.unused(),
            "warnings": self.warnings(),
            "first_pair": self.pairs.first().map(first),
            "contexts": replies.contexts,
            "replies_per_context": replies.mean(),
            "most_replies": replies.most,
        })
    }

    /// The line that names the fields that were read.
    fn used_fields(&self) -> String {
        let sides = self.fields.sides().map(|[context, reply]| match context == reply {
            true => format!("the turns in {reply}"),
            false => format!("{context} → {reply}"),
        });
        match (self.format, self.header_line, sides) {
            (Format::Table(_), Some(line), Some(sides)) => format!("header: line {line}, {sides}"),
            (_, _, Some(sides)) if sides != "column 1 → column 2" => format!("fields: {sides}"),
            _ => "header: none".into(),
        }
    }
}

impl fmt::Display for DropReason {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::EmptyContext => write!(f, "with an empty context"),
            Self::EmptyReply => write!(f, "with an empty reply"),
            Self::Unanswered => write!(f, "at a dialogue's end, with no reply"),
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
        write!(f, "\n  {}", self.used_fields())?;
        if let unused @ [_, ..] = &self.fields.unused()[..] {
            write!(f, "\n  not used: {}", unused.join(", "))?;
        }
        if let Some(Pair { context, reply }) = self.pairs.first() {
            let (context, reply) = (excerpt(&turns::flatten(context)), excerpt(reply));
            write!(f, "\n  first pair: {context} → {reply}")?;
        }
        self.warnings().iter().try_for_each(|warning| write!(f, "\n  warning: {warning}"))?;
        write!(f, "\n  {}", self.replies())
    }
}
