//! Why a corpus cannot be used. Each message names the file, the line and the remedy.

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
    #[error("{file} looks like {format}, which this release does not read; {remedy}")]
    Unsupported { file: String, format: &'static str, remedy: &'static str },
    #[error("give one tab-separated file or two line-aligned files, not {0} files")]
    SourceCount(usize),
    #[error(
        "{} has {} lines and {} has {}; line-aligned files need the same number",
        files[0], lines[0], files[1], lines[1]
    )]
    Uneven { files: [String; 2], lines: [usize; 2] },
    #[error(
        "every line of {} and {} has a tab, so they look like two tables; two files are read as \
         contexts and replies, line by line: join tables into one file",
        files[0], files[1]
    )]
    TwoTables { files: [String; 2] },
    #[error("--columns picks from one tab-separated file, and two files were given")]
    ColumnsOfAligned,
    #[error(
        "{file}, line {line} has no tab: `{row}`; each row needs a context, a tab and a reply \
         (CSV is not read), or give two line-aligned files"
    )]
    NoTabs { file: String, line: usize, row: String },
    #[error(
        "{file}, line {line}: {found} column(s) where other rows have {expected}: `{row}`; look \
         for a stray or missing tab"
    )]
    Ragged { file: String, line: usize, found: usize, expected: usize, row: String },
    #[error(
        "{file} has {found} columns and no header that names the context and the reply; pick two \
         with --columns, such as --columns 2,4. The first row is: `{row}`"
    )]
    AmbiguousColumns { file: String, found: usize, row: String },
    #[error("{file}: --columns needs two numbers from 1 to {found}. The first row is: `{row}`")]
    NoSuchColumn { file: String, found: usize, row: String },
    #[error("{file}: empty, or no row has both a context and a reply")]
    NoPairs { file: String },
    #[error("the {0} split is empty")]
    EmptySplit(&'static str),
    #[error(
        "the data has {found} distinct context(s), too few to hold some out (it takes {needed}); \
         add data, or give --valid and --test"
    )]
    TooFewContexts { found: usize, needed: usize },
}
