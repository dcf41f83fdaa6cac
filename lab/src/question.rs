//! What the inspector and the lesson ask of a model, and what it answers.

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Question {
    /// The experiment's own decoding of a context.
    Reply { context: String },
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Answer {
    Reply(String),
}
