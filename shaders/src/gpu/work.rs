//! Keeps every submission short. A driver resets a GPU that one holds for too long: 2 s on Windows.
//!
//! CubeCL submits after a number of launches, whatever they cost, and at each upload and read. So each
//! launch states its work, and is cut into dispatches with a submission before any that would pass a limit.

use std::ops::Range;

/// What moving one float to or from memory counts as, in multiply-adds.
const FLOAT_WORK: u64 = 16;
/// The widest dispatch that WebGPU guarantees.
const MOST_GROUPS: u64 = 65_535;

/// How much work suits a GPU at once.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Capacity {
    /// The most multiply-adds in one submission. It changes no result.
    pub submission: u64,
    /// The workgroups that keep it busy. This decides how sums are cut, and so how they round.
    pub workgroups: usize,
}

impl Default for Capacity {
    /// Suits an integrated GPU whose speed has not been measured. Its submission takes under 2 s at
    /// 9 GFLOP/s, which is under a tenth of the peak of a slow one.
    fn default() -> Self {
        Self { submission: 1 << 33, workgroups: 64 }
    }
}

/// The workgroups of a launch, and the most work that one of them does.
#[derive(Debug, Clone, Copy)]
pub struct Groups {
    count: usize,
    work: u64,
    /// The multiply-adds of the whole launch that a profile reports.
    arithmetic: u64,
}

impl Groups {
    /// Workgroups that each do `multiply_adds` in registers.
    pub fn multiplying(count: usize, multiply_adds: u64) -> Self {
        Self { count, work: multiply_adds.max(1), arithmetic: 0 }
    }

    /// Workgroups that each read or write `floats` in memory, the workgroup's own included.
    pub fn moving(count: usize, floats: usize) -> Self {
        Self::multiplying(count, FLOAT_WORK * floats as u64)
    }

    pub fn with_arithmetic(self, multiply_adds: u64) -> Self {
        Self { arithmetic: multiply_adds, ..self }
    }

    pub(super) fn arithmetic_of(&self, workgroups: usize) -> u64 {
        (self.arithmetic as f64 * workgroups as f64 / self.count as f64) as u64
    }
}

/// The part of a launch that goes to the GPU in one call.
pub struct Dispatch {
    /// Whether what is waiting must be submitted to make room.
    pub submit_first: bool,
    pub groups: Range<usize>,
}

/// Counts the work that one thread has launched and not yet submitted.
#[derive(Default)]
pub struct Queue {
    /// The work since our own last submission. CubeCL's come in between, and only shorten ours.
    waiting: u64,
}

impl Queue {
    /// Cuts a launch into near-equal dispatches. One passes the limit only if a single workgroup does.
    pub fn plan(&mut self, Groups { count, work, .. }: Groups, limit: u64) -> Vec<Dispatch> {
        let most = (limit / work).clamp(1, MOST_GROUPS) as usize;
        let size = count.div_ceil(count.div_ceil(most).max(1)).max(1);
        let dispatch = |first: usize| {
            let groups = first..count.min(first + size);
            let work = work * groups.len() as u64;
            let submit_first = self.waiting + work > limit;
            self.waiting = work + if submit_first { 0 } else { self.waiting };
            Dispatch { submit_first, groups }
        };
        (0..count).step_by(size).map(dispatch).collect()
    }
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        /// The widest launches here are ten times any of `base`, and the deepest tiles five times.
        #[test]
        fn every_group_runs_once_and_no_submission_passes_the_limit(
            launches in prop::collection::vec(
                prop_oneof![(0..1_000_000usize, 1..20_000u64), (0..2_000usize, 1..1u64 << 30)],
                1..40,
            ),
        ) {
            let (mut queue, mut submission) = (Queue::default(), 0);
            for (count, work) in launches {
                let mut next = 0;
                for Dispatch { submit_first, groups } in queue.plan(Groups::multiplying(count, work), 1 << 33) {
                    prop_assert!(groups.start == next && (1..=65_535).contains(&groups.len()));
                    next = groups.end;
                    submission = work * groups.len() as u64 + if submit_first { 0 } else { submission };
                    prop_assert!(submission <= 1 << 33);
                }
                prop_assert_eq!(next, count);
            }
        }
    }
}
