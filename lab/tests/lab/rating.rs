//! Rating files.
