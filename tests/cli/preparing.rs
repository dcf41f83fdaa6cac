//! `prepare`, and corpora as users bring them.
