//! The runs that the lesson opens on.
