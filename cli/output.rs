//! Results go to standard output, and everything else to standard error.

use std::{
    fmt::{self, Display},
    io::{self, Write},
    path::Path,
    sync::{
        LazyLock,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    time::Duration,
};

use adapbridge_engine::OpenDevice;
use adapbridge_lab::{
    experiment::{DeviceChoice, file::REPORT},
    metrics::outcome::Outcome,
    report, table,
};
use adapbridge_model::device;
use anyhow::Result;
use indicatif::{MultiProgress, ProgressBar, ProgressFinish};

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

/// Some replies side by side, the tables of figures, any conclusion, and where `folder`'s report is.
pub fn print_tables(outcomes: &[Outcome], folder: Option<&Path>) -> Result<()> {
    print(format!("\n{}", table::replies(outcomes, table::REPLIES_SHOWN)))?;
    for (title, table) in table::all(outcomes) {
        print(format!("\n{title}\n\n{table}"))?;
    }
    let conclusion = report::conclusion(outcomes);
    if !conclusion.is_empty() {
        print(format!("\nConclusion\n\n{}", table::paragraph(&conclusion)))?;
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
    let _ = BARS.suspend(|| writeln!(io::stderr().lock(), "{message}"));
}

/// Asks a person at a terminal for a line.
pub fn prompt(is_typed: bool) {
    if is_typed {
        let _ = write!(io::stderr(), "> ");
    }
}

pub fn note_restored(files: Vec<String>) {
    if !files.is_empty() {
        note(format!("written again: {}", files.join(", ")));
    }
}

/// What a terminal shows of work in progress. Notes go above it.
pub static BARS: LazyLock<MultiProgress> = LazyLock::new(MultiProgress::new);

/// Shows a terminal that work goes on, until it is dropped.
pub fn busy(doing: &'static str) -> ProgressBar {
    let spinner = BARS.add(ProgressBar::new_spinner().with_finish(ProgressFinish::AndClear));
    spinner.set_message(doing);
    spinner.enable_steady_tick(Duration::from_millis(200));
    spinner
}

/// Opens a device and says which it took, and why.
pub async fn open_device(choice: DeviceChoice) -> Result<OpenDevice> {
    let (device, report) = device::open(choice).await?;
    note(format!("device: {} ({})", report.name, report.reason));
    Ok(OpenDevice { device, name: report.name })
}
