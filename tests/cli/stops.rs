//! However a run is stopped, the same command ends with the unbroken run's weights and log.
#![cfg(unix)]

use std::{
    fs,
    io::{BufRead, BufReader},
    process::{Command, Stdio},
    sync::LazyLock,
    thread::sleep,
    time::Duration,
};

use serde_json::Value;

use crate::rig::*;

/// Averaging makes the result depend on the kept checkpoints as well.
fn train() -> String {
    format!(
        "train {SMALL} --sampler adapbridge --steps 800 --set start=0 --set w=8 --set select=average --out run"
    )
}

fn untimed_log(scratch: &Scratch) -> Vec<Value> {
    let untimed = |line| {
        let mut record: Value = serde_json::from_str(line).unwrap();
        record["seconds"].take();
        record
    };
    scratch.text("run/metrics.jsonl").lines().map(untimed).collect()
}

#[track_caller]
fn assert_like_unbroken(scratch: &Scratch) {
    let result = |scratch: &Scratch| {
        let names = ["run", "run/checkpoints"].map(|folder| scratch.names(folder));
        let event_bytes: usize = scratch.snapshot("run/tensorboard").values().map(Vec::len).sum();
        (scratch.weights("run"), untimed_log(scratch), names, event_bytes)
    };
    static UNBROKEN: LazyLock<Scratch> = LazyLock::new(|| {
        let scratch = Scratch::new();
        scratch.run(&train()).success();
        scratch
    });
    let (ours, unbroken) = (result(scratch), result(&UNBROKEN));
    assert!(ours.0 == unbroken.0, "the weights differ");
    assert_eq!((ours.1, ours.2, ours.3), (unbroken.1, unbroken.2, unbroken.3));
}

/// Runs the binary after a line of shell, such as one that sets a limit.
fn after(scratch: &Scratch, line: &str, arguments: &str) -> Command {
    let mut command = Command::new("sh");
    command.current_dir(scratch.path("")).args(["-c", &format!("{line}; exec \"$@\""), "sh"]);
    command.arg(env!("CARGO_BIN_EXE_adapbridge")).args(arguments.split_whitespace());
    command
}

#[test]
fn each_signal_saves_and_stops_even_when_it_comes_twice() {
    let scratch = Scratch::new();
    for name in ["INT", "TERM", "HUP"] {
        let child = scratch.until_logged(scratch.command(&train()), "run", 8);
        signal(&child, &[name, name]);
        let (status, message) = ends(child);
        assert_eq!(status, Some(130), "{name}: {message}");
        assert!(message.contains("saved at step") && message.contains("train --out run"));
    }
    let replies = scratch.run_with("generate run --device cpu", "red cat\n").success();
    assert!(String::from_utf8_lossy(&replies.get_output().stderr).contains("not finished"));
    let step = scratch.json("evaluate run --device cpu")["steps"].clone();

    let pairs = scratch.text("pairs.tsv");
    scratch.write("pairs.tsv", pairs.replace("cat", "cow"));
    scratch.refuses(&train(), &["data has changed"]);
    scratch.write("pairs.tsv", pairs);
    assert_eq!(scratch.json("train --out run --device cpu")["resumed_from_step"], step);
    assert_like_unbroken(&scratch);
}

#[test]
fn a_hang_up_does_not_stop_a_run_under_nohup() {
    let scratch = Scratch::new();
    let child = scratch.until_logged(after(&scratch, "trap '' HUP", &train()), "run", 3);
    signal(&child, &["HUP"]);
    assert_eq!(ends(child).0, Some(0));
    assert_like_unbroken(&scratch);
}

#[test]
fn a_signal_while_the_data_is_read_leaves_the_folder_free() {
    let scratch = Scratch::new();
    assert!(Command::new("mkfifo").arg(scratch.path("slow.tsv")).status().unwrap().success());
    let mut command = scratch.command("train --data slow.tsv --device cpu --out run");
    let child = command.stderr(Stdio::piped()).spawn().unwrap();
    // Opening returns once the other end is being read.
    let _writer = fs::File::options().write(true).open(scratch.path("slow.tsv")).unwrap();
    signal(&child, &["TERM"]);
    let (status, message) = ends(child);
    assert!(status == Some(130) && message.contains("interrupted"), "{message}");
    scratch.run(&train()).success();
    assert_like_unbroken(&scratch);
}

#[test]
fn a_signal_during_the_final_scoring_loses_no_step() {
    let scratch = Scratch::new();
    let slow = "train --data chat --preset micro --steps 2 --beam 64 --device cpu --out run";
    let mut child = scratch.command(slow).stderr(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(child.stderr.take().unwrap()).lines();
    assert!(lines.any(|line| line.unwrap().contains("scoring")));
    signal(&child, &["INT"]);
    assert_eq!(child.wait().unwrap().code(), Some(130));
    assert_eq!(scratch.json("evaluate run --device cpu --beam 1 --test pairs.tsv")["steps"], 2);
}

#[test]
fn kills_at_many_moments_lose_nothing() {
    let scratch = Scratch::new();
    // The first comes before any save. A validation, and so a save, follows every 11 lines.
    for lines in [1, 12, 11, 12, 10, 11, 13] {
        let mut child = scratch.until_logged(scratch.command(&train()), "run", lines);
        child.kill().unwrap();
        child.wait().unwrap();
    }
    // What a kill leaves in the middle of a line, of a file, and between two files of a save.
    scratch.write("run/metrics.jsonl", scratch.text("run/metrics.jsonl") + "{\"seconds\":1,\"ev");
    for name in ["resume.safetensors.partial", "checkpoints/step-700.safetensors.partial"] {
        scratch.write(&format!("run/{name}"), "half");
    }
    for step in [1, 800] {
        scratch.write(&format!("run/checkpoints/step-{step}.safetensors"), "of another attempt");
    }
    assert!(number(&scratch.json(&train())["resumed_from_step"]) >= 100.0);
    assert_like_unbroken(&scratch);
}

#[test]
fn a_run_without_validations_still_saves_every_half_minute() {
    let scratch = Scratch::new();
    let train = format!("train {SMALL} --steps 1000000 --set validations=0 --out run");
    let mut child = scratch.until_logged(scratch.command(&train), "run", 1);
    signal(&child, &["STOP"]);
    assert!(!scratch.path("run/resume.safetensors").exists());
    sleep(Duration::from_secs(30));
    let logged = || scratch.text("run/metrics.jsonl").lines().count();
    let before = logged();
    signal(&child, &["CONT"]);
    while logged() < before + 2 && child.try_wait().unwrap().is_none() {
        sleep(Duration::from_millis(1));
    }
    child.kill().unwrap();
    child.wait().unwrap();
    assert!(number(&scratch.json("evaluate run --device cpu")["steps"]) >= 1.0);
}

#[test]
fn a_kill_while_the_folder_is_set_up_leaves_it_usable() {
    let train = format!("train {SMALL} --steps 2 --out run");
    for left in ["adapbridge.lock metrics.jsonl.partial", "metrics.jsonl experiment.toml.partial"] {
        let scratch = Scratch::new();
        left.split(' ').for_each(|name| scratch.write(&format!("run/{name}"), ""));
        scratch.run(&train).success();
        assert!(!scratch.names("run").concat().contains("partial"));
    }
}

#[test]
fn a_full_disk_is_named_and_leaves_the_last_save() {
    let scratch = Scratch::new();
    let child = scratch.until_logged(scratch.command(&train()), "run", 15);
    signal(&child, &["INT"]);
    ends(child);
    // In blocks of 512 bytes: room for the log, and for a checkpoint, but not for the state.
    for blocks in [80, 400] {
        let output = after(&scratch, &format!("ulimit -f {blocks}"), &train()).output().unwrap();
        let message = String::from_utf8_lossy(&output.stderr);
        assert_eq!(output.status.code(), Some(1), "{message}");
        assert!(
            message.contains("resume.safetensors") && message.contains("safe as it was saved"),
            "{message}"
        );
    }
    scratch.run(&train()).success();
    assert_like_unbroken(&scratch);
}

#[test]
fn closed_pipes_lose_nothing() {
    let scratch = Scratch::new();
    let mut command = scratch.command(&train());
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    drop((child.stdout.take(), child.stderr.take()));
    assert!(child.wait().unwrap().success());
    assert_like_unbroken(&scratch);
}

#[test]
fn two_processes_cannot_write_one_folder() {
    let scratch = Scratch::new();
    let compare =
        format!("compare {SMALL} --samplers teacher --steps 100000 --set start=0 --out all");
    let mut child = scratch.until_logged(scratch.command(&compare), "all/teacher-seed1", 1);
    signal(&child, &["STOP"]);
    for other in ["train --out all/teacher-seed1", "compare --out all/teacher-seed1"] {
        let message = scratch.run(other).failure().get_output().stderr.clone();
        assert!(String::from_utf8_lossy(&message).contains("another process"), "{other}");
    }
    assert_eq!(scratch.json(&compare), serde_json::json!({ "unfinished": ["teacher-seed1"] }));
    child.kill().unwrap();
    child.wait().unwrap();
}
