//! `metrics.jsonl`, and the TensorBoard file that follows it.

use std::{
    io::{BufRead, BufReader, Read},
    path::{Path, PathBuf},
};

use adapbridge_lab::{
    event::{History, Record},
    experiment::file::METRICS,
    report::tensorboard,
};

use crate::{
    context::Engine,
    error::{Result, cannot},
};

pub(crate) struct Log {
    pub path: PathBuf,
    /// The length of the log.
    pub bytes: u64,
    pub history: History,
    board: PathBuf,
    /// The time of day at which the run would have begun, had it only ever trained.
    origin: f64,
}

impl Log {
    /// Keeps the first `bytes`, which a resume state after `seconds` of training vouches for. The
    /// steps after them run again.
    ///
    /// The TensorBoard file is written anew, so that it never holds a step twice. It takes a new
    /// name and the older ones are emptied, since a TensorBoard that is running reads no file
    /// again, and stops at one that has gone.
    pub fn open(engine: &Engine, folder: &Path, bytes: u64, seconds: f64) -> Result<Self> {
        let (store, now) = (&engine.store, (engine.host.now)());
        let (path, boards) = (folder.join(METRICS), folder.join(tensorboard::FOLDER));
        let (name, origin) = (tensorboard::file_name(now), now - seconds);
        let pattern = |name: &str| name.replace(|it: char| it.is_ascii_digit(), "");
        for older in store.names(&boards)?.iter().filter(|older| pattern(older) == pattern(&name)) {
            let older = boards.join(older);
            store.keep_first(&older, 0).map_err(cannot("write", &older))?;
        }

        let (mut events, mut history) = (tensorboard::header(origin), History::default());
        let whole = replay(engine, &path, bytes, |record| {
            events.extend(tensorboard::encode(&record, origin));
            history.push(record);
        })?;
        if whole < bytes {
            engine.note(format!(
                "warning: a part of {} is gone, so the curves lack it",
                path.display()
            ));
        }
        store.keep_first(&path, whole).map_err(cannot("write", &path))?;
        let board = boards.join(name);
        store.append(&board, &events).map_err(cannot("write", &board))?;
        Ok(Self { path, bytes: whole, history, board, origin })
    }

    /// A finished run's records.
    pub fn read(engine: &Engine, folder: &Path) -> Result<Vec<Record>> {
        let mut history = History::default();
        replay(engine, &folder.join(METRICS), u64::MAX, |record| history.push(record))?;
        Ok(history.records())
    }

    pub fn append(&mut self, engine: &Engine, records: &[Record]) -> Result<()> {
        for record in records {
            let line = serde_json::to_string(record).expect("a record is plain data") + "\n";
            let event = tensorboard::encode(record, self.origin);
            for (file, bytes) in [(&self.path, line.as_bytes()), (&self.board, &event)] {
                engine.store.append(file, bytes).map_err(cannot("write", file))?;
            }
            self.bytes += line.len() as u64;
            self.history.push(record.clone());
        }
        Ok(())
    }
}

/// Visits the records in the first `bytes`, a line at a time, and returns the length of the whole
/// lines. A line that is no record is passed over: the log is no reason to lose a run.
fn replay(engine: &Engine, path: &Path, bytes: u64, mut visit: impl FnMut(Record)) -> Result<u64> {
    if !engine.store.has(path) {
        return Ok(0);
    }
    let file = engine.store.open(path).map_err(cannot("read", path))?;
    let (mut lines, mut line, mut whole) = (BufReader::new(file.take(bytes)), Vec::new(), 0);
    while lines.read_until(b'\n', &mut line).map_err(cannot("read", path))? > 0
        && line.ends_with(b"\n")
    {
        whole += line.len() as u64;
        serde_json::from_slice(&line).into_iter().for_each(&mut visit);
        line.clear();
    }
    Ok(whole)
}
