//! The ranks' link, on MPI. A rank that waits too long for the others ends the job.

use std::{
    mem::ManuallyDrop,
    process,
    sync::{
        Mutex, PoisonError,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
    thread,
    time::Duration,
};

use adapbridge_model::Ranks;
use anyhow::{Context, Result, ensure};
use mpi::{
    Threading, collective::SystemOperation, environment::Universe, topology::SimpleCommunicator,
    traits::*,
};

use super::Link;
use crate::output;

/// Values in one message. MPI counts them in 32 bits, and a sum needs a copy of them.
const PIECE: usize = 1 << 22;
const TICK: Duration = Duration::from_millis(100);
const IDLE_POLL: Duration = Duration::from_millis(2);

/// Rises as each wait begins and as it ends, so it is odd during one.
static WAITS: AtomicU64 = AtomicU64::new(0);

pub struct World {
    /// Dropping it waits for every rank, so only [`Link::close`] does.
    universe: ManuallyDrop<Mutex<Option<Universe>>>,
    rank: usize,
    count: usize,
}

fn watched<T>(wait: impl FnOnce(SimpleCommunicator) -> T) -> T {
    WAITS.fetch_add(1, Relaxed);
    let result = wait(SimpleCommunicator::world());
    WAITS.fetch_add(1, Relaxed);
    result
}

/// Counts ticks and not the clock, so that a job can be suspended as a whole.
fn watch(rank: usize, patience: Duration) {
    let (mut wait, mut waited) = (0, Duration::ZERO);
    while waited < patience {
        thread::sleep(TICK);
        let now = WAITS.load(Relaxed);
        waited = if now == wait && now % 2 == 1 { waited + TICK } else { Duration::ZERO };
        wait = now;
    }
    output::complain(format!(
        "error: rank {rank} has waited {} s for the others, so one is dead or hung; the last save \
         stands, and the same command resumes it. If a rank is only slow, raise --rank-timeout",
        patience.as_secs()
    ));
    // The launcher then ends the others.
    process::exit(1);
}

fn sum<T: Equivalence + Copy>(values: &mut [T]) {
    for piece in values.chunks_mut(PIECE) {
        let own = piece.to_vec();
        watched(|world| world.all_reduce_into(&own[..], piece, SystemOperation::sum()));
    }
}

impl World {
    pub fn join(patience: Duration) -> Result<Self> {
        let (universe, threading) =
            mpi::initialize_with_threading(Threading::Serialized).context("MPI did not start")?;
        ensure!(threading >= Threading::Serialized, "this MPI library takes no calls from threads");
        let (rank, count) = (universe.world().rank() as usize, universe.world().size() as usize);
        thread::spawn(move || watch(rank, patience));
        Ok(Self { universe: ManuallyDrop::new(Mutex::new(Some(universe))), rank, count })
    }
}

impl Ranks for World {
    fn rank(&self) -> usize {
        self.rank
    }

    fn count(&self) -> usize {
        self.count
    }

    fn sum(&self, values: &mut [f32]) {
        sum(values);
    }

    fn total(&self, values: &mut [f64]) {
        sum(values);
    }
}

impl Link for World {
    fn broadcast(&self, from: usize, bytes: &mut Vec<u8>) {
        let mut length = bytes.len() as u64;
        watched(|world| world.process_at_rank(from as i32).broadcast_into(&mut length));
        bytes.resize(length as usize, 0);
        for piece in bytes.chunks_mut(PIECE) {
            watched(|world| world.process_at_rank(from as i32).broadcast_into(piece));
        }
    }

    fn summon(&self) {
        let meet = |world: SimpleCommunicator| {
            let mut meeting = world.immediate_barrier();
            while let Err(pending) = meeting.test() {
                meeting = pending;
                thread::sleep(IDLE_POLL);
            }
        };
        // Rank 0 may take hours to score a run, while the others have nothing to keep them.
        if self.rank == 0 { watched(meet) } else { meet(SimpleCommunicator::world()) }
    }

    fn host(&self) -> String {
        mpi::environment::processor_name().unwrap_or_default()
    }

    fn close(&self) {
        watched(|_| drop(self.universe.lock().unwrap_or_else(PoisonError::into_inner).take()));
    }

    fn abort(&self, status: u8) {
        SimpleCommunicator::world().abort(status.into());
    }
}
