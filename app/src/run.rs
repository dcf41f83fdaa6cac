//! What the page knows of each run.

use std::sync::Arc;

pub use adapbridge_app_shared::protocol::Position;
use adapbridge_app_shared::protocol::{FAILURE, OUTCOME, RUN, RunFile};
use adapbridge_files::Files;
use adapbridge_lab::{
    event::{Event, Progress, Record, TracedSentence},
    experiment::{Data, Experiment, TokenizerKind, file::METRICS},
    metrics::outcome::Outcome,
};

use crate::{browser, error::PageError};

/// Time left goes by this many of the latest progress records, since mixing slows a run down.
const RECENT: usize = 16;

#[derive(Debug, Clone, PartialEq)]
pub struct RunState {
    /// The sampler's or the variant's name. Runs of one name differ only in their seed.
    pub name: String,
    pub experiment: Experiment,
    /// The run's log. Traces are large, so only the latest is kept.
    pub records: Vec<Record>,
    pub position: Position,
    /// The step of its last save, from which it would go on after a reload.
    pub saved_step: u64,
    pub end: Option<End>,
}

#[derive(Debug, Clone, PartialEq)]
pub enum End {
    Finished(Arc<Outcome>),
    Failed(PageError),
}

fn is_trace(record: &Record) -> bool {
    matches!(record.event, Event::Trace { .. })
}

impl RunState {
    pub fn outcome(&self) -> Option<&Outcome> {
        match &self.end {
            Some(End::Finished(outcome)) => Some(outcome),
            _ => None,
        }
    }

    pub fn add(&mut self, record: Record) {
        if is_trace(&record) {
            self.records.retain(|record| !is_trace(record));
        }
        self.records.push(record);
    }

    /// The progress records with their times in seconds, the latest first.
    pub fn progress(&self) -> impl Iterator<Item = (f64, &Progress)> {
        self.records.iter().rev().filter_map(|record| match &record.event {
            Event::Progress(progress) => Some((record.seconds, progress)),
            _ => None,
        })
    }

    pub fn tokens_per_second(&self) -> Option<f64> {
        let (seconds, progress) = self.progress().next()?;
        (seconds > 0.0).then(|| progress.tokens as f64 / seconds)
    }

    /// The recent time of one step. The first step is left out, since it is slow.
    pub fn seconds_a_step(&self) -> Option<f64> {
        let ((now, latest), (then, earlier)) =
            self.progress().next().zip(self.progress().take(RECENT).last())?;
        (latest.step > earlier.step).then(|| (now - then) / (latest.step - earlier.step) as f64)
    }

    /// The latest update in which the sampler mixed any sentence.
    pub fn latest_trace(&self) -> Option<(u64, &[TracedSentence])> {
        self.records.iter().rev().find_map(|record| match &record.event {
            Event::Trace { step, sentences } => Some((*step, &**sentences)),
            _ => None,
        })
    }

    /// Its name, with its seed if `runs` has others of that name.
    pub fn label(&self, runs: &[Self]) -> String {
        match names(runs).len() == runs.len() {
            true => self.name.clone(),
            false => format!("{}, seed {}", self.name, self.experiment.seed),
        }
    }
}

/// The distinct names, in order.
pub fn names(runs: &[RunState]) -> Vec<&str> {
    let mut names = Vec::new();
    for run in runs {
        names.extend((!names.contains(&&*run.name)).then_some(&*run.name));
    }
    names
}

async fn read(files: &Files, run: usize, name: &str) -> Result<Option<Vec<u8>>, PageError> {
    match files.get(run, name) {
        Some(blob) => browser::read(name, blob).await.map(Some),
        None => Ok(None),
    }
}

pub async fn read_file(files: &Files, run: usize) -> Result<RunFile, PageError> {
    let bytes = read(files, run, RUN).await?.unwrap_or_default();
    serde_json::from_slice(&bytes)
        .map_err(|e| PageError::Read { file: RUN.into(), reason: e.to_string() })
}

/// How a run ended. An outcome that cannot be read counts as none, so the run is scored again.
pub async fn read_end(files: &Files, run: usize) -> Result<Option<End>, PageError> {
    if let Some(reason) = read(files, run, FAILURE).await? {
        return Ok(Some(End::Failed(PageError::Diverged(String::from_utf8_lossy(&reason).into()))));
    }
    let outcome = read(files, run, OUTCOME).await?;
    let outcome = outcome.and_then(|bytes| serde_json::from_slice(&bytes).ok());
    Ok(outcome.map(|outcome| End::Finished(Arc::new(outcome))))
}

/// A comparison's runs, as they were last saved.
pub async fn read_all(files: &Files) -> Result<Vec<RunState>, PageError> {
    let mut runs = Vec::new();
    for index in (0..).take_while(|index| files.get(index, RUN).is_some()) {
        let RunFile { name, experiment, position } = read_file(files, index).await?;
        let log = read(files, index, METRICS).await?.unwrap_or_default();
        let log = String::from_utf8_lossy(&log);
        let mut traces = 0;
        let wanted = log.lines().rev().filter(|line| {
            let trace = line.get(..60).unwrap_or(line).contains(r#""event":"trace""#);
            traces += usize::from(trace);
            !trace || traces == 1
        });
        let mut records: Vec<_> =
            wanted.filter_map(|line| serde_json::from_slice(line.as_bytes()).ok()).collect();
        records.reverse();
        let (saved_step, end) = (position.step, read_end(files, index).await?);
        runs.push(RunState { name, experiment, records, position, saved_step, end });
    }
    Ok(runs)
}

pub fn duration(seconds: f64) -> String {
    match seconds.ceil() as u64 {
        seconds @ ..60 => format!("{seconds} s"),
        seconds @ ..3600 => format!("{} min {} s", seconds / 60, seconds % 60),
        seconds => format!("{} h {} min", seconds / 3600, seconds / 60 % 60),
    }
}

/// Says which runs' loss and perplexity do not compare with the first run's, if any.
pub fn incomparable(runs: &[RunState]) -> Option<String> {
    let reading = |run: &RunState| {
        let Experiment { data, decoding, .. } = &run.experiment;
        let splits_words = data.tokenizer == TokenizerKind::Word;
        (Data { max_length: 0, ..data.clone() }, splits_words.then_some(decoding.tokenize))
    };
    let first = runs.first()?;
    let others: Vec<_> =
        runs.iter().filter(|run| reading(run) != reading(first)).cloned().collect();
    (!others.is_empty()).then(|| {
        format!(
            "The loss and perplexity of {} are on other data or per other tokens, so they do not \
             compare with those of {}.",
            names(&others).join(" and "),
            first.name
        )
    })
}
