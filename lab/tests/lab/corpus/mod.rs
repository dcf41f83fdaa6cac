//! The corpus reader, and short ways to call it.

mod bytes;
mod csv;
mod dialogues;
mod headers;
mod json;
mod records;
mod refusals;
mod rules;
mod shards;
mod splits;
mod tables;

use std::{
    fs,
    io::{self, Read, Write},
    path::Path,
};

use adapbridge_lab::{
    corpus::{self, CorpusError, DropReason, Reading, Source},
    experiment::{Data, Experiment, parse_assignment},
};
use flate2::{Compression, write::GzEncoder};

const CLEAN: [(&str, &str); 4] = [
    ("how are you?", "fine, thanks"),
    ("how are you?", "so-so"),
    ("\"hi,\" she said", "café at 5?"),
    ("你好吗？", "我很好。"),
];

/// The defaults for a user's own file `data`, with `settings` written as `key=value key=value`.
fn data(settings: &str) -> Data {
    let mut experiment = Experiment::new(&["data".into()], None).unwrap();
    for (key, value) in settings.split_whitespace().map(|text| parse_assignment(text).unwrap()) {
        experiment.set(&key, value).unwrap();
    }
    experiment.data
}

fn sample(name: &str) -> Vec<u8> {
    fs::read(Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/inputs").join(name)).unwrap()
}

fn read_samples(names: &[&str]) -> Result<Reading, CorpusError> {
    let files: Vec<_> = names.iter().map(|name| sample(name)).collect();
    let sources: Vec<_> =
        names.iter().zip(&files).map(|(name, bytes)| Source { name, bytes }).collect();
    corpus::read(&sources, &data(""))
}

/// One of the files that stand for a kind of corpus.
fn read_kind(name: &str, settings: &str) -> Result<Reading, CorpusError> {
    read_as(name, sample(&format!("kinds/{name}")), settings)
}

/// Each pair as `turn / turn > reply`.
fn shown(reading: &Reading) -> Vec<String> {
    let context = |text| corpus::turns::split(text).collect::<Vec<_>>().join(" / ");
    reading
        .pairs
        .iter()
        .map(|pair| format!("{} > {}", context(&pair.context), pair.reply))
        .collect()
}

fn read_as(name: &str, bytes: impl AsRef<[u8]>, settings: &str) -> Result<Reading, CorpusError> {
    corpus::read(&[Source { name, bytes: bytes.as_ref() }], &data(settings))
}

/// Opens the files of a folder that is in memory.
fn folder<'a>(
    files: &'a [(&str, &str)],
) -> impl Fn(&str) -> io::Result<Box<dyn Read + 'a>> + Copy + 'a {
    move |name| match files.iter().find(|(other, _)| *other == name) {
        Some((_, text)) => Ok(Box::new(text.as_bytes())),
        None => Err(io::ErrorKind::NotFound.into()),
    }
}

fn gzip(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let mut packer = GzEncoder::new(Vec::new(), Compression::default());
    packer.write_all(bytes.as_ref()).unwrap();
    packer.finish().unwrap()
}

fn pairs(reading: &Reading) -> Vec<(&str, &str)> {
    reading.pairs.iter().map(|pair| (&*pair.context, &*pair.reply)).collect()
}

fn dropped(reading: &Reading) -> Vec<(DropReason, usize)> {
    reading.dropped.iter().map(|(reason, dropped)| (*reason, dropped.count)).collect()
}

#[track_caller]
fn assert_fails<T>(result: Result<T, CorpusError>, parts: &[&str]) {
    let message = result.map(drop).unwrap_err().to_string();
    assert!(parts.iter().all(|part| message.contains(part)), "{message}");
}
