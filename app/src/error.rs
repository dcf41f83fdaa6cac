//! What can go wrong on the page, in words for a visitor.

use adapbridge_app_shared::{link::LaterLink, protocol::Failure};
use adapbridge_lab::experiment::ExperimentError;
use leptos::wasm_split::SplitLoaderError;
use wasm_bindgen::JsValue;

use crate::js;

#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum PageError {
    #[error(transparent)]
    Experiment(#[from] ExperimentError),
    #[error(transparent)]
    Link(#[from] LaterLink),
    #[error("could not load {file} ({reason}); check the connection and try again")]
    Load { file: String, reason: String },
    #[error("could not read {file} ({reason})")]
    Read { file: String, reason: String },
    #[error("the browser would not save {0}")]
    Save(String),
    #[error("a new release of this page has come out since it was opened. Your runs are kept")]
    NewRelease,
    #[error(
        "could not load this part of the page: the connection is down, or a new release has come \
        out since the page was opened. Your runs are kept"
    )]
    Part,
    #[error("the worker that runs the model crashed ({0})")]
    Crashed(String),
    #[error("the GPU was lost or cannot be used ({0})")]
    Device(String),
    #[error(
        "this model is too large for this device: {0}. Choose a smaller one, or use the command line"
    )]
    TooLarge(String),
    #[error("{0}")]
    Diverged(String),
    /// The corpus could not be read.
    #[error("{0}")]
    Corpus(String),
    #[error("this comparison is open in another tab, and only one can train it")]
    OtherTab,
    #[error("the browser's storage is full, so new work will not outlast this page")]
    StorageFull,
    #[error("the browser's storage cannot be used ({0}), so new work will not outlast this page")]
    Storage(String),
    #[error("{0}")]
    Other(String),
}

impl PageError {
    pub fn read(file: &str, thrown: &JsValue) -> Self {
        Self::Read { file: file.into(), reason: js::describe(thrown) }
    }

    pub fn storage(thrown: JsValue) -> Self {
        match js::get(&thrown, "name").as_string().as_deref() {
            Some("QuotaExceededError") => Self::StorageFull,
            Some("VersionError") => Self::NewRelease,
            _ => Self::Storage(js::describe(&thrown)),
        }
    }
}

impl From<idb::Error> for PageError {
    fn from(error: idb::Error) -> Self {
        match error {
            idb::Error::DomException(thrown) => Self::storage(thrown.into()),
            idb::Error::UpdateFailed(thrown) => Self::storage(thrown),
            error => Self::Storage(error.to_string()),
        }
    }
}

impl From<SplitLoaderError> for PageError {
    fn from(_: SplitLoaderError) -> Self {
        Self::Part
    }
}

impl From<Failure> for PageError {
    fn from(failure: Failure) -> Self {
        match failure {
            Failure::Refused(reason) => Self::Other(reason),
            Failure::Corpus(reason) => Self::Corpus(reason),
            Failure::Diverged(reason) => Self::Diverged(reason),
            Failure::Device(reason) => Self::Device(reason),
            Failure::TooLarge(reason) => Self::TooLarge(reason),
            Failure::NotUnderstood => Self::NewRelease,
        }
    }
}
