//! The grammar and its truth.
