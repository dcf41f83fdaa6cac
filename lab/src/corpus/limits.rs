//! The most that is read. Each limit is far above real use, and stops a damaged or mistaken file
//! before it fills memory.

use super::CorpusError;

const MIB: usize = 1 << 20;

/// Bytes in a context or a reply.
pub const LONGEST_TEXT: usize = MIB;
/// Bytes in a line, a quoted field or a JSON record. It holds any pair, however it is escaped.
pub const LONGEST_LINE: usize = 16 * MIB;
/// Bytes of context in the pairs of one JSON record, where each reply repeats it.
pub const MOST_REPEATED: usize = 256 * MIB;
/// The turns in a context that is made from a dialogue, and its bytes unless it is one turn. Earlier
/// turns are left out of it.
pub const MOST_TURNS: usize = 32;
pub const LONGEST_HISTORY: usize = 16 << 10;
/// Bytes in a file, after unpacking.
pub const LARGEST_FILE: u64 = 64 << 30;
/// How many times its own size a gzip file may unpack to. Text reaches about 3 to 10.
pub const MOST_INFLATION: u64 = 100;
/// A gzip file may unpack to this many bytes, however well it is packed.
pub const ANY_INFLATION: u64 = 32 * MIB as u64;
/// The same for a Parquet file, which stores a text once however often it is repeated.
pub const ANY_PARQUET_INFLATION: u64 = 256 * MIB as u64;
/// Arrays and objects inside each other, within one field. The limit is `serde_json`'s own.
pub const DEEPEST_JSON: usize = 127;

pub fn check_file_size(file: &str, bytes: u64) -> Result<(), CorpusError> {
    match bytes > LARGEST_FILE {
        true => Err(CorpusError::TooLarge { file: file.into() }),
        false => Ok(()),
    }
}

/// Fails if `what`, which starts at `line`, has more than `most` bytes.
pub(super) fn check_length(
    file: &str,
    line: usize,
    what: &'static str,
    bytes: usize,
    most: usize,
) -> Result<(), CorpusError> {
    match bytes > most {
        true => Err(CorpusError::TooLong { file: file.into(), line, what, mib: most / MIB }),
        false => Ok(()),
    }
}
