//! Corpora as token ids.
