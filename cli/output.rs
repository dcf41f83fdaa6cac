//! Results go to standard output, and everything else to standard error.

use std::{
    fmt::{self, Display},
    io::{self, Write},
    path::Path,
    sync::atomic::{AtomicBool, Ordering::Relaxed},
};

use adapbridge_lab::{experiment::DeviceChoice, metrics::outcome::Outcome, table};
use adapbridge_model::{Device, device};
use anyhow::Result;

use crate::folder::REPORT;

const REPLIES_SHOWN: usize = 6;

/// Standard output was closed, as `head` does. That is no failure.
#[derive(Debug)]
pub struct ReaderLeft;

impl Display for ReaderLeft {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("standard output was closed")
    }
}

impl std::error::Error for ReaderLeft {}

pub fn print(result: impl Display) -> Result<()> {
    match writeln!(io::stdout().lock(), "{result}") {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Err(ReaderLeft.into()),
        written => Ok(written?),
    }
}

pub fn print_json(result: &impl serde::Serialize) -> Result<()> {
    print(serde_json::to_string(result)?)
}

/// Some replies side by side, the tables of figures, and where `folder`'s report is.
pub fn print_tables(outcomes: &[Outcome], folder: Option<&Path>) -> Result<()> {
    print(format!("\n{}", table::replies(outcomes, REPLIES_SHOWN)))?;
    for (title, table) in table::all(outcomes) {
        print(format!("\n{title}\n\n{table}"))?;
    }
    folder.map_or(Ok(()), |folder| print(format!("\nReport: {}", folder.join(REPORT).display())))
}

static QUIET: AtomicBool = AtomicBool::new(false);

/// From here on this process makes no notes, as another rank makes the same.
pub fn keep_quiet() {
    QUIET.store(true, Relaxed);
}

pub fn note(message: impl Display) {
    if !QUIET.load(Relaxed) {
        complain(message);
    }
}

/// A note that is never kept back.
pub fn complain(message: impl Display) {
    // A closed standard error is no reason to stop a run.
    let _ = writeln!(io::stderr().lock(), "{message}");
}

/// Opens a device and says which it took, and why. Returns it with its name.
pub async fn open_device(choice: DeviceChoice) -> Result<(Device, String)> {
    let (device, report) = device::open(choice).await?;
    note(format!("device: {} ({})", report.name, report.reason));
    Ok((device, report.name))
}
