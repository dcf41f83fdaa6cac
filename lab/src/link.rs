//! The address that holds an experiment and a view of it.
