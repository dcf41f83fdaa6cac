//! `metrics.jsonl`, and the TensorBoard files that follow it.

use std::{
    fs::File,
    io::{BufRead, BufReader, ErrorKind, Read, Write},
    path::{Path, PathBuf},
};

use adapbridge_lab::event::{History, Record};
use anyhow::{Context, Result};

use super::{
    METRICS,
    board::{Board, failed},
};
use crate::output::note;

pub struct Log {
    file: File,
    path: PathBuf,
    board: Board,
    pub history: History,
}

impl Log {
    /// Keeps the first `bytes`, which the resume state vouches for. The steps after them run again.
    pub fn open(folder: &Path, bytes: u64, seconds: f64) -> Result<Self> {
        let path = folder.join(METRICS);
        let failed = || failed(&path);
        let file = File::options().write(true).create(true).truncate(false).open(&path);
        let file = file.with_context(failed)?;
        let (mut board, mut history) = (Board::start(folder, seconds)?, History::default());
        let whole = replay(&path, bytes, |record| {
            board.add(&record)?;
            history.push(record);
            Ok(())
        })?;
        board.flush()?;
        if whole < bytes {
            note(format!("warning: a part of {} is gone, so the curves lack it", path.display()));
        }
        file.set_len(whole).with_context(failed)?;
        let file = File::options().append(true).open(&path).with_context(failed)?;
        Ok(Self { file, path, board, history })
    }

    /// A finished run's records. Nothing is written.
    pub fn read(folder: &Path) -> Result<History> {
        let mut history = History::default();
        replay(&folder.join(METRICS), u64::MAX, |record| {
            history.push(record);
            Ok(())
        })?;
        Ok(history)
    }

    pub fn append(&mut self, records: Vec<Record>) -> Result<()> {
        for record in records {
            let line = serde_json::to_string(&record)? + "\n";
            self.file.write_all(line.as_bytes()).with_context(|| failed(&self.path))?;
            self.board.add(&record)?;
            self.history.push(record);
        }
        self.board.flush()
    }

    /// The log's length, once all of it is on disk.
    pub fn bytes(&self) -> Result<u64> {
        let length = self.file.sync_data().and_then(|()| self.file.metadata());
        Ok(length.with_context(|| failed(&self.path))?.len())
    }
}

/// Visits the records in the first `bytes`, a line at a time, and returns the length of the whole
/// lines. A line that is no record is passed over: the log is no reason to lose a run.
fn replay(path: &Path, bytes: u64, mut visit: impl FnMut(Record) -> Result<()>) -> Result<u64> {
    let failed = || format!("cannot read {}", path.display());
    let mut lines = match File::open(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(0),
        file => BufReader::new(file.with_context(failed)?.take(bytes)),
    };
    let (mut line, mut whole) = (Vec::new(), 0);
    while lines.read_until(b'\n', &mut line).with_context(failed)? > 0 && line.ends_with(b"\n") {
        whole += line.len() as u64;
        serde_json::from_slice(&line).map_or(Ok(()), &mut visit)?;
        line.clear();
    }
    Ok(whole)
}
