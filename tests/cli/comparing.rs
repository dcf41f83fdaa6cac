//! Comparisons: variants, adding to one, other builds, and forks.

use std::{fs, process::Command};

use serde_json::Value;

use crate::rig::*;

fn names(result: &Value) -> String {
    result["samplers"].as_object().unwrap().keys().cloned().collect::<Vec<_>>().join(",")
}

/// Runs `arguments` and a `--variant` for each of `variants`, and returns the JSON and the notes.
fn with_variants(scratch: &Scratch, arguments: &str, variants: &[&str]) -> (Value, String) {
    let mut command = scratch.command(&format!("{arguments} --json"));
    let output = command.args(variants.iter().flat_map(|it| ["--variant", it])).output().unwrap();
    let notes = String::from_utf8(output.stderr).unwrap();
    (serde_json::from_slice(&output.stdout).unwrap_or_default(), notes)
}

#[test]
fn each_variant_equals_the_same_run_alone() {
    let scratch = Scratch::new();
    scratch.write("cows.tsv", scratch.text("pairs.tsv").replace("cat", "cow"));
    let common = format!(
        "{SMALL} --steps 40 --set select=best --set best_from=sampler --set learning_rate=0.1"
    );
    let variants = [
        ("early=adapbridge w=0 stop=0.8", "--sampler adapbridge --set w=0 --set stop=0.8"),
        ("letters=noise tokenizer=char", "--sampler noise --set tokenizer=char"),
        ("cows=teacher train=['cows.tsv']", "--sampler teacher --set train=['cows.tsv']"),
        ("teacher", "--sampler teacher"),
    ];
    let (result, notes) =
        with_variants(&scratch, &format!("compare {common} --out all"), &variants.map(|it| it.0));
    assert_eq!(names(&result), "early,letters,cows,teacher", "{notes}");
    assert!(notes.contains("estimate: the whole comparison"), "{notes}");
    assert_eq!(scratch.names("all/shared").len(), 3);
    for (name, (_, flags)) in names(&result).split(',').zip(variants) {
        let alone = scratch.json(&format!("train {common} {flags} --out {name}"));
        let run = format!("all/{name}-seed1");
        assert!(scratch.weights(name) == scratch.weights(&run), "{name}");
        assert_eq!(alone["weights"], result["samplers"][name]["weights"]);
        let kept = |run: &str| scratch.names(&format!("{run}/checkpoints"));
        assert_eq!(kept(name), kept(&run));
    }

    // A variant is known by its name from then on, and cannot quietly become another.
    assert_eq!(
        scratch.json("compare --out all --samplers early --device cpu")["samplers"]["early"]["ppl"],
        result["samplers"]["early"]["ppl"]
    );
    let (_, notes) = with_variants(&scratch, "compare --out all", &["early=adapbridge w=1"]);
    assert!(notes.contains("`early` in all is another experiment"), "{notes}");
}

#[test]
fn samplers_and_seeds_can_be_added_and_each_reused_run_is_named() {
    let scratch = Scratch::new();
    let compare = format!("compare {SMALL} --steps 20 --out all");
    scratch.run(&format!("{compare} --set adapbridge.w=8")).success();
    let first = scratch.snapshot("all/adapbridge-seed1");

    let notes = scratch.stderr(&format!("{compare} --samplers word-oracle"));
    for reused in ["teacher-seed1: reusing", "adapbridge-seed1: reusing", "start1-seed1: reusing"] {
        assert!(notes.contains(reused), "{notes}");
    }
    let result = scratch.json("compare --out all --seeds 2 --device cpu");
    assert_eq!(names(&result), "teacher,adapbridge,word-oracle");
    assert_eq!(result["samplers"]["word-oracle"]["seeds"], serde_json::json!([1, 2]));
    assert!(scratch.text("all/adapbridge-seed2/experiment.toml").contains("w = 8"));
    assert!(scratch.snapshot("all/adapbridge-seed1") == first);
    scratch.run(&format!("train {SMALL} --steps 20 --sampler word-oracle --out alone")).success();
    assert!(scratch.weights("alone") == scratch.weights("all/word-oracle-seed1"));

    let finished = scratch.snapshot("all");
    assert!(scratch.stderr("compare --out all --device cpu").contains("already finished"));
    assert!(scratch.snapshot("all") == finished);
    scratch.refuses(&compare, &["`adapbridge`", "`sampler.w` is 8"]);
    scratch.refuses(&format!("{compare} --samplers noise --set dropout=0"), &["dropout"]);
    scratch.write("pairs.tsv", scratch.text("pairs.tsv").replace("cat", "cow"));
    scratch.refuses(&format!("{compare} --samplers noise"), &["data has changed"]);
}

#[test]
fn a_killed_comparison_goes_on_from_its_folder_alone() {
    let scratch = Scratch::new();
    let compare = format!("compare {SMALL} --steps 600 --samplers teacher,noise,scheduled --out");
    let command = || scratch.command(&format!("{compare} all"));
    for run in ["all/shared/start1-seed1", "all/noise-seed1"] {
        let mut child = scratch.until_logged(command(), run, 10);
        child.kill().unwrap();
        child.wait().unwrap();
    }
    let teacher = scratch.snapshot("all/teacher-seed1");
    assert_eq!(names(&scratch.json("compare --out all --device cpu")), "teacher,noise,scheduled");
    assert!(scratch.snapshot("all/teacher-seed1") == teacher);
    scratch.run(&format!("train {SMALL} --steps 600 --sampler noise --out alone")).success();
    assert!(scratch.weights("alone") == scratch.weights("all/noise-seed1"));
}

#[test]
fn a_folder_of_bare_runs_can_be_added_to() {
    let scratch = Scratch::new();
    scratch
        .run(&format!("train {SMALL} --steps 5 --sampler teacher --out all/teacher-seed1"))
        .success();
    assert_eq!(
        names(&scratch.json("compare --out all --samplers noise --device cpu")),
        "teacher,noise"
    );
}

#[test]
#[cfg(target_os = "linux")]
fn another_builds_runs_are_never_reused_silently_nor_deleted() {
    let scratch = Scratch::new();
    let elsewhere = tempfile::tempdir().unwrap();
    let edited = elsewhere.path().join("adapbridge");
    // A shell copies it, since a file that this process had open might not run yet.
    let copy = Command::new("sh")
        .args(["-c", "cp \"$0\" \"$1\" && echo >> \"$1\"", env!("CARGO_BIN_EXE_adapbridge")])
        .arg(&edited)
        .status();
    assert!(copy.unwrap().success());
    let yesterday = |arguments: &str| {
        let mut command = Command::new(&edited);
        command.current_dir(scratch.path("")).args(arguments.split_whitespace());
        assert!(command.output().unwrap().status.success());
    };
    let compare = format!("compare {SMALL} --steps 8 --out all");
    yesterday(&compare);
    let old = fs::read(scratch.path("all/adapbridge-seed1/model.safetensors")).unwrap();
    scratch.refuses(&compare, &["another build", "teacher-seed1", "--retrain", "--reuse"]);
    scratch.refuses(&format!("{compare} --retrain adapbridge"), &["teacher-seed1"]);
    scratch.refuses(&format!("{compare} --retrain adapbrige"), &["did you mean `adapbridge`"]);
    assert!(scratch.stderr(&format!("{compare} --reuse")).contains("from another build"));

    let builds = |flags: &str| {
        let result = scratch.json(&format!("{compare} {flags}"));
        ["teacher", "adapbridge"]
            .map(|name| result["samplers"][name]["build"].as_str().unwrap().to_owned())
    };
    let [before, now] = builds("--retrain adapbridge --reuse");
    assert!(before != now && !now.contains('+'));
    let aside = format!("all/superseded/{before}/adapbridge-seed1/model.safetensors");
    assert!(fs::read(scratch.path(&aside)).unwrap() == old);
    assert_eq!(builds("--retrain"), [&*now, &now]);

    // One run may be finished by another build, and then names both.
    let start = format!("all/superseded/{before}/start1-seed1");
    let finished = scratch.json(&format!("train --out {start} --device cpu"));
    assert_eq!(finished["build"], format!("{before}+{now}"));
}

#[test]
fn a_fork_starts_from_a_saved_runs_weights_with_the_clock_at_0() {
    let scratch = Scratch::trained(200);
    let trained = number(&scratch.json("evaluate run --device cpu")["ppl"]);
    let fork = "compare --from run --steps 8 --set learning_rate=1e-9 --device cpu --out all";
    let result = scratch.json(fork);
    for name in ["teacher", "adapbridge"] {
        let result = &result["samplers"][name];
        assert!((number(&result["ppl"]) / trained - 1.0).abs() < 1e-4 && result["steps"] == 8);
    }
    assert!(scratch.text("all/adapbridge-seed1/metrics.jsonl").contains("\"step\":1,\"steps\":8"));

    // Other data keeps the tokeniser, which the weights belong to.
    scratch.write("cows.tsv", scratch.text("pairs.tsv").replace("cat", "cow"));
    scratch.run("train --from run --data cows.tsv --steps 2 --device cpu --out cows").success();
    assert_eq!(scratch.text("cows/tokenizer.json"), scratch.text("run/tokenizer.json"));
    scratch.refuses("train --from run --set width=64 --device cpu", &["width", "cannot change"]);
    scratch.refuses("train --from nowhere", &["nowhere"]);

    scratch.run(&format!("train {SMALL} --steps 3 --out other")).success();
    scratch.refuses(&fork.replace("from run", "from other"), &["other weights"]);
    fs::remove_dir_all(scratch.path("run")).unwrap();
    fs::rename(scratch.path("other"), scratch.path("run")).unwrap();
    scratch.refuses(&format!("{fork} --samplers noise"), &["have changed"]);
}

#[test]
fn a_finished_run_is_decoded_again_only_if_its_scores_are_not_of_its_model() {
    let scratch = Scratch::new();
    scratch.run(&format!("compare {SMALL} --steps 20 --set w=0 --out all")).success();
    let again = || with_variants(&scratch, "compare --out all --device cpu", &[]);
    let (kept, notes) = again();
    assert!(!notes.contains("scoring"), "{notes}");

    scratch
        .write("all/teacher-seed1/scores.json", scratch.text("all/adapbridge-seed1/scores.json"));
    scratch.write("all/adapbridge-seed1/scores.json", "{");
    let (decoded, notes) = again();
    assert_eq!((notes.matches("scoring").count(), decoded), (2, kept));
}

#[test]
fn a_run_alone_and_a_comparison_leave_their_tables_replies_and_curves() {
    let scratch = Scratch::new();
    let flags = "--data grammar --preset micro --steps 4 --set validations=1 --device cpu";
    for (command, run) in [("train", "train"), ("compare", "compare/adapbridge-seed1")] {
        let sampler = if command == "train" { "--sampler adapbridge" } else { "" };
        let shown = scratch.stdout(&format!("{command} {sampler} {flags} --out {command}"), "");
        let evaluated = scratch.stdout(&format!("evaluate {run} --device cpu"), "");
        for text in [shown, evaluated, scratch.text(&format!("{command}/results.md"))] {
            assert!(text.contains("Exposure bias") && text.contains("BLEU-4"), "{text}");
        }
        let names = scratch.names(command);
        for name in ["results.tex", "results.csv", "rating.json", "report.html"] {
            assert!(names.contains(&name.into()), "{names:?}");
        }
        let replies = |name: &str| scratch.text(&format!("{command}/replies/{name}.txt"));
        let generate = format!("generate {run} --device cpu");
        assert_eq!(scratch.stdout(&generate, &replies("contexts")), replies("adapbridge-seed1"));
        assert_eq!(scratch.names(&format!("{run}/tensorboard")).len(), 1);
    }
    let compared = &scratch.json("compare --out compare --device cpu")["samplers"]["adapbridge"];
    let alone = scratch.json("evaluate train --device cpu");
    for key in ["regret", "error_on_gold", "wrong_word", "recovery", "by_position"] {
        assert!(!alone[key].is_null() && alone[key] == compared[key], "{key}");
    }
}
