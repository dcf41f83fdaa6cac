//! What the page knows of each run, and the text and tables that follow from it.

use adapbridge_lab::{
    event::{Event, Progress, Record, TracedSentence},
    outcome::Outcome,
    table::{self, MISSING, Table},
};

/// Time left goes by this many of the latest progress records, since mixing slows a run down.
const RECENT: usize = 8;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Run {
    pub sampler: String,
    pub records: Vec<Record>,
    pub end: Option<End>,
}

#[derive(Debug, Clone, PartialEq)]
pub enum End {
    Finished(Box<Outcome>),
    Failed,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Position {
    pub step: u64,
    pub steps: u64,
}

impl Run {
    /// Progress with its time, latest first.
    fn progress(&self) -> impl Iterator<Item = (f64, &Progress)> {
        self.records.iter().rev().filter_map(|record| match &record.event {
            Event::Progress(progress) => Some((record.seconds, progress)),
            _ => None,
        })
    }

    fn tokens_per_second(&self) -> Option<f64> {
        let (seconds, progress) = self.progress().next()?;
        (seconds > 0.0).then(|| progress.tokens as f64 / seconds)
    }

    fn seconds_left(&self, position: Position) -> Option<f64> {
        let point = |(seconds, progress): (f64, &Progress)| (seconds, progress.step as f64);
        let (now, step) = self.progress().next().map(point)?;
        let (then, earlier) = self.progress().nth(RECENT).map_or((0.0, 0.0), point);
        Some((now - then) / (step - earlier) * position.steps.saturating_sub(position.step) as f64)
    }

    /// The latest update in which the sampler mixed any sentence.
    pub fn latest_trace(&self) -> Option<(u64, &[TracedSentence])> {
        self.records.iter().rev().find_map(|record| match &record.event {
            Event::Trace { step, sentences } if !sentences.is_empty() => {
                Some((*step, &**sentences))
            }
            _ => None,
        })
    }

    /// The text of `metrics.jsonl`.
    pub fn metrics(&self) -> String {
        self.records.iter().map(|record| format!("{}\n", serde_json::json!(record))).collect()
    }

    fn live_row(&self) -> Vec<String> {
        let progress = self.progress().next().map(|(_, progress)| progress);
        let ppl = self.records.iter().rev().find_map(|record| match record.event {
            Event::Validation { ppl, .. } => Some(ppl),
            _ => None,
        });
        let show = |value: Option<f64>, places: usize| {
            value.map_or(MISSING.into(), |value| format!("{value:.places$}"))
        };
        vec![
            self.sampler.clone(),
            show(progress.map(|p| p.step as f64), 0),
            show(progress.map(|p| p.loss), 3),
            show(ppl, 2),
            show(progress.map(|p| p.rates.accepted), 1),
            show(progress.map(|p| p.rates.changed), 1),
            show(progress.map(|p| p.rates.new), 1),
            show(self.tokens_per_second(), 0),
        ]
    }
}

/// The outcomes of the runs that finished, once no run is still going.
pub fn outcomes(runs: &[Run]) -> Vec<Outcome> {
    let ends: Option<Vec<&End>> = runs.iter().map(|run| run.end.as_ref()).collect();
    let finished = ends.into_iter().flatten().filter_map(|end| match end {
        End::Finished(outcome) => Some(Outcome::clone(outcome)),
        End::Failed => None,
    });
    finished.collect()
}

/// The test scores at the end, and the latest measurements until then.
pub fn results(runs: &[Run]) -> Table {
    let outcomes = outcomes(runs);
    if !outcomes.is_empty() {
        return table::results(&outcomes);
    }
    let header =
        ["sampler", "step", "loss", "validation PPL", "accepted", "changed", "new", "tokens/s"];
    Table {
        header: header.map(String::from).into(),
        rows: runs.iter().map(Run::live_row).collect(),
        notes: vec![
            "BLEU and Distinct follow at the end, from contexts held out for testing.".into(),
        ],
    }
}

/// The run that the comparison waits for, and where it stands. Failed runs come last.
pub fn slowest<'a>(runs: &'a [Run], positions: &[Position]) -> Option<(&'a Run, Position)> {
    let runs = runs.iter().zip(positions.iter().copied());
    runs.min_by_key(|(run, position)| (run.end == Some(End::Failed), *position))
}

/// What follows `step N of M` while a run goes on.
pub fn pace(run: &Run, position: Position) -> String {
    match (run.tokens_per_second(), run.seconds_left(position)) {
        _ if position.step >= position.steps => "scoring the test set".into(),
        (Some(speed), Some(left)) => format!("{speed:.0} tokens/s · {} left", duration(left)),
        _ => "measuring speed".into(),
    }
}

fn duration(seconds: f64) -> String {
    match seconds.ceil() as u64 {
        seconds @ ..60 => format!("{seconds} s"),
        seconds @ ..3600 => format!("{} min {} s", seconds / 60, seconds % 60),
        seconds => format!("{} h {} min", seconds / 3600, seconds / 60 % 60),
    }
}
