//! A run's TensorBoard file. It is written anew from the log at each start, so that it never holds
//! a step twice.

use std::{
    fs::{self, File},
    io::{BufWriter, Write},
    path::{Path, PathBuf},
    time::{SystemTime, UNIX_EPOCH},
};

use adapbridge_lab::{event::Record, report::tensorboard};
use anyhow::{Context, Result};

pub struct Board {
    file: BufWriter<File>,
    path: PathBuf,
    /// The time of day at which the run would have begun, had it only ever trained.
    origin: f64,
}

impl Board {
    /// An empty file, for a run that has trained for `seconds`. It takes a new name, since a
    /// TensorBoard that is running does not read a file again.
    pub fn start(run: &Path, seconds: f64) -> Result<Self> {
        let folder = run.join(tensorboard::FOLDER);
        let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_secs_f64();
        let (name, origin) = (tensorboard::file_name(now), now - seconds);
        let shape = |name: &str| name.replace(|it: char| it.is_ascii_digit(), "");
        // Older ones are emptied, since a TensorBoard that is running stops at a file that has gone.
        for older in super::entries(&folder)?.iter().filter(|it| shape(it) == shape(&name)) {
            let older = folder.join(older);
            File::create(&older).with_context(|| failed(&older))?;
        }
        let path = folder.join(name);
        let file = fs::create_dir_all(&folder).and_then(|()| File::create(&path));
        let mut file = BufWriter::new(file.with_context(|| failed(&path))?);
        file.write_all(&tensorboard::header(origin)).with_context(|| failed(&path))?;
        Ok(Self { file, path, origin })
    }

    pub fn add(&mut self, record: &Record) -> Result<()> {
        let bytes = tensorboard::encode(record, self.origin);
        self.file.write_all(&bytes).with_context(|| failed(&self.path))
    }

    pub fn flush(&mut self) -> Result<()> {
        self.file.flush().with_context(|| failed(&self.path))
    }
}

pub(super) fn failed(path: &Path) -> String {
    format!("cannot write {}", path.display())
}
