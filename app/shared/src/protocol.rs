//! Messages between the page and a worker.
//!
//! The page asks and the worker answers, one request at a time. Each message is JSON, with files
//! beside it that the page keeps and never reads whole. A comparison's files are `corpus/NAME`,
//! and for the N-th run `N/NAME`: its run folder, [`RUN`], and at its end [`OUTCOME`] or [`FAILURE`].

use serde::{Deserialize, Serialize};

use crate::link::Setup;
use adapbridge_lab::{
    corpus::Preview,
    event::Record,
    experiment::{DeviceChoice, DeviceReport, Experiment},
    metrics::question::{Answer, Question},
    report::Exercise,
};

/// What a worker says first. The page works only with a worker of its own release.
pub const RELEASE: &str = concat!("adapbridge release ", env!("CARGO_PKG_VERSION"));
/// The numbers of a worker's two messages that answer no request. Both are plain text.
pub const STARTED: u32 = 0;
pub const PANICKED: u32 = u32::MAX;

pub const CORPUS: &str = "corpus";
/// The file that holds a run's [`RunFile`].
pub const RUN: &str = "run.json";
pub const OUTCOME: &str = "outcome.json";
/// The file that says why a run diverged.
pub const FAILURE: &str = "failure.txt";
/// In a zip of a comparison, the form's settings as a link's query.
pub const SETUP: &str = "setup.txt";
/// Among the files of [`Request::Measure`], the folder that holds the truth's run folder.
pub const TRUTH: &str = "truth";
/// The one file that answers [`Request::Export`].
pub const EXPORT: &str = "export";

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct RunFile {
    /// The sampler's name, or a variant's.
    pub name: String,
    pub experiment: Experiment,
    /// The step at which the run was last saved.
    pub position: Position,
}

/// `steps` is 0 while a length in epochs has not met its corpus.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Position {
    pub step: u64,
    pub steps: u64,
}

/// One run of one comparison. Within a page, each set of files has a `job` of its own.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Which {
    pub job: u32,
    pub run: usize,
}

/// `memory` is the most bytes that one run may take.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Request {
    Samplers,
    /// Makes a comparison's files, but for its corpus. `own` names the visitor's, which comes along.
    Plan {
        job: u32,
        setup: Setup,
        own: Vec<String>,
        memory: u64,
    },
    /// Makes comparisons of run folders, loose or zipped. The K-th one's files are under `K/`.
    Unpack {
        memory: u64,
    },
    /// Reads the first rows of the visitor's corpus, which comes along.
    Preview {
        setup: Setup,
        own: Vec<String>,
    },
    /// Reads a run's corpus.
    Read(Which),
    Choose(Which, DeviceChoice),
    /// Estimates a whole run's seconds from a few steps.
    Time {
        which: Which,
        gpu: bool,
    },
    /// Finds which runs of a comparison can share their teacher-forced start.
    Followers(u32),
    /// Builds a run's trainer, from its checkpoint if it has one. It trains for its `followers` too,
    /// and answers for them, until their samplers come on.
    Open {
        which: Which,
        followers: Vec<usize>,
        gpu: bool,
    },
    /// Trains for a moment, or with `once` for one update.
    Advance {
        which: Which,
        once: bool,
    },
    /// Answered with the files that have changed in the folders of the run and its followers.
    Save(Which),
    /// Saves a run at the end of its shared start, and lets its followers go.
    Part(Which),
    /// Scores a run that has made its last update, and saves it.
    Finish(Which),
    /// Measures a finished run's exposure again, against the run of this name in [`TRUTH`] or
    /// against none. It is answered with the files that have changed.
    Measure {
        which: Which,
        truth: Option<String>,
    },
    Ask(Which, Question),
    Close(Which),
    /// Makes the tables of the finished runs.
    Tables,
    Export(Export),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Export {
    Report(Exercise),
    Rating,
    /// The folder of `only` one run, or of every run with the form's `query`.
    Zip {
        only: Option<usize>,
        query: Option<String>,
    },
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Response {
    Done,
    Samplers(Vec<SamplerSummary>),
    /// The corpora that the runs read and that did not come with them.
    Needs(Vec<String>),
    /// What the corpus reader kept and dropped, and a test context to try.
    Corpus {
        report: String,
        example: String,
    },
    Preview(Preview),
    Device(DeviceReport),
    /// For the teacher-forced start that runs can share, and for the rest of a run.
    Seconds {
        start: f64,
        rest: f64,
    },
    Unpacked(Vec<Import>),
    /// For each run, the later ones that it trains for at first.
    Followers(Vec<Vec<usize>>),
    /// The paths of the files that are to be deleted.
    Saved {
        removed: Vec<String>,
    },
    At {
        position: Position,
        records: Vec<Record>,
        finished: bool,
        /// The shared start is over, and the run waits for [`Request::Part`].
        parts: bool,
    },
    Answer(Answer),
    Tables(ShownResults),
}

/// A comparison that was made of a visitor's files.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Import {
    /// The corpora that its runs read and that did not come with them.
    pub needs: Vec<String>,
    /// The form's settings, if the page made it.
    pub query: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Failure {
    /// A bad setting, file or question.
    Refused(String),
    /// The corpus cannot be read.
    Corpus(String),
    Diverged(String),
    Device(String),
    TooLarge(String),
    /// The request is of another release.
    NotUnderstood,
}

/// All that the Compare view shows of the final scores.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct ShownResults {
    pub conclusion: String,
    pub tables: Vec<ShownTable>,
    pub plots: Vec<adapbridge_lab::report::Plot>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ShownTable {
    pub title: String,
    pub html: String,
    pub csv: String,
}

/// Takes `report`'s GPU if the same few steps took it less time than the CPU, and gave the same
/// results.
pub fn after_trial(report: DeviceReport, gpu: &Trial, cpu: &Trial) -> DeviceReport {
    // Rounding leaves a hundredth of this. NaN agrees with nothing.
    let agree = |(gpu, cpu): (&f64, &f64)| (gpu - cpu).abs() <= 2e-3 * cpu.abs();
    if !gpu.losses.iter().zip(&cpu.losses).all(agree) {
        return DeviceReport::cpu("in a trial, the GPU's losses disagreed with the CPU's".into());
    }
    // Rounding may tip a prediction or two.
    if !gpu.accepted.iter().zip(&cpu.accepted).all(|(gpu, cpu)| (gpu - cpu).abs() <= 5.0) {
        return DeviceReport::cpu(
            "in a trial, the GPU's similarity mask disagreed with the CPU's".into(),
        );
    }
    let [on_gpu, on_cpu] = [gpu, cpu].map(|trial| 1000.0 * trial.seconds);
    let reason = format!("a step took {on_gpu:.0} ms on the GPU and {on_cpu:.0} ms on the CPU");
    if on_gpu < on_cpu { DeviceReport { reason, ..report } } else { DeviceReport::cpu(reason) }
}

/// A run's first steps on one device.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Trial {
    pub losses: Vec<f64>,
    /// The percentage of predictions that the similarity mask accepted in each step.
    pub accepted: Vec<f64>,
    /// The time of one step, once the device is warm.
    pub seconds: f64,
}

/// A registered sampler, as the form shows it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct SamplerSummary {
    pub name: String,
    pub about: String,
    pub defaults: String,
    pub is_objective: bool,
}
