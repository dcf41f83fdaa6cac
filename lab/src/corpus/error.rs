//! Why a corpus cannot be used. Each message names the file, the line and the remedy.

use super::{
    Part,
    limits::{DEEPEST_JSON, LARGEST_FILE, MOST_INFLATION},
};

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum CorpusError {
    #[error("cannot read {file}: {reason}")]
    Unreadable { file: String, reason: String },
    #[error("unknown encoding `{0}`; --encoding takes names such as utf-8, windows-1252 and gbk")]
    UnknownEncoding(String),
    #[error(
        "{file}, line {line}: not valid {encoding}; name the file's encoding with --encoding \
         (such as windows-1252 or gbk)"
    )]
    BadByte { file: String, line: usize, encoding: &'static str },
    #[error("{file} is full of NUL bytes; if it is UTF-16 text, say so with --encoding utf-16le")]
    NotText { file: String },
    #[error(
        "{file} has old Mac line ends (CR alone), and only LF or CRLF ends a line; save it with \
         Unix or Windows line ends"
    )]
    OldMacLineEnds { file: String },
    #[error("{file} looks like {format}, which this release does not read; {remedy}")]
    Unsupported { file: String, format: &'static str, remedy: &'static str },

    #[error("{file} is too large: the limit is {} GiB of text in a file", LARGEST_FILE >> 30)]
    TooLarge { file: String },
    #[error(
        "{file} is too large once unpacked: the limit is {MOST_INFLATION} times the gzip file's \
         size, which real text stays far below; if it is a corpus, unpack it first"
    )]
    TooInflated { file: String },
    #[error("{file}, line {line}: {what} is too long; the limit is {mib} MiB")]
    TooLong { file: String, line: usize, what: &'static str, mib: usize },
    #[error(
        "{file}, line {line}: the JSON is nested too deeply; the limit is {DEEPEST_JSON} levels"
    )]
    TooDeep { file: String, line: usize },

    #[error("give one file of pairs or two line-aligned files, not {0} files")]
    SourceCount(usize),
    #[error(
        "{} has {} lines and {} has {}; line-aligned files need the same number",
        files[0], lines[0], files[1], lines[1]
    )]
    Uneven { files: [String; 2], lines: [usize; 2] },
    #[error(
        "{} and {} look like two tables of pairs; two files are read as contexts and replies, line \
         by line: join tables into one file",
        files[0], files[1]
    )]
    TwoTables { files: [String; 2] },
    #[error("--columns picks from one tab-separated or CSV file, and {name} is not one")]
    ColumnsOfNoTable { name: String },

    #[error(
        "{file}, line {line} has no {separator}: `{row}`; each row needs a context, a {separator} \
         and a reply. A CSV file's name ends in .csv; line-aligned files are given as two; plain \
         text needs `architecture=decoder`"
    )]
    OneColumn { file: String, line: usize, separator: &'static str, row: String },
    #[error(
        "{file}, line {line}: {found} column(s) where other rows have {expected}: `{row}`; look \
         for a stray or missing {separator}"
    )]
    Ragged {
        file: String,
        line: usize,
        found: usize,
        expected: usize,
        separator: &'static str,
        row: String,
    },
    #[error(
        "{file}, line {line}: a quoted field is not closed, or has text after its closing \
         quotation mark; in CSV, a quotation mark inside a quoted field is written twice"
    )]
    BadQuoting { file: String, line: usize },
    #[error(
        "{file} can be cut at commas or at semicolons alike; add a header that shows which, such \
         as `context;response`"
    )]
    AmbiguousSeparator { file: String },
    #[error(
        "{file}, line {line} looks like the header (`{row}`), but the rows above it look like \
         pairs; delete those rows, or put a header in the first row"
    )]
    PairsAboveHeader { file: String, line: usize, row: String },
    #[error(
        "{file} has {found} columns and no header that names the context and the reply; pick two \
         with --columns, such as --columns 2,4. The first row is: `{row}`"
    )]
    AmbiguousColumns { file: String, found: usize, row: String },
    #[error("{file}: --columns needs two numbers from 1 to {found}. The first row is: `{row}`")]
    NoSuchColumn { file: String, found: usize, row: String },

    #[error("{file}, line {line}: not valid JSON: {reason}")]
    BadJson { file: String, line: usize, reason: String },
    #[error(
        "{file}, line {line}: a record needs `context` and `response` (or `responses`), a \
         comment's `id`, `parent_id` and `body`, or the form [post, reply]; this one is `{record}`"
    )]
    NotARecord { file: String, line: usize, record: String },
    #[error("{file}, line {line}: expected text, and found `{value}`")]
    NotAText { file: String, line: usize, value: String },
    #[error("{file} has several parts, and none is \"{}\"", part.key())]
    NoSuchPart { file: String, part: Part },

    #[error("{file}: empty, or no row has both a context and a reply")]
    NoPairs { file: String },
    #[error("{file} is left empty, as every pair was dropped: {reasons}")]
    AllDropped { file: String, reasons: String },
    #[error("the {0} split is empty")]
    EmptySplit(&'static str),
    #[error(
        "the data has {found} distinct context(s), too few to hold some out (it takes {needed}); \
         add data, or give --valid and --test"
    )]
    TooFewContexts { found: usize, needed: usize },
    #[error(
        "the run that this one is forked from was trained on these contexts, so none can be held \
         out; name other pairs with --valid and --test"
    )]
    AllTrainedOn,
    #[error(
        "the data has {pairs} pairs, too few to hold out `valid_size` = {valid_size} and \
         `test_size` = {test_size} and still train; lower those, or hold out a twentieth each with \
         --set valid_size=0 --set test_size=0"
    )]
    TooFewPairs { pairs: usize, valid_size: usize, test_size: usize },
}
