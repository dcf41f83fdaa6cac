//! Why a corpus cannot be used. Each message names the file, the line and the remedy.

use std::fmt;

use super::{
    Part, harmless,
    limits::{DEEPEST_JSON, LARGEST_FILE, MOST_INFLATION},
};
use crate::experiment::Separator;

/// A `row` or a `record` is the start of one, as it is shown. A `pair` is the two columns that are
/// likeliest to be the context and the reply, counted from 1.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum CorpusError {
    Unreadable {
        file: String,
        reason: String,
    },
    UnknownEncoding(String),
    BadByte {
        file: String,
        line: usize,
        encoding: &'static str,
    },
    NotText {
        file: String,
    },
    Unsupported {
        file: String,
        format: &'static str,
        start: Option<String>,
        remedy: String,
    },

    TooLarge {
        file: String,
    },
    TooInflated {
        file: String,
    },
    TooLong {
        file: String,
        line: usize,
        what: &'static str,
        mib: usize,
    },
    TooDeep {
        file: String,
        line: usize,
    },

    Uneven {
        files: [String; 2],
        lines: [usize; 2],
    },
    ColumnsOfNoTable {
        name: String,
    },

    OneColumn {
        file: String,
        line: usize,
        separator: Separator,
        row: String,
    },
    Ragged {
        file: String,
        line: usize,
        found: usize,
        expected: usize,
        separator: Separator,
        row: String,
    },
    BadQuoting {
        file: String,
        line: usize,
    },
    AmbiguousSeparator {
        file: String,
        row: String,
    },
    PairsAboveHeader {
        file: String,
        line: usize,
        row: String,
    },
    MaybeHeader {
        file: String,
        line: usize,
        row: String,
    },
    AmbiguousColumns {
        file: String,
        width: usize,
        row: String,
        pair: [usize; 2],
        separator: Separator,
    },
    OneText {
        file: String,
        row: String,
        pair: [usize; 2],
    },
    NoSuchColumn {
        file: String,
        name: String,
        width: usize,
        row: String,
    },
    OneSide {
        file: String,
    },

    BadJson {
        file: String,
        line: usize,
        reason: String,
    },
    NotARecord {
        file: String,
        line: usize,
        record: String,
        keys: String,
        columns: Option<String>,
    },
    NoSuchField {
        file: String,
        name: String,
        known: String,
    },
    NotAText {
        file: String,
        line: usize,
        value: String,
    },
    NoSuchPart {
        file: String,
        part: Part,
    },

    NoPairs {
        file: String,
    },
    AllDropped {
        file: String,
        reasons: String,
    },
    EmptySplit(&'static str),
    TooFewContexts {
        found: usize,
        needed: usize,
    },
    AllTrainedOn,
    TooFewPairs {
        pairs: usize,
        valid_size: usize,
        test_size: usize,
    },
}

/// Where the user is, which decides how a setting is given.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Interface {
    CommandLine,
    Page,
}

impl Interface {
    /// How to give the setting `key` a value, as the object of "use".
    fn setting(self, key: &str, value: &str) -> String {
        match (self, key, value) {
            (Self::Page, ..) => {
                format!("`{}` under {}{}", harmless(value), key[..1].to_uppercase(), &key[1..])
            }
            (_, "header", "yes") => "--header".into(),
            (_, "header", _) => "--no-header".into(),
            _ => format!("--{key} {}", for_a_shell(value)),
        }
    }

    /// How to give a setting that has no flag or field of its own.
    fn other_setting(self, assignment: &str) -> String {
        match self {
            Self::CommandLine => format!("--set {assignment}"),
            Self::Page => format!("`{assignment}` under More settings"),
        }
    }
}

/// A word that a shell takes as it is.
pub(super) fn for_a_shell(word: &str) -> String {
    match word.chars().all(|it| it.is_alphanumeric() || "_-+.,/".contains(it)) {
        true => word.into(),
        false => format!("'{}'", harmless(word).replace('\'', r"'\''")),
    }
}

impl std::error::Error for CorpusError {}

impl fmt::Display for CorpusError {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.message(Interface::CommandLine))
    }
}

impl CorpusError {
    #[rustfmt::skip]
    pub fn message(&self, interface: Interface) -> String {
        let set = |key, value: &str| interface.setting(key, value);
        let columns = |[context, reply]: &[usize; 2]| set("columns", &format!("{context},{reply}"));
        let as_text = || match interface {
            Interface::CommandLine => interface.other_setting("architecture=decoder"),
            Interface::Page => "`architecture=decoder` and `kind=text` under More settings".into(),
        };
        let other_layout = |separator: &Separator| match separator {
            Separator::Comma => format!(". If a line's other commas are text, use {}", set("separator", "one-comma")),
            Separator::Tab => format!(". If each line is a dialogue, use {}", set("turns", "tab")),
            _ => String::new(),
        };
        match self {
            Self::Unreadable { file, reason } => format!("cannot read {file}: {reason}"),
            Self::UnknownEncoding(name) => format!(
                "unknown encoding `{name}`; use a name such as utf-8 or gbk, as in {}", set("encoding", "windows-1252")),
            Self::BadByte { file, line, encoding } => format!(
                "{file}, line {line}: not valid {encoding}; name the file's encoding, as in {}", set("encoding", "windows-1252")),
            Self::NotText { file } => format!(
                "{file} is full of NUL bytes; if it is UTF-16 text, use {}", set("encoding", "utf-16le")),
            Self::Unsupported { file, format, start, remedy } => format!(
                "{file} looks like {format}, and cannot be read here; {remedy}{}",
                start.as_ref().map_or(String::new(), |start| format!(". It starts: `{start}`"))),

            Self::TooLarge { file } => format!(
                "{file} is too large: the limit is {} GiB of text in a file", LARGEST_FILE >> 30),
            Self::TooInflated { file } => format!(
                "{file} is too large once unpacked: the limit is {MOST_INFLATION} times the gzip file's \
                 size, which real text stays far below; if it is a corpus, unpack it first"),
            Self::TooLong { file, line, what, mib } => format!(
                "{file}, line {line}: {what} is too long; the limit is {mib} MiB"),
            Self::TooDeep { file, line } => format!(
                "{file}, line {line}: the JSON is nested too deeply; the limit is {DEEPEST_JSON} levels"),

            Self::Uneven { files: [one, other], lines } => format!(
                "{one} has {} lines and {other} has {}; line-aligned files need the same number", lines[0], lines[1]),
            Self::ColumnsOfNoTable { name } => format!(
                "columns are picked from a table or from JSON, and {name} is not read as either"),

            Self::OneColumn { file, line, separator, row } => format!(
                "{file}, line {line} has no {name}: `{row}`; each row needs a context, a {name} and a reply. \
                 For another separator use {}, and for a dialogue on each line name what stands between its turns, as in {}. \
                 Line-aligned files are given as two, and plain text needs {}",
                set("separator", if *separator == Separator::Tab { "comma" } else { "tab" }), set("turns", "__eou__"), as_text(),
                name = separator.name()),
            Self::Ragged { file, line, found, expected, separator, row } => format!(
                "{file}, line {line} has {found} columns where other rows have {expected}: `{row}`; look for a \
                 stray or missing {}{}", separator.name(), other_layout(separator)),
            Self::BadQuoting { file, line } => format!(
                "{file}, line {line}: a quoted field is not closed, or has text after its closing quotation mark; \
                 in CSV, a quotation mark inside a quoted field is written twice{}", other_layout(&Separator::Comma)),
            Self::AmbiguousSeparator { file, row } => format!(
                "{file} can be cut at commas or at semicolons alike: `{row}`; use {} or {}, or add a header",
                set("separator", "semicolon"), set("separator", "comma")),
            Self::PairsAboveHeader { file, line, row } => format!(
                "{file}, line {line} looks like the header (`{row}`), but the rows above it look like pairs; \
                 delete those rows, or if it is a pair too use {}", set("header", "no")),
            Self::MaybeHeader { file, line, row } => format!(
                "is line {line} of {file} a header? It is `{row}`. If so use {}, and if it is a pair use {}",
                set("header", "yes"), set("header", "no")),
            Self::AmbiguousColumns { file, width, row, pair, separator } => format!(
                "{file} has {width} columns and no header that names the context and the reply. Its first row is \
                 `{row}`. Pick two, as in {}{}", columns(pair), other_layout(separator)),
            Self::OneText { file, row, pair } => format!(
                "{file} has text in one column at most, beside row numbers or labels, and a pair needs two. Its first \
                 row is `{row}`. For a language model, save that column as a text file and use {}. If these are pairs \
                 after all, use {}", as_text(), columns(pair)),
            Self::NoSuchColumn { file, name, width, row } => format!(
                "{file} has no column `{name}`; give a name from its header, or a number from 1 to {width}. \
                 Its first row is `{row}`"),
            Self::OneSide { file } => format!(
                "{file} needs a column for the context and one for the reply, as in {}", columns(&[1, 2])),

            Self::BadJson { file, line, reason } => format!("{file}, line {line}: not valid JSON: {reason}"),
            Self::NotARecord { file, line, record, keys, columns } => format!(
                "{file}, line {line}: this JSON record has no dialogue, nor keys such as `context` and `response`: `{record}`. {}",
                match columns {
                    Some(columns) => format!("Its keys are {keys}. Pick from them, as in {}", set("columns", columns)),
                    None => format!("It has one text at most. For a language model, save the texts as a text file and use {}", as_text()),
                }),
            Self::NoSuchField { file, name, known } => format!("{file} has no field `{name}`; its first records have {known}"),
            Self::NotAText { file, line, value } => format!(
                "{file}, line {line}: expected text, and found `{value}`; pick the fields by their dotted paths, as in {}",
                set("columns", "question,answer.english")),
            Self::NoSuchPart { file, part } => format!("{file} has several parts, and none is \"{}\"", part.key()),

            Self::NoPairs { file } => format!("{file}: empty, or no row has both a context and a reply"),
            Self::AllDropped { file, reasons } => format!("{file} is left empty, as every pair was dropped: {reasons}"),
            Self::EmptySplit(split) => format!("the {split} split is empty"),
            Self::TooFewContexts { found, needed } => format!(
                "the data has {found} distinct context(s), too few to hold some out (it takes {needed}); add data{}",
                if interface == Interface::Page { "" } else { ", or give --valid and --test" }),
            Self::AllTrainedOn => "the run that this one is forked from was trained on these contexts, so none can be \
                 held out; name other pairs with --valid and --test".into(),
            Self::TooFewPairs { pairs, valid_size, test_size } => format!(
                "the data has {pairs} pairs, too few to hold out `valid_size` = {valid_size} and `test_size` = {test_size} \
                 and still train; lower those, or hold out a twentieth each with {} {}",
                interface.other_setting("valid_size=0"), interface.other_setting("test_size=0")),
        }
    }
}
