//! The files that a comparison leaves for a paper.
