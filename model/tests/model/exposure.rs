//! The exposure measures.
