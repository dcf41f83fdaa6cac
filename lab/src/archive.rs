//! A run folder as one zip file.
