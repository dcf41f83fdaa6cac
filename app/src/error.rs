//! What can go wrong on the page, in words for a visitor.

use adapbridge_lab::experiment::ExperimentError;

#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum PageError {
    #[error(transparent)]
    Experiment(#[from] ExperimentError),
    #[error("choose at least one sampler")]
    NoSampler,
    #[error("the page cannot set `train`, `valid` or `test`: it splits the chosen corpus")]
    OtherData,
    #[error("{0}: a browser has room for models up to the size of `base`")]
    TooLarge(ExperimentError),
    #[error("could not load {file} ({reason}); check the connection and try again")]
    Load { file: String, reason: String },
    #[error("the worker that trains the model did not start; reload the page to try again")]
    WorkerSilent,
    #[error("the worker does not match this page; reload the page")]
    WorkerMismatch,
    #[error("the worker that trains the model stopped ({0}); press Reset")]
    WorkerCrashed(String),
    /// The worker's own message.
    #[error("{0}")]
    Worker(String),
    #[error("{sampler}: {reason}")]
    Run { sampler: String, reason: String },
    #[error("the browser would not save {0}")]
    Save(String),
}
