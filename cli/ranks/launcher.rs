//! What started this process, as its environment tells before MPI is called.

use std::env;

/// How many ranks an MPI launcher started. A plain `srun` is none: its tasks are separate jobs.
pub fn ranks() -> Option<usize> {
    let number = |name| env::var(name).ok()?.parse().ok();
    // Open MPI; then MPICH, Intel MPI, Microsoft MPI and `srun --mpi=pmi2`; then `srun --mpi=pmix`.
    number("OMPI_COMM_WORLD_SIZE")
        .or_else(|| number("PMI_SIZE"))
        .or_else(|| number("PMIX_RANK").and(number("SLURM_STEP_NUM_TASKS")))
}
