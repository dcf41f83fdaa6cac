//! Ctrl-C during training saves the run first.

use std::{
    fmt,
    path::PathBuf,
    sync::{
        Once,
        atomic::{AtomicBool, Ordering::SeqCst},
    },
};

/// The exit status that shells give an interrupted program.
pub const STATUS: u8 = 130;

/// Whether a training loop will notice the next signal.
static WATCHED: AtomicBool = AtomicBool::new(false);

/// While this lives, a first signal asks the run to stop. Any other ends the program at once.
pub struct Watch(());

impl Watch {
    pub fn start() -> Self {
        static HANDLER: Once = Once::new();
        WATCHED.store(true, SeqCst);
        HANDLER.call_once(|| {
            // Without a handler Ctrl-C still ends the program, and the last periodic save stands.
            let _ = ctrlc::set_handler(|| {
                if !WATCHED.swap(false, SeqCst) {
                    std::process::exit(STATUS.into());
                }
            });
        });
        Self(())
    }

    pub fn signalled(&self) -> bool {
        !WATCHED.load(SeqCst)
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        WATCHED.store(false, SeqCst);
    }
}

#[derive(Debug)]
pub struct Interrupted {
    pub step: u64,
    pub out: PathBuf,
}

impl fmt::Display for Interrupted {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { step, out: folder } = self;
        write!(
            out,
            "interrupted and saved at step {step}; to resume, run the same command with --out {}",
            folder.display()
        )
    }
}

impl std::error::Error for Interrupted {}
