//! Where runs are kept: files for the command line, and blobs for the page.

use std::{
    io::{self, Read, Write},
    path::{Path, PathBuf},
};

use adapbridge_lab::experiment::file::*;
use adapbridge_model::ModelError;
use xxhash_rust::xxh3::xxh3_64;

use crate::error::{Result, cannot};

/// Ends the name of a file that is still being written.
pub const PARTIAL: &str = ".partial";

/// Whether a file is what a kill left of one of ours. A user's file may end in the same way.
pub(crate) fn is_left_over(name: &str) -> bool {
    let ours = [
        EXPERIMENT,
        TOKENIZER,
        METRICS,
        REPORT,
        SCORES,
        TRAINED_CONTEXTS,
        ANCESTOR_CONTEXTS,
        COMPARISON,
        MODEL,
        STATE,
    ];
    name.strip_suffix(PARTIAL)
        .is_some_and(|name| ours.contains(&name) || checkpoint_step(name).is_some())
}

/// A tree of files. Writing a file makes the folders above it.
pub trait Store {
    fn open(&self, path: &Path) -> io::Result<Box<dyn Read>>;
    /// A shipped corpus, or a file of pairs, by the name that an experiment gives it.
    fn open_corpus(&self, name: &str) -> io::Result<Box<dyn Read>>;
    /// A file's length, or `None` if there is no such file.
    fn size(&self, path: &Path) -> Option<u64>;
    /// The names in a folder, of which one that does not exist has none.
    fn list(&self, folder: &Path) -> io::Result<Vec<String>>;
    /// Begins a file, which replaces any at `path` only once it is whole.
    fn create(&self, path: &Path) -> io::Result<Box<dyn Draft + '_>>;
    fn append(&self, path: &Path, bytes: &[u8]) -> io::Result<()>;
    /// Cuts a file to `length`, and makes sure that this much outlives a power cut.
    fn keep_first(&self, path: &Path, length: u64) -> io::Result<()>;
    /// Removes a file if it can. One that stays only takes up room.
    fn remove(&self, path: &Path);

    /// A path that means the same from any working directory.
    fn absolute(&self, path: &Path) -> PathBuf {
        path.into()
    }
}

/// A file that is being written. Dropping it leaves no trace.
pub trait Draft: Write {
    fn commit(self: Box<Self>) -> io::Result<()>;
}

impl dyn Store {
    pub fn has(&self, path: &Path) -> bool {
        self.size(path).is_some()
    }

    pub fn read(&self, path: &Path) -> Result<Vec<u8>> {
        let mut bytes = vec![0; self.size(path).unwrap_or(0) as usize];
        let read = self.open(path).and_then(|mut file| file.read_exact(&mut bytes));
        read.map(|()| bytes).map_err(cannot("read", path))
    }

    pub fn read_if_there(&self, path: &Path) -> Result<Option<Vec<u8>>> {
        self.has(path).then(|| self.read(path)).transpose()
    }

    pub(crate) fn hash(&self, path: &Path) -> Result<String> {
        Ok(format!("{:016x}", xxh3_64(&self.read(path)?)))
    }

    /// The names in a folder, sorted, without what is left of unfinished writes.
    pub fn names(&self, folder: &Path) -> Result<Vec<String>> {
        let mut names = self.list(folder).map_err(cannot("use the folder", folder))?;
        // macOS leaves its file in any folder that was looked at.
        names.retain(|name| !is_left_over(name) && name != ".DS_Store");
        names.sort_unstable();
        Ok(names)
    }

    pub fn write(&self, path: &Path, bytes: impl AsRef<[u8]>) -> Result<()> {
        self.write_from(path, Ok(bytes.as_ref()))
    }

    pub(crate) fn copy(&self, from: &Path, to: &Path) -> Result<()> {
        self.write_from(to, self.open(from))
    }

    fn write_from(&self, path: &Path, source: io::Result<impl Read>) -> Result<()> {
        let write = || {
            let mut draft = self.create(path)?;
            io::copy(&mut source?, &mut draft)?;
            draft.commit()
        };
        write().map_err(cannot("write", path))
    }

    /// Streams a checkpoint into a file.
    pub(crate) async fn write_with<'a>(
        &'a self,
        path: &Path,
        fill: impl AsyncFnOnce(&mut Box<dyn Draft + 'a>) -> Result<(), ModelError>,
    ) -> Result<()> {
        let mut draft = self.create(path).map_err(cannot("write", path))?;
        fill(&mut draft).await.map_err(cannot("write", path))?;
        draft.commit().map_err(cannot("write", path))
    }
}
