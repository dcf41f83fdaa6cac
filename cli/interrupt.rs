//! Stopping short of the end. Ctrl-C, SIGTERM and SIGHUP during training save the run first.

use std::{
    fmt,
    path::Path,
    sync::{Mutex, MutexGuard, PoisonError},
    time::{Duration, Instant},
};

use adapbridge_engine::{Engine, EngineError, SavedRun};
use adapbridge_lab::experiment::DeviceChoice;
use adapbridge_model::ModelError;
use anyhow::{Error, anyhow};

use crate::output::note;

/// The exit status that shells give an interrupted program.
pub const STATUS: u8 = 130;
/// A closing terminal and `timeout` both signal twice, and mean it once.
const ECHO: Duration = Duration::from_secs(1);

struct State {
    /// Whether a training loop will notice a signal.
    watched: bool,
    signalled: Option<Instant>,
    /// The command that resumes, once there is something to resume.
    command: Option<String>,
}

fn state() -> MutexGuard<'static, State> {
    static STATE: Mutex<State> =
        Mutex::new(State { watched: false, signalled: None, command: None });
    STATE.lock().unwrap_or_else(PoisonError::into_inner)
}

/// From here on a signal is answered with a message.
pub fn install() {
    // SAFETY: ignoring a signal runs no code of ours.
    #[cfg(unix)]
    let ignore = |signal| unsafe { libc::signal(signal, libc::SIG_IGN) == libc::SIG_IGN };
    // A file-size limit then gives an error, as a full disk does.
    #[cfg(unix)]
    let (_, under_nohup) = (ignore(libc::SIGXFSZ), ignore(libc::SIGHUP));
    // Without a handler Ctrl-C still ends the program, and the last periodic save stands.
    let _ = ctrlc::set_handler(on_signal);
    #[cfg(unix)]
    if under_nohup {
        ignore(libc::SIGHUP);
    }
}

fn on_signal() {
    let mut state = state();
    let first = state.signalled.is_none();
    let since = state.signalled.get_or_insert_with(Instant::now).elapsed();
    let watched = state.watched;
    drop(state);
    if watched && first {
        note("\nsaving after this step; interrupt again to stop at the last save");
    } else if first || since > ECHO {
        // Every file is whole at every moment, so there is nothing to wait for.
        note(format!("\nerror: interrupted{}", how_to_resume()));
        std::process::exit(STATUS.into());
    }
}

/// Sets the line that messages offer, ready to paste into a shell.
pub fn resumed_by(command: &str, out: &Path, device: DeviceChoice) {
    let out = out.to_string_lossy();
    let out = shlex::try_quote(&out).unwrap_or(out.clone());
    let device = match device {
        DeviceChoice::Auto => String::new(),
        device => format!(" --device {device}"),
    };
    state().command = Some(format!("adapbridge {command} --out {out}{device}"));
}

fn how_to_resume() -> String {
    state().command.as_ref().map(|command| format!("; `{command}` resumes it")).unwrap_or_default()
}

/// While this lives, a first signal asks the run to stop.
pub struct Watch(());

impl Watch {
    pub fn start() -> Self {
        state().watched = true;
        Self(())
    }

    pub fn signalled(&self) -> bool {
        state().signalled.is_some()
    }

    /// Whether a signal came at any time during the watch.
    pub fn end(self) -> bool {
        drop(self);
        state().signalled.is_some()
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        state().watched = false;
    }
}

#[derive(Debug)]
pub struct Interrupted {
    pub step: u64,
}

impl fmt::Display for Interrupted {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "interrupted and saved at step {}{}", self.step, how_to_resume())
    }
}

impl std::error::Error for Interrupted {}

/// Adds how to resume to a failure of the device or the disk, which the run in `folder` outlives.
pub fn explain(error: Error, engine: &Engine, folder: &Path) -> Error {
    let transient = error.downcast_ref().is_some_and(EngineError::is_transient)
        || matches!(error.downcast_ref(), Some(ModelError::Device(_)));
    if !transient {
        return error;
    }
    match SavedRun::find(&*engine.store, folder).ok().flatten().map_or(0, |saved| saved.step()) {
        0 => anyhow!("{error:#}; nothing was saved yet, and the same command starts again"),
        step => {
            anyhow!("{error:#}; the run is safe as it was saved at step {step}{}", how_to_resume())
        }
    }
}
