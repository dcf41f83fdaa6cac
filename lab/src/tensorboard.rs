//! Records as TensorBoard's event files.
