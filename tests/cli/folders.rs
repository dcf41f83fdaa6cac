//! Resuming, and never overwriting.

use std::{
    fs,
    process::{Child, Command, Stdio},
    time::Duration,
};

use serde_json::Value;

use crate::rig::*;

/// Starts `arguments`, and returns once `log` shows that training is under way.
fn start(scratch: &Scratch, arguments: &str, log: &str) -> Child {
    let mut child =
        scratch.command(arguments).stderr(Stdio::null()).stdout(Stdio::null()).spawn().unwrap();
    while fs::read_to_string(scratch.path(log)).map_or(0, |text| text.lines().count()) < 3 {
        assert!(child.try_wait().unwrap().is_none(), "it ended too soon");
        std::thread::sleep(Duration::from_millis(2));
    }
    child
}

fn signal(child: &Child, name: &str) {
    assert!(
        Command::new("sh")
            .args(["-c", &format!("kill -{name} {}", child.id())])
            .status()
            .unwrap()
            .success()
    );
}

fn events(scratch: &Scratch, log: &str) -> Vec<Value> {
    let untimed = |line| {
        let mut record: Value = serde_json::from_str(line).unwrap();
        record["seconds"].take();
        record
    };
    scratch.text(log).lines().map(untimed).collect()
}

#[test]
#[cfg(unix)]
fn an_interrupted_run_resumes_to_the_same_model_and_log() {
    let scratch = Scratch::new();
    let train = format!("train {SMALL} --steps 1500 --set start=0 --out");
    let mut child = start(&scratch, &format!("{train} run"), "run/metrics.jsonl");
    signal(&child, "STOP");
    scratch.refuses(&format!("{train} run"), &["another process"]);
    signal(&child, "INT");
    signal(&child, "CONT");
    assert_eq!(child.wait().unwrap().code(), Some(130));
    scratch.refuses("generate run --device cpu", &["not finished"]);

    let pairs = scratch.text("pairs.tsv");
    scratch.write("pairs.tsv", pairs.replace("cat", "cow"));
    scratch.refuses(&format!("{train} run"), &["data has changed"]);
    scratch.write("pairs.tsv", pairs);

    // As if a later attempt had been killed in the middle of a line.
    scratch.write("run/metrics.jsonl", scratch.text("run/metrics.jsonl") + "{\"seconds\":1,\"ev");
    assert!(
        (1.0..1500.0)
            .contains(&number(&scratch.json(&format!("{train} run"))["resumed_from_step"]))
    );
    scratch.run(&format!("{train} unbroken")).success();
    assert!(scratch.weights("run") == scratch.weights("unbroken"));
    assert_eq!(events(&scratch, "run/metrics.jsonl"), events(&scratch, "unbroken/metrics.jsonl"));
}

#[test]
fn a_killed_comparison_keeps_its_finished_runs() {
    let scratch = Scratch::new();
    let compare = format!("compare {SMALL} --steps 1500 --set start=0 --out all");
    let mut child = start(&scratch, &compare, "all/adapbridge-seed1/metrics.jsonl");
    child.kill().unwrap();
    child.wait().unwrap();
    let teacher = scratch.snapshot("all/teacher-seed1");
    assert_eq!(number(&scratch.json(&compare)["samplers"]["adapbridge"]["steps"]), 1500.0);
    assert!(scratch.snapshot("all/teacher-seed1") == teacher);
    scratch.refuses(&compare, &["already finished"]);
}

#[test]
fn a_folder_that_holds_anything_else_is_refused() {
    let scratch = Scratch::trained(2);
    scratch.write("notes/thesis.txt", "mine");
    let train = format!("train {SMALL} --sampler teacher --steps");
    scratch.refuses(&format!("{train} 2 --out run"), &["already finished"]);
    scratch.refuses(&format!("{train} 3 --out run"), &["another experiment", "steps"]);
    scratch.refuses(&format!("{train} 2 --out notes"), &["not empty"]);
    scratch.refuses(&format!("{train} 2 --out pairs.tsv"), &["pairs.tsv", "folder"]);
    scratch.refuses(&format!("compare {SMALL} --out run"), &["no part of this comparison"]);
}

#[test]
fn a_run_folder_of_format_1_still_opens() {
    let scratch = Scratch::new();
    let stored = std::path::absolute("tests/stored/format-1").unwrap();
    for file in ["model.safetensors", "tokenizer.json"] {
        scratch.write(&format!("run/{file}"), fs::read(stored.join(file)).unwrap());
    }
    assert_eq!(scratch.stdout("generate run --device cpu", "thank you\n").lines().count(), 1);
    let scores = scratch.json("evaluate run --device cpu");
    let log = fs::read_to_string(stored.join("metrics.jsonl")).unwrap();
    assert!(number(&scores["ppl"]) < 70.0 && scores["steps"] == 200, "{scores}");

    // Without its model, the folder is an unfinished run whose state is at the last step.
    for file in ["experiment.toml", "resume.safetensors", "metrics.jsonl"] {
        scratch.write(&format!("unfinished/{file}"), fs::read(stored.join(file)).unwrap());
    }
    let resumed =
        scratch.json("train --config unfinished/experiment.toml --device cpu --out unfinished");
    assert_eq!((&resumed["resumed_from_step"], &resumed["ppl"]), (&200.into(), &scores["ppl"]));
    assert_eq!(scratch.text("unfinished/metrics.jsonl"), log);
}
