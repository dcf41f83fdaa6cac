//! Zipped run folders.
