//! What started this process, as its environment tells before MPI is called.

use std::env;

/// Several processes that were started together.
pub struct Launch {
    pub processes: usize,
    /// Whether they may be separate jobs. Where PMIx is Slurm's default, a plain `srun` sets the same
    /// variables as `srun --mpi=pmix` does.
    pub may_be_separate: bool,
}

pub fn launch() -> Option<Launch> {
    let number = |name| env::var(name).ok()?.parse().ok();
    // The first is Open MPI's. MPICH, Intel MPI, Microsoft MPI and `srun --mpi=pmi2` set the second.
    let ranks = number("OMPI_COMM_WORLD_SIZE").or_else(|| number("PMI_SIZE"));
    let tasks = number("SLURM_STEP_NUM_TASKS").filter(|_| env::var_os("PMIX_RANK").is_some());
    let processes = ranks.or(tasks).filter(|&processes| processes > 1)?;
    Some(Launch { processes, may_be_separate: ranks.is_none() })
}
