//! Messages between the page and a worker. Each travels as a JSON string.
//!
//! A line to a worker serves one run. The page sends `Hello` first and `Train` at most once; to
//! reset, it drops the worker and starts another.

use serde::{Deserialize, Serialize};

use crate::{
    event::Record,
    experiment::{DeviceChoice, Experiment, SamplerChoice},
    outcome::Outcome,
};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Request {
    /// Opens a device. Answered by `Ready`.
    Hello(DeviceChoice),
    /// Trains on `corpus`, a tab-separated text. Answered by records, then `Finished`.
    Train {
        experiment: Box<Experiment>,
        corpus: String,
    },
    Pause,
    Resume,
    /// Answered by `Reply` between two steps, while paused, or after the run. Ignored before `Train`.
    Reply {
        context: String,
    },
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Response {
    Ready {
        device: DeviceReport,
        samplers: Vec<SamplerInfo>,
    },
    /// Sent after every update.
    Step {
        step: u64,
        steps: u64,
    },
    Record(Record),
    Reply {
        context: String,
        reply: String,
        step: u64,
    },
    Finished(Box<Outcome>),
    Failed(String),
}

/// The device that was taken, and why.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct DeviceReport {
    pub gpu: bool,
    /// `cpu`, or `gpu` and the adapter's name.
    pub name: String,
    pub reason: String,
}

/// A registered sampler.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct SamplerInfo {
    pub about: String,
    /// Its name and default settings.
    pub defaults: SamplerChoice,
}
