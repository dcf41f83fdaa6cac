//! The worker's errors, as the page is told of them.

use std::error::Error as StdError;

use adapbridge_app_shared::protocol::Failure;
use adapbridge_engine::EngineError;
use adapbridge_lab::corpus::Interface;
use adapbridge_model::ModelError;

/// A [`Failure`] that `?` makes of any error.
pub struct Error(pub Failure);

pub type Result<T> = std::result::Result<T, Error>;

pub fn refused(reason: impl ToString) -> Error {
    Error(Failure::Refused(reason.to_string()))
}

impl<E: StdError + 'static> From<E> for Error {
    fn from(error: E) -> Self {
        let (error, text): (&dyn StdError, _) = (&error, error.to_string());
        let in_engine = || error.downcast_ref().and_then(EngineError::model_error);
        Self(match error.downcast_ref().or_else(in_engine) {
            Some(cause @ ModelError::Diverged { .. }) => Failure::Diverged(cause.to_string()),
            Some(cause @ ModelError::Device(_)) => Failure::Device(cause.to_string()),
            _ if let Some(EngineError::Corpus(cause)) = error.downcast_ref() => {
                Failure::Corpus(cause.message(Interface::Page))
            }
            _ => Failure::Refused(text),
        })
    }
}
