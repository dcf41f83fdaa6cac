//! Opening stored folders, and never overwriting.

use std::fs;

use crate::rig::*;

#[test]
fn a_folder_that_holds_anything_else_is_refused() {
    let scratch = Scratch::trained(2);
    scratch.write("notes/thesis.txt", "mine");
    scratch.write("downloads/film.partial", "mine");
    scratch.write("draft/experiment.toml", "[training]\nsteps = 2\n");
    let train = format!("train {SMALL} --sampler teacher --steps");
    scratch.refuses(&format!("{train} 2 --out run"), &["already finished"]);
    scratch.refuses("train --out run", &["already finished"]);
    scratch.refuses(&format!("{train} 3 --out run"), &["another experiment", "steps"]);
    scratch.refuses("train --out run --steps 3", &["another experiment", "--from"]);
    scratch.refuses(&format!("{train} 2 --out notes"), &["not empty"]);
    scratch.refuses(&format!("{train} 2 --out downloads"), &["not empty"]);
    scratch.refuses(&format!("{train} 2 --out draft"), &["not empty"]);
    scratch.refuses(&format!("{train} 2 --out pairs.tsv"), &["pairs.tsv", "folder"]);
    scratch.refuses(&format!("compare {SMALL} --out run"), &["no part of this comparison"]);
    scratch.refuses("evaluate . --device cpu", &["folder of runs"]);
}

#[test]
fn a_run_follows_its_data_wherever_that_lies() {
    let scratch = Scratch::new();
    let flags = "--preset micro --steps 12 --device cpu --out";
    scratch.run(&format!("train --data pairs.tsv --set trace_every=3 {flags} first")).success();
    let absolute = scratch.path("pairs.tsv").canonicalize().unwrap();
    let relative =
        scratch.text("first/experiment.toml").replace(absolute.to_str().unwrap(), "own.tsv");
    let pairs = scratch.text("pairs.tsv");
    fs::remove_file(absolute).unwrap();

    // As the page saves a run: a relative path, to a file inside the folder or beside it.
    for (run, corpus, command) in [
        ("a", "a/own.tsv", "train --device cpu --out a".into()),
        ("b/run", "b/own.tsv", "train --device cpu --out b/run".into()),
        ("c", "moved.tsv", format!("train --data moved.tsv {flags} c")),
    ] {
        for name in ["tokenizer.json", "resume.safetensors", "metrics.jsonl"] {
            scratch.write(
                &format!("{run}/{name}"),
                fs::read(scratch.path("first").join(name)).unwrap(),
            );
        }
        scratch.write(&format!("{run}/experiment.toml"), &relative);
        scratch.write(corpus, &pairs);
        let resumed = scratch.json(&command);
        assert_eq!(resumed["resumed_from_step"], 12);
        assert_eq!(scratch.json(&format!("evaluate {run} --device cpu"))["ppl"], resumed["ppl"]);
    }
    assert_eq!(scratch.text("a/experiment.toml"), relative);
}

#[test]
fn a_run_outlives_its_log() {
    let scratch = Scratch::trained(3);
    for name in ["model.safetensors", "metrics.jsonl"] {
        fs::remove_file(scratch.path("run").join(name)).unwrap();
    }
    assert!(scratch.stderr("train --out run --device cpu").contains("metrics.jsonl is gone"));
}

#[test]
fn the_earliest_folder_of_format_1_still_opens() {
    let scratch = Scratch::new();
    scratch.bring_stored(
        "format-1",
        "run",
        &["experiment.toml", "resume.safetensors", "metrics.jsonl"],
    );
    assert_eq!(scratch.stdout("generate run --device cpu", "thank you\n").lines().count(), 1);
    let scores = scratch.json("evaluate run --device cpu");
    assert!(number(&scores["ppl"]) < 70.0 && scores["steps"] == 200, "{scores}");
    assert_eq!(scores["build"], "unknown");

    // Without its model, the folder is an unfinished run whose state is at the last step.
    scratch.bring_stored("format-1", "unfinished", &["model.safetensors", "tokenizer.json"]);
    let log = scratch.text("unfinished/metrics.jsonl");
    let resumed =
        scratch.json("train --config unfinished/experiment.toml --device cpu --out unfinished");
    assert_eq!((&resumed["resumed_from_step"], &resumed["ppl"]), (&200.into(), &scores["ppl"]));
    assert_eq!(scratch.text("unfinished/metrics.jsonl"), log);
}

#[test]
fn a_stored_run_of_two_ranks_with_a_loss_scale_resumes() {
    let scratch = Scratch::new();
    scratch.bring_stored("mixed-1", "run", &[]);
    assert_eq!(scratch.json("evaluate run --device cpu")["ranks"], 2);
    let result = scratch.json("train --out run --device cpu");
    assert_eq!(["resumed_from_step", "ranks"].map(|key| number(&result[key])), [3249.0, 1.0]);
    // Version 0.2.0 took `mixed` as f32 on a CPU.
    assert!(saved_precision(&scratch, "f32"));
}

/// Whether the model in `run` says that a CPU trained it in `precision`.
fn saved_precision(scratch: &Scratch, precision: &str) -> bool {
    let model = fs::read(scratch.path("run/model.safetensors")).unwrap();
    String::from_utf8_lossy(&model).contains(&format!(r#"\"cpu_precision\":\"{precision}\""#))
}

#[test]
fn a_stored_run_in_integers_resumes_in_them_and_decodes_in_any_precision() {
    let scratch = Scratch::new();
    scratch.bring_stored("integers-3", "run", &[]);
    assert!(scratch.stderr("train --out run --device cpu").contains("16-bit integer products"));
    assert!(saved_precision(&scratch, "int16"));
    for precision in ["f32", "bf16", "mixed"] {
        let generate = format!("generate run --device cpu --set precision={precision}");
        assert!(scratch.stdout(&generate, "hotel request name\n").starts_with("what "));
    }
}

#[test]
fn a_run_from_before_the_default_precision_resumes_under_its_own_flags() {
    let scratch = Scratch::new();
    let train = format!("compare {SMALL} --steps 4 --samplers teacher --out run");
    scratch.run(&format!("{train} --set precision=f32")).success();
    scratch.run(&format!("{train} --seeds 2")).success();
    assert!(scratch.text("run/teacher-seed2/experiment.toml").contains("precision = \"f32\""));
}

/// `tests/stored/README.md` says how the folder was made.
#[test]
fn a_stored_comparison_of_format_1_opens_decodes_and_resumes() {
    let scratch = Scratch::new();
    scratch.bring_stored("comparison-1", "all", &[]);
    let half = "all/early-seed1";
    for which in ["last", "best", "average"] {
        let generate = format!("generate {half} --checkpoint {which} --device cpu");
        assert!(scratch.stdout(&generate, "hotel request name\n").starts_with("what "), "{which}");
    }
    // The perplexity is the one that the build which saved it measured.
    let stored = scratch.json(&format!("evaluate {half} --device cpu"));
    let (step, steps) = (201.0, 400.0);
    assert!(
        number(&stored["steps"]) == step && (number(&stored["ppl"]) - 18.264).abs() < 0.001,
        "{stored}"
    );

    let result = scratch.json("compare --out all --reuse --device cpu");
    let resumed = &result["samplers"]["early"];
    assert_eq!(["resumed_from_step", "steps"].map(|key| number(&resumed[key])), [step, steps]);
    assert_eq!(resumed["weights"], "the mean of steps 300, 400");
    // Rounding differs between machines and releases, so the unbroken run is only near.
    let unbroken = scratch.json(&format!("train --config {half}/experiment.toml --device cpu"));
    assert!((number(&resumed["ppl"]) / number(&unbroken["ppl"]) - 1.0).abs() < 0.05);
}
