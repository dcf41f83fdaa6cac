//! The grammar task.
