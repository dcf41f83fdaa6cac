//! One process at a time writes a folder.

use std::{
    fs::{self, File, TryLockError},
    io::{ErrorKind, Write},
    path::{Path, PathBuf},
};

use adapbridge_lab::experiment::Experiment;
use anyhow::{Context, Result, bail};

pub const NAME: &str = "adapbridge.lock";

/// The system releases it however the process ends, so a file that a kill left behind is no bar.
pub struct Lock {
    pub folder: PathBuf,
    file: File,
    /// Folders that were made for it, innermost first. They go again if they stay empty.
    made: Vec<PathBuf>,
}

impl Lock {
    pub fn take(folder: &Path) -> Result<Self> {
        Self::try_take(folder)?
            .with_context(|| format!("another process is training in {}", folder.display()))
    }

    /// Takes a new folder under `runs/`, named for the data.
    pub fn unused(experiment: &Experiment) -> Result<Self> {
        let name = Path::new(&experiment.data.train[0]).file_stem().unwrap_or_default();
        for number in 1_u64.. {
            let folder = Path::new("runs").join(format!("{}-{number}", name.display()));
            // Jobs that a script starts together all see the same name free.
            if !folder.exists()
                && let Some(lock) = Self::try_take(&folder)?
                && fs::read_dir(&folder)?.count() == 1
            {
                return Ok(lock);
            }
        }
        bail!("every name under runs/ is taken")
    }

    fn try_take(folder: &Path) -> Result<Option<Self>> {
        let missing = |path: &&Path| !path.as_os_str().is_empty() && !path.exists();
        let made = folder.ancestors().take_while(missing).map(PathBuf::from).collect();
        let failed = || format!("cannot use {} as a folder to write in", folder.display());
        loop {
            fs::create_dir_all(folder).with_context(failed)?;
            let file = File::options().append(true).create(true).open(folder.join(NAME));
            let file = file.with_context(failed)?;
            match file.try_lock() {
                Err(TryLockError::WouldBlock) => return Ok(None),
                Err(TryLockError::Error(error)) if error.kind() != ErrorKind::Unsupported => {
                    return Err(error).with_context(|| format!("cannot lock {}", folder.display()));
                }
                _ => {}
            }
            // Its last holder may have removed this file after we opened it: see `drop`.
            if file.metadata()?.len() == 0 {
                return Ok(Some(Self { folder: folder.into(), file, made }));
            }
            if fs::metadata(folder.join(NAME)).is_ok_and(|found| found.len() > 0) {
                file.set_len(0).with_context(failed)?;
            }
        }
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        if fs::remove_file(self.folder.join(NAME)).is_ok() {
            let _ = self.file.write_all(b"released");
        }
        self.made.iter().for_each(|folder| drop(fs::remove_dir(folder)));
    }
}
