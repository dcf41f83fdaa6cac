//! Questions to a model.
