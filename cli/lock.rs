//! One process at a time writes a folder.

use std::{
    fs::{self, File, TryLockError},
    io::{ErrorKind, Write},
    path::{Path, PathBuf},
    thread,
    time::Duration,
};

use adapbridge_lab::experiment::{Experiment, file::METRICS};
use anyhow::{Context, Result, bail};

use crate::output::note;

/// Where a run goes that has no `--out`.
pub const RUNS: &str = "runs";
pub const NAME: &str = "adapbridge.lock";
const WAIT: Duration = Duration::from_millis(50);
/// After this many waits the user is told of them.
const PATIENT_WAITS: u64 = 100;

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

    /// Takes a comparison's folder, which each of its processes holds only to plan and to report.
    pub fn wait_for(folder: &Path) -> Result<Self> {
        for waits in 0_u64.. {
            // A single run's folder is held for as long as it trains.
            if folder.join(METRICS).exists() {
                break;
            } else if let Some(lock) = Self::try_take(folder)? {
                return Ok(lock);
            } else if waits == PATIENT_WAITS {
                note(format!("waiting for another process that is using {}", folder.display()));
            }
            thread::sleep(WAIT);
        }
        Self::take(folder)
    }

    pub fn is_held(folder: &Path) -> bool {
        File::open(folder.join(NAME))
            .is_ok_and(|it| matches!(it.try_lock_shared(), Err(TryLockError::WouldBlock)))
    }

    /// Takes a new folder under `runs/`, named for the data.
    pub fn for_data(experiment: &Experiment) -> Result<Self> {
        let name = Path::new(&experiment.data.train[0]).file_stem().unwrap_or_default();
        Self::unused(Path::new(RUNS), &name.display().to_string())
    }

    /// Takes the first of `NAME-1`, `NAME-2` and so on in `parent` that does not exist.
    pub fn unused(parent: &Path, name: &str) -> Result<Self> {
        for number in 1_u64.. {
            let folder = parent.join(format!("{name}-{number}"));
            // Jobs that a script starts together all see the same name free.
            if !folder.exists()
                && let Some(lock) = Self::try_take(&folder)?
                && fs::read_dir(&folder)?.count() == 1
            {
                return Ok(lock);
            }
        }
        bail!("every name in {} is taken", parent.display())
    }

    /// `None` if another process holds it.
    pub fn try_take(folder: &Path) -> Result<Option<Self>> {
        let missing = |path: &&Path| !path.as_os_str().is_empty() && !path.exists();
        let made = folder.ancestors().take_while(missing).map(PathBuf::from).collect();
        let failed = || format!("cannot use {} as a folder to write in", folder.display());
        loop {
            fs::create_dir_all(folder).with_context(failed)?;
            let file = File::options().append(true).create(true).open(folder.join(NAME));
            // Another process may have removed the empty folder again.
            if file.as_ref().is_err_and(|error| error.kind() == ErrorKind::NotFound)
                && !folder.exists()
            {
                continue;
            }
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
