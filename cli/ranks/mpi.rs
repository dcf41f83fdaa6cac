//! The ranks' link, on MPI. A rank that waits too long for the others ends the job.

use std::{
    env,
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
    Threading, collective::SystemOperation, environment::Universe,
    point_to_point::send_receive_into_with_tags, topology::SimpleCommunicator, traits::*,
};

use super::Link;
use crate::output;

/// Floats in a message of the ring: few enough to stay in the cache until they are added.
const RING_FLOATS: usize = 1 << 17;
/// MPI counts a message's bytes in 32 bits.
const MOST_BYTES: usize = 1 << 26;
/// By default Open MPI 4 has the kernel copy between ranks of one machine. Shared memory is faster
/// at our sizes, and works in containers that forbid that call.
const COPYING: &str = "OMPI_MCA_btl_vader_single_copy_mechanism";
const TICK: Duration = Duration::from_millis(100);
const IDLE_POLL: Duration = Duration::from_millis(2);

/// The tags of messages: the ring's, and rank 0's calls to the idle ranks.
const RING: i32 = 0;
const CALL: i32 = 1;

/// MPI takes one thread's calls at a time.
static TURN: Mutex<()> = Mutex::new(());
/// Rises as each wait begins and as it ends, so it is odd during one.
static WAITS: AtomicU64 = AtomicU64::new(0);

pub struct World {
    /// Dropping it waits for every rank, so only [`Link::close`] does.
    universe: ManuallyDrop<Mutex<Option<Universe>>>,
    rank: usize,
    count: usize,
}

fn watched<T>(wait: impl FnOnce(SimpleCommunicator) -> T) -> T {
    let _turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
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

/// Tells the other ranks to `come` for an order, or else only that rank 0 is alive.
fn call(come: bool) {
    watched(|world| {
        if !mpi::environment::is_finalized() {
            (1..world.size()).for_each(|to| world.process_at_rank(to).send_with_tag(&come, CALL));
        }
    });
}

impl World {
    /// Call it before any other thread has started.
    pub fn join(patience: Duration) -> Result<Self> {
        if env::var_os(COPYING).is_none() {
            // SAFETY: there is no other thread.
            unsafe { env::set_var(COPYING, "none") };
        }
        let (universe, threading) =
            mpi::initialize_with_threading(Threading::Serialized).context("MPI did not start")?;
        ensure!(threading >= Threading::Serialized, "this MPI library takes no calls from threads");
        let (rank, count) = (universe.world().rank() as usize, universe.world().size() as usize);
        thread::spawn(move || watch(rank, patience));
        if rank == 0 {
            // It may take hours to score a run, which the others must be able to tell from a hang.
            thread::spawn(move || {
                loop {
                    thread::sleep(patience / 4);
                    call(false);
                }
            });
        }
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

    /// Each part goes round the ring of ranks once to be summed, and once to be handed out. MPI's own
    /// sum takes two more copies, and does not promise every rank the same bits.
    fn sum(&self, values: &mut [f32]) {
        let Self { rank, count, .. } = *self;
        let mut inbox = vec![0.0; RING_FLOATS];
        for values in values.chunks_mut(RING_FLOATS * count) {
            let length = values.len();
            let part = |n: usize| length * (n % count) / count..length * (n % count + 1) / count;
            for hop in 0..2 * (count - 1) {
                let parts = [0, 1].map(|back| part(rank + 2 * count - hop - back));
                let [out, kept] = values.get_disjoint_mut(parts).expect("there are several ranks");
                let pass = |into: &mut [f32]| {
                    watched(|world| {
                        let neighbour = |n: usize| world.process_at_rank((n % count) as i32);
                        let (next, last) = (neighbour(rank + 1), neighbour(rank + count - 1));
                        send_receive_into_with_tags(&*out, &next, RING, into, &last, RING);
                    });
                };
                if hop < count - 1 {
                    pass(&mut inbox[..kept.len()]);
                    kept.iter_mut().zip(&inbox).for_each(|(sum, value)| *sum += value);
                } else {
                    pass(kept);
                }
            }
        }
    }

    fn total(&self, values: &mut [f64]) {
        let own = values.to_vec();
        watched(|world| world.all_reduce_into(&own[..], values, SystemOperation::sum()));
    }
}

impl Link for World {
    fn broadcast(&self, from: usize, bytes: &mut Vec<u8>) {
        let mut length = bytes.len() as u64;
        watched(|world| world.process_at_rank(from as i32).broadcast_into(&mut length));
        bytes.resize(length as usize, 0);
        for piece in bytes.chunks_mut(MOST_BYTES) {
            watched(|world| world.process_at_rank(from as i32).broadcast_into(piece));
        }
    }

    fn wake_followers(&self) {
        if self.rank == 0 {
            return call(true);
        }
        let listen = |world: SimpleCommunicator| {
            let lead = world.process_at_rank(0);
            while lead.immediate_probe_with_tag(CALL).is_none() {
                thread::sleep(IDLE_POLL);
            }
            lead.receive_with_tag::<bool>(CALL).0
        };
        while !watched(listen) {}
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
