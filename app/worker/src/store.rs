//! The engine's store on blobs. The page sends a comparison's files, and keeps what comes back.

use std::{
    cell::RefCell,
    collections::{BTreeMap, BTreeSet},
    io::{self, ErrorKind, Read, Write},
    path::Path,
};

use adapbridge_app_shared::protocol::{CORPUS, FAILURE, OUTCOME, RUN};
use adapbridge_engine::{Draft, Store};
use adapbridge_files::{Files, blob, join};
use adapbridge_lab::report::tensorboard;
use js_sys::{Array, Uint8Array};
use web_sys::Blob;

use crate::blobs;

/// The page's own files in a run's folder, which are no part of the run.
pub const PAGE_FILES: [&str; 3] = [RUN, OUTCOME, FAILURE];

#[derive(Default)]
pub struct BlobStore {
    files: RefCell<Files>,
    /// Bytes that have yet to join their file, since making a blob is a round trip to the browser.
    appended: RefCell<BTreeMap<String, Vec<u8>>>,
    /// The paths that were written or removed since [`Self::take_changes`].
    changed: RefCell<BTreeSet<String>>,
}

fn key(path: &Path) -> String {
    path.to_string_lossy().into_owned()
}

impl BlobStore {
    pub fn new(files: Files) -> Self {
        Self { files: files.into(), ..Self::default() }
    }

    pub fn blob(&self, path: &Path) -> Option<Blob> {
        let (path, mut files) = (key(path), self.files.borrow_mut());
        if let Some(bytes) = self.appended.borrow_mut().remove(&path) {
            let parts = files.0.get(&path).cloned().into_iter().chain([blob(bytes)]).collect();
            files.0.insert(path.clone(), join(&parts));
        }
        files.0.get(&path).cloned()
    }

    fn put(&self, path: &Path, file: Option<Blob>) {
        let (path, files) = (key(path), &mut self.files.borrow_mut().0);
        self.appended.borrow_mut().remove(&path);
        self.changed.borrow_mut().insert(path.clone());
        match file {
            Some(file) => files.insert(path, file),
            None => files.remove(&path),
        };
    }

    /// Adds the files that were written to `made`, and returns the paths of those that were removed.
    pub fn take_changes(&self, made: &mut Files) -> Vec<String> {
        let mut removed = Vec::new();
        for path in self.changed.take() {
            match self.blob(Path::new(&path)) {
                Some(file) => drop(made.0.insert(path, file)),
                None => removed.push(path),
            }
        }
        removed
    }
}

impl Store for BlobStore {
    fn open(&self, path: &Path) -> io::Result<Box<dyn Read>> {
        Ok(Box::new(blobs::open(&self.blob(path).ok_or(ErrorKind::NotFound)?)))
    }

    fn open_corpus(&self, name: &str) -> io::Result<Box<dyn Read>> {
        self.open(Path::new(&format!("{CORPUS}/{name}")))
    }

    fn size(&self, path: &Path) -> Option<u64> {
        Some(self.blob(path)?.size() as u64)
    }

    fn list(&self, folder: &Path) -> io::Result<Vec<String>> {
        let (files, prefix) = (self.files.borrow(), key(&folder.join("")));
        let below =
            files.0.range(prefix.clone()..).map_while(|(path, _)| path.strip_prefix(&prefix));
        let names = below.filter_map(|path| path.split('/').next());
        let names: BTreeSet<_> = names.filter(|name| !PAGE_FILES.contains(name)).collect();
        Ok(names.into_iter().map(String::from).collect())
    }

    fn create(&self, path: &Path) -> io::Result<Box<dyn Draft + '_>> {
        Ok(Box::new(NewBlob { store: self, path: key(path), parts: Array::new() }))
    }

    fn append(&self, path: &Path, bytes: &[u8]) -> io::Result<()> {
        self.files.borrow_mut().0.entry(key(path)).or_insert_with(|| blob([]));
        self.changed.borrow_mut().insert(key(path));
        self.appended.borrow_mut().entry(key(path)).or_default().extend(bytes);
        Ok(())
    }

    fn keep_first(&self, path: &Path, length: u64) -> io::Result<()> {
        let file = self.blob(path).ok_or(ErrorKind::NotFound)?;
        let first =
            file.slice_with_f64_and_f64(0.0, length as f64).map_err(|_| ErrorKind::Other)?;
        // No TensorBoard watches these files, so an emptied one need not stay.
        let is_spent = length == 0 && path.iter().any(|part| part == tensorboard::FOLDER);
        self.put(path, (!is_spent).then_some(first));
        Ok(())
    }

    fn remove(&self, path: &Path) {
        self.put(path, None);
    }
}

/// A blob that is being written. Its parts stay outside WebAssembly's memory.
struct NewBlob<'a> {
    store: &'a BlobStore,
    path: String,
    parts: Array,
}

impl Write for NewBlob<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.parts.push(&Uint8Array::from(bytes));
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Draft for NewBlob<'_> {
    fn commit(self: Box<Self>) -> io::Result<()> {
        self.store.put(Path::new(&self.path), Some(join(&self.parts)));
        Ok(())
    }
}
