use std::{
    fs,
    io::Write,
    process::{Child, Command},
};

use serde_json::Value;

use crate::{mock, rig::*};

/// Adam's usual epsilon would turn the rounding of a gradient near 0 into a whole step.
fn train(flags: &str) -> String {
    let sampler = if flags.contains("--sampler") { "" } else { "--sampler adapbridge" };
    let settings = "--set start=0 --set adam_epsilon=0.001 --set batch_tokens=50";
    format!("train {SMALL} {sampler} {settings} {flags}")
}

#[track_caller]
fn json(mut command: Command) -> (Value, String) {
    let output = command.arg("--json").output().unwrap();
    let message = String::from_utf8(output.stderr).unwrap();
    assert!(output.status.success(), "{message}");
    (serde_json::from_slice(&output.stdout).unwrap(), message)
}

fn signal_rank(mpirun: &Child, rank: usize, name: &str) {
    let children = format!("/proc/{0}/task/{0}/children", mpirun.id());
    let is_it = |id: &&str| {
        let variables = fs::read(format!("/proc/{id}/environ")).unwrap();
        String::from_utf8_lossy(&variables).contains(&format!("OMPI_COMM_WORLD_RANK={rank}\0"))
    };
    let children = fs::read_to_string(children).unwrap();
    let id = children.split_whitespace().find(is_it).unwrap();
    Command::new("sh").args(["-c", &format!("kill -{name} {id}")]).status().unwrap();
}

#[test]
fn any_number_of_ranks_gives_one_ranks_model_and_one_folder() {
    let scratch = Scratch::new();
    let alone = scratch.json(&train("--epochs 3 --set alpha=0.5 --out alone"));
    for ranks in [2, 3] {
        let flags = train(&format!("--epochs 3 --set alpha=0.5 --out {ranks}"));
        let (result, message) = json(scratch.mpirun(&format!("-n {ranks}"), &flags));
        assert_eq!((&result["ranks"], &result["accepted"]), (&ranks.into(), &alone["accepted"]));
        assert!((number(&result["ppl"]) / number(&alone["ppl"]) - 1.0).abs() < 1e-4);
        scratch.assert_alike(&format!("{ranks}/model.safetensors"), "alone/model.safetensors");
        assert_eq!(scratch.names(&ranks.to_string()), scratch.names("alone"));
        let lines = |run: &str| scratch.text(&format!("{run}/metrics.jsonl")).lines().count();
        assert_eq!(lines(&ranks.to_string()), lines("alone"));
        assert_eq!(message.matches("scoring the test set").count(), 1, "{message}");
    }
}

#[test]
fn every_rank_learns_from_the_truth() {
    let scratch = Scratch::trained(30);
    let flags = |out| train(&format!("--sampler distil --truth run --steps 6 --out {out}"));
    scratch.run(&flags("alone")).success();
    json(scratch.mpirun("-n 2", &flags("two")));
    scratch.assert_alike("two/model.safetensors", "alone/model.safetensors");
}

#[test]
fn a_comparison_shares_each_of_its_runs() {
    let scratch = Scratch::new();
    let compare = format!("compare {SMALL} --steps 12 --seeds 2 --set adam_epsilon=0.001");
    let (alone, (shared, _)) = (scratch.json(&compare), json(scratch.mpirun("-n 2", &compare)));
    for name in ["teacher", "adapbridge"] {
        let [alone, shared] = [&alone, &shared].map(|result| &result["samplers"][name]);
        assert!((number(&shared["ppl"]) / number(&alone["ppl"]) - 1.0).abs() < 1e-4);
        assert_eq!(number(&shared["ranks"]), 2.0);
    }
}

#[test]
fn a_signalled_dead_or_hung_rank_ends_the_job_and_other_ranks_resume_it() {
    let scratch = Scratch::new();
    let flags = "--sampler teacher --steps 1500 --set validations=50 --set learning_rate=0.0002";
    let command = train(&format!("{flags} --rank-timeout 5 --out run"));
    let mut saved = 0.0;
    for (ranks, rank, name, said) in [
        (2, 1, "TERM", "interrupted and saved at step"),
        (2, 1, "KILL", "signal 9"),
        (3, 0, "KILL", "signal 9"),
        (2, 1, "STOP", "rank 0 has waited 5 s"),
        (2, 0, "STOP", "rank 1 has waited 5 s"),
    ] {
        let job = scratch.until_logged(scratch.mpirun(&format!("-n {ranks}"), &command), "run", 10);
        signal_rank(&job, rank, name);
        let (status, message) = ends(job);
        assert!(status != Some(0) && message.contains(said), "{name} to {rank}: {message}");
        let step = number(&scratch.json("evaluate run --device cpu")["steps"]);
        assert!(std::mem::replace(&mut saved, step) < step);
    }
    assert_eq!(number(&scratch.json("train --out run --device cpu")["resumed_from_step"]), saved);
    scratch.run(&train(&format!("{flags} --out alone"))).success();
    scratch.assert_alike("run/model.safetensors", "alone/model.safetensors");
}

/// A job whose rank 0 reads its corpus from a pipe, and so waits for us while the other is idle.
fn held_up(scratch: &Scratch, flags: &str) -> (Child, impl FnOnce()) {
    assert!(Command::new("mkfifo").arg(scratch.path("slow.tsv")).status().unwrap().success());
    let flags = train(flags).replace("--data pairs.tsv", "--data slow.tsv");
    let job = scratch.mpirun("-n 2", &flags).spawn().unwrap();
    let mut pipe = fs::File::create(scratch.path("slow.tsv")).unwrap();
    let go_on = move || {
        scratch.write("copy.tsv", scratch.text("pairs.tsv"));
        fs::rename(scratch.path("copy.tsv"), scratch.path("slow.tsv")).unwrap();
        pipe.write_all(scratch.text("pairs.tsv").as_bytes()).unwrap();
    };
    (job, go_on)
}

#[test]
fn a_signal_to_a_waiting_rank_ends_nothing_before_rank_0_has_saved() {
    let scratch = Scratch::new();
    let (job, go_on) = held_up(&scratch, "--steps 5000");
    signal_rank(&job, 1, "TERM");
    go_on();
    let (status, message) = ends(job);
    assert!(status == Some(130) && message.contains("interrupted and saved at step"), "{message}");
}

#[test]
fn idle_ranks_wait_for_a_slow_rank_0_and_not_for_a_frozen_one() {
    let (slow, frozen) = (Scratch::new(), Scratch::new());
    let [(slow, go_on), (frozen, _pipe)] =
        [&slow, &frozen].map(|scratch| held_up(scratch, "--steps 5 --rank-timeout 5"));
    signal_rank(&frozen, 0, "STOP");
    let (status, message) = ends(frozen);
    assert!(status == Some(1) && message.contains("rank 1 has waited 5 s"), "{message}");
    go_on();
    let (status, message) = ends(slow);
    assert_eq!(status, Some(0), "{message}");
}

#[test]
fn an_error_is_said_once_and_names_its_rank() {
    let scratch = Scratch::trained(1);
    let fails = |mut command: Command| {
        let (status, message) = ends(command.spawn().unwrap());
        assert!(status == Some(1) && message.matches("error: ").count() == 1, "{message}");
        message
    };
    assert!(fails(scratch.mpirun("-n 3", "train --out run")).contains("already finished"));

    let blind = "export VK_ICD_FILENAMES=none VK_DRIVER_FILES=none";
    scratch.write("rank.sh", format!("[ $OMPI_COMM_WORLD_RANK = 0 ] || {blind}; exec \"$@\""));
    let message =
        fails(scratch.mpirun("-n 2 sh rank.sh", &train("--steps 1").replace("cpu", "gpu")));
    assert!(message.contains("rank 1 on") && message.contains("no GPU adapter"), "{message}");
}

#[test]
fn each_rank_takes_its_own_gpu_of_those_allotted() {
    let scratch = Scratch::new();
    let job = |visible: &str| {
        let mocked = mock::variables().map(|(name, value)| format!("-x {name}={value}")).join(" ");
        let launch = format!("-n 2 {mocked} -x MOCK_GPUS=4 -x CUDA_VISIBLE_DEVICES={visible}");
        scratch.mpirun(&launch, &train("--steps 3 --out run").replace("cpu", "auto"))
    };
    let (status, message) = ends(job("3").spawn().unwrap());
    assert!(status == Some(1) && message.contains("rank 1 has no GPU of its own"), "{message}");

    let (_, message) = json(job("1,3"));
    let seats: Vec<_> = message.lines().filter(|line| line.starts_with("rank ")).collect();
    assert!(seats[0].ends_with("(gpu:0)") && seats[1].ends_with("(gpu:1)"), "{message}");
    scratch.run(&train("--steps 3 --out alone")).success();
    scratch.assert_alike("run/model.safetensors", "alone/model.safetensors");
}

#[test]
fn slurms_tasks_are_ranks_if_they_have_one_command_and_otherwise_separate_jobs() {
    let scratch = Scratch::new();
    // Open MPI's launcher serves PMIx as Slurm's does.
    let slurm = "unset OMPI_COMM_WORLD_SIZE; export SLURM_STEP_NUM_TASKS=2; exec \"$@\"";
    scratch.write("same.sh", format!("{slurm} --out together"));
    scratch.write("own.sh", format!("{slurm} --seed $PMIX_RANK --out $PMIX_RANK"));
    assert_eq!(json(scratch.mpirun("-n 2 sh same.sh", &train("--steps 2"))).0["ranks"], 2);

    let (status, message) =
        ends(scratch.mpirun("-n 2 sh own.sh", &train("--steps 2")).spawn().unwrap());
    assert!(status == Some(0) && message.contains("their commands differ"), "{message}");
    assert_ne!(scratch.weights("0"), scratch.weights("1"));
}
