//! Loading corpora from files, or from the binary itself.

use std::{borrow::Cow, fs};

use adapbridge_lab::{
    corpus::{self, Pair, Source, Splits},
    experiment::{Data, Experiment},
    shipped::Shipped,
};
use adapbridge_model::dataset::Dataset;
use anyhow::{Context, Result};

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

fn bytes(name: &str) -> Result<Cow<'static, [u8]>> {
    if let Some((_, bytes)) = EMBEDDED.iter().find(|(shipped, _)| *shipped == name) {
        return Ok(Cow::Borrowed(bytes));
    }
    let shipped = || Shipped::ALL.map(|shipped| shipped.name).join(", ");
    let bytes = read_file(name).map_err(|error| {
        match name.rsplit('/').next().is_some_and(|last| last.contains('.')) {
            true => error,
            false => anyhow::anyhow!("{error:#}; the shipped corpora are {}", shipped()),
        }
    });
    Ok(Cow::Owned(bytes?))
}

/// Reads a corpus's name, one file or two, and reports what was taken.
pub fn pairs(source: &[String], data: &Data) -> Result<Vec<Pair>> {
    let contents = source.iter().map(|name| bytes(name)).collect::<Result<Vec<_>>>()?;
    let sources: Vec<_> =
        source.iter().zip(&contents).map(|(name, bytes)| Source { name, bytes }).collect();
    let reading = corpus::read(&sources, data)?;
    note(&reading);
    Ok(reading.pairs)
}

pub fn splits(data: &Data) -> Result<Splits> {
    let optional =
        |source: &[String]| (!source.is_empty()).then(|| pairs(source, data)).transpose();
    Ok(corpus::split(
        pairs(&data.train, data)?,
        optional(&data.valid)?,
        optional(&data.test)?,
        data.lowercase,
    )?)
}

pub fn dataset(experiment: &Experiment) -> Result<Dataset> {
    let dataset = Dataset::new(splits(&experiment.data)?, experiment)?;
    note(&dataset);
    Ok(dataset)
}
