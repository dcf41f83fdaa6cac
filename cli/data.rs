//! Loading corpora from files, or from the binary itself.

use std::{
    fs::{self, File},
    io::{self, Read},
    path::Path,
    sync::Arc,
    time::Duration,
};

use adapbridge_lab::{
    corpus::{self, Dialogue, Part, Reading, Splits, limits},
    experiment::{Data, Experiment, shipped::Shipped},
};
use adapbridge_model::{checkpoint::Header, dataset::Dataset, vocabulary::Vocabulary};
use anyhow::{Context, Result};
use indicatif::{ProgressBar, ProgressFinish};

use crate::output::note;

macro_rules! embedded {
    ($($name:literal),*) => {
        [$(($name, include_bytes!(concat!("../public/corpora/", $name, ".tsv")))),*]
    };
}
static EMBEDDED: [(&str, &[u8]); 5] =
    embedded!("booking", "booking-zh", "chat", "translate", "either-order");

pub fn read_file(path: &str) -> Result<Vec<u8>> {
    fs::read(path).with_context(|| format!("cannot read {path}"))
}

/// A shipped corpus or a file.
fn open(name: &str) -> io::Result<Box<dyn Read>> {
    if let Some(&(_, bytes)) = EMBEDDED.iter().find(|(shipped, _)| *shipped == name) {
        return Ok(Box::new(bytes));
    }
    let file = File::open(name).map_err(|error| match Path::new(name).extension() {
        None if error.kind() == io::ErrorKind::NotFound => {
            let shipped = Shipped::ALL.map(|shipped| shipped.name).join(", ");
            io::Error::other(format!("{error}; the shipped corpora are {shipped}"))
        }
        _ => error,
    })?;
    limits::check_file_size("it", file.metadata()?.len()).map_err(io::Error::other)?;
    Ok(Box::new(file))
}

/// Shows a terminal that work goes on, until it is dropped.
fn busy(doing: &'static str) -> ProgressBar {
    let spinner = ProgressBar::new_spinner().with_finish(ProgressFinish::AndClear);
    spinner.set_message(doing);
    spinner.enable_steady_tick(Duration::from_millis(200));
    spinner
}

/// Every source that `data` names, cleaned but not split.
pub fn readings(data: &Data) -> Result<Vec<Reading>> {
    let _spinner = busy("reading the data");
    Ok(corpus::read_all(data, open)?)
}

/// `stored` is of the run that was trained on `data`, if there is one.
pub fn splits(data: &Data, stored: Option<&Header>) -> Result<Splits> {
    let spinner = busy("reading the data");
    let report = |reading: &Reading| spinner.suspend(|| note(reading));
    Ok(match stored {
        Some(run) => corpus::load_stored(data, |hash| run.was_trained_on(hash), open, report)?,
        None => corpus::load(data, open, report)?,
    })
}

/// The test set that `data` names.
pub fn test_set(data: &Data) -> Result<Vec<Dialogue>> {
    Ok(corpus::load_part(data, Part::Test, open, |reading| note(reading))?)
}

/// Without a `vocabulary`, one is learnt.
pub fn dataset(
    experiment: &Experiment,
    vocabulary: Option<Vocabulary>,
    stored: Option<&Header>,
) -> Result<Dataset> {
    let splits = splits(&experiment.data, stored)?;
    let spinner = busy("tokenising");
    let dataset = match vocabulary {
        Some(vocabulary) => Dataset::with_vocabulary(splits, Arc::new(vocabulary), experiment)?,
        None => Dataset::new(splits, experiment)?,
    };
    drop(spinner);
    note(&dataset);
    Ok(dataset)
}
