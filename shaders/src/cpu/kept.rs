//! Packed copies of weights, so that decoding packs each only once between two updates.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use super::{Matrix, packed::Packed};
use crate::Precision;

/// Each weight that has been used since the last update, by its offset.
type Used = HashMap<(usize, Precision), Option<Arc<Packed>>>;

#[derive(Default)]
pub struct KeptOperands(Mutex<Used>);

impl KeptOperands {
    /// The packed form of the weight at `offset`, from its second use on. Teacher forcing uses a
    /// weight once an update, and a copy would only cost it memory.
    pub fn get(&self, offset: usize, matrix: Matrix, precision: Precision) -> Option<Arc<Packed>> {
        let known = self.lock().get(&(offset, precision)).cloned();
        // The lock is free while this packs, since rayon may run another user of it on this thread.
        let packed = known.map(|it| it.unwrap_or_else(|| Packed::new(matrix, precision).into()));
        self.lock().insert((offset, precision), packed.clone());
        packed
    }

    /// Must follow every change to the weights.
    pub fn clear(&self) {
        self.lock().clear();
    }

    fn lock(&self) -> MutexGuard<'_, Used> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
