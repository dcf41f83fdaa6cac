//! The binary under `mpirun`.

#[cfg(all(feature = "mpi", target_os = "linux"))]
mod mpi;

#[test]
#[cfg(not(feature = "mpi"))]
fn a_build_without_mpi_refuses_several_ranks_and_takes_one() {
    use crate::rig::*;

    let scratch = Scratch::new();
    let train = format!("train {SMALL} --steps 1 --out run");
    let (status, message) = ends(scratch.mpirun("-n 2", &train).spawn().unwrap());
    assert!(status == Some(1) && message.contains("--features mpi"), "{message}");
    assert!(!scratch.path("run").exists());
    assert_eq!(ends(scratch.mpirun("-n 1", &train).spawn().unwrap()).0, Some(0));
}

#[test]
#[cfg(not(feature = "mpi"))]
fn a_build_without_mpi_takes_each_of_slurms_tasks_for_a_job() {
    use crate::rig::*;

    let scratch = Scratch::new();
    let slurm = [("PMIX_RANK", "3"), ("SLURM_STEP_NUM_TASKS", "4")];
    let mut task = scratch.command(&format!("train {SMALL} --steps 1 --out run"));
    let output = task.envs(slurm).output().unwrap();
    assert!(String::from_utf8_lossy(&output.stderr).contains("a job of its own"));
    assert!(scratch.path("run/model.safetensors").exists());
}
