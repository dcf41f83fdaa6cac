//! What a run leaves for a paper.
