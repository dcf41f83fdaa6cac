//! What can go wrong with a run or a comparison. Each message is fit to show to a user.

use std::{error::Error, io, path::Path};

use adapbridge_lab::{corpus::CorpusError, experiment::ExperimentError};
use adapbridge_model::ModelError;

pub type Result<T, E = EngineError> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum EngineError {
    #[error(transparent)]
    Model(#[from] ModelError),
    #[error(transparent)]
    Corpus(#[from] CorpusError),
    #[error(transparent)]
    Experiment(#[from] ExperimentError),
    #[error("cannot {action} {path}: {cause}")]
    File { action: &'static str, path: String, cause: Box<dyn Error + Send + Sync> },
    /// A folder holds something that the request would overwrite. Another folder would do.
    #[error("{0}")]
    Occupied(String),
    /// A run's resume state is gone or damaged.
    #[error("{0}")]
    CannotResume(String),
    /// The data that a run was trained on is not where the run says.
    #[error("{0}")]
    DataNotFound(String),
    /// The request would give a result that is not what it says.
    #[error("{0}")]
    Refused(String),
}

impl EngineError {
    /// The model's own error, if that is the cause.
    pub fn model_error(&self) -> Option<&ModelError> {
        match self {
            Self::Model(error) => Some(error),
            Self::File { cause, .. } => cause.downcast_ref(),
            _ => None,
        }
    }

    /// Whether the disk or the device failed, which a saved run outlives.
    pub fn is_transient(&self) -> bool {
        matches!(self.model_error(), Some(ModelError::Device(_) | ModelError::Write(_)))
            || matches!(self, Self::File { cause, .. } if cause.is::<io::Error>())
    }
}

/// Makes an error name the file that it is about.
pub(crate) fn cannot<E: Into<Box<dyn Error + Send + Sync>>>(
    action: &'static str,
    path: &Path,
) -> impl FnOnce(E) -> EngineError {
    move |cause| EngineError::File { action, path: path.display().to_string(), cause: cause.into() }
}
