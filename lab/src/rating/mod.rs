//! The paper's human evaluation.
