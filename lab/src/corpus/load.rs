//! From an experiment's data settings to its three splits.

use std::io::{self, Read};

use super::{CorpusError, Reading, Source, Splits, read, split};
use crate::{experiment::Data, grammar};

/// Reads, cleans and splits. `open` gives the bytes of a file or of a shipped corpus by its name,
/// and `report` hears what was taken from each source.
pub fn load<'a>(
    data: &Data,
    mut open: impl FnMut(&str) -> io::Result<Box<dyn Read + 'a>>,
    mut report: impl FnMut(&Reading),
) -> Result<Splits, CorpusError> {
    if let Some(splits) = grammar::splits(&data.train) {
        return Ok(splits);
    }
    let mut pairs = |source: &[String]| {
        let mut files = vec![Vec::new(); source.len()];
        for (name, bytes) in source.iter().zip(&mut files) {
            open(name).and_then(|mut file| file.read_to_end(bytes)).map_err(|error| {
                CorpusError::Unreadable { file: name.clone(), reason: error.to_string() }
            })?;
        }
        let sources: Vec<_> =
            source.iter().zip(&files).map(|(name, bytes)| Source { name, bytes }).collect();
        read(&sources, data).inspect(&mut report).map(|reading| reading.pairs)
    };
    let train = pairs(&data.train)?;
    let mut given = |source: &[String]| (!source.is_empty()).then(|| pairs(source)).transpose();
    split(train, given(&data.valid)?, given(&data.test)?, data.lowercase)
}
