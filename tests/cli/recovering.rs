//! Folders that have moved, or have lost a file. Nothing more is lost.

use std::fs;

use crate::rig::*;

#[test]
fn checkpoints_outlive_the_model_and_the_resume_state() {
    let scratch = Scratch::trained(160);
    let evaluate = "evaluate run --checkpoint 140 --device cpu";
    let ppl = scratch.json(evaluate)["ppl"].clone();
    fs::remove_file(scratch.path("run/model.safetensors")).unwrap();
    let state = fs::read(scratch.path("run/resume.safetensors")).unwrap();

    for kept in [Some(state.len() / 2), Some(20), None] {
        match kept {
            Some(length) => scratch.write("run/resume.safetensors", &state[..length]),
            None => fs::remove_file(scratch.path("run/resume.safetensors")).unwrap(),
        }
        assert_eq!(scratch.json(evaluate)["ppl"], ppl);
        scratch.refuses(
            "train --out run --device cpu",
            &["cannot go on", "120, 140, 160", "--checkpoint"],
        );
    }
    scratch.run("train --from run --steps 1 --device cpu --out fork").success();
}

#[test]
fn a_comparisons_run_that_cannot_go_on_is_set_aside_and_trained_again() {
    let scratch = Scratch::new();
    let before = scratch.json(&format!("compare {SMALL} --steps 8 --out all"));
    for name in ["model.safetensors", "resume.safetensors"] {
        fs::remove_file(scratch.path("all/teacher-seed1").join(name)).unwrap();
    }
    scratch.run("compare --out all --device cpu").failure();
    let after = scratch.json("compare --out all --retrain --device cpu");
    assert_eq!(after["samplers"]["teacher"]["ppl"], before["samplers"]["teacher"]["ppl"]);
    assert!(
        scratch.snapshot("all/superseded").keys().any(|path| path.ends_with("step-8.safetensors"))
    );
}

#[test]
fn data_is_known_by_its_hash_wherever_it_has_moved() {
    let scratch = Scratch::new();
    scratch.write("study/data/own.tsv", scratch.text("pairs.tsv"));
    let compare =
        "compare --data study/data/own.tsv --preset micro --steps 8 --device cpu --out study/all";
    let ppl = scratch.json(compare)["samplers"]["teacher"]["ppl"].clone();

    fs::rename(scratch.path("study"), scratch.path("moved")).unwrap();
    let evaluate = "evaluate moved/all/teacher-seed1 --device cpu";
    assert_eq!(scratch.json(evaluate)["ppl"], ppl);
    scratch.run("compare --out moved/all --samplers noise --device cpu").success();

    fs::rename(scratch.path("moved/data/own.tsv"), scratch.path("renamed.tsv")).unwrap();
    scratch.refuses(evaluate, &["own.tsv", "--data"]);
    assert_eq!(scratch.json(&format!("{evaluate} --data renamed.tsv"))["ppl"], ppl);
    scratch.write("other.tsv", scratch.text("pairs.tsv").replace("cat", "cow"));
    scratch.refuses("compare --out moved/all --data other.tsv --device cpu", &["data has changed"]);
    let added = scratch
        .json("compare --out moved/all --data renamed.tsv --samplers scheduled --device cpu");
    assert_eq!(added["samplers"]["teacher"]["ppl"], ppl);
    assert_eq!(added["samplers"].as_object().unwrap().len(), 4);
}

#[test]
fn results_that_were_deleted_are_written_again() {
    let scratch = Scratch::new();
    for command in ["train", "compare"] {
        let command_line = format!("{command} {SMALL} --steps 4 --out {command}");
        scratch.run(&command_line).success();
        let before = scratch.snapshot(command);
        for name in ["results.csv", "results.md", "rating.json", "replies/contexts.txt"] {
            fs::remove_file(scratch.path(command).join(name)).unwrap();
        }
        assert!(scratch.stderr(&command_line).contains("written again: "));
        assert!(scratch.snapshot(command) == before, "{command}");
    }
}

#[test]
fn the_model_is_saved_before_its_results() {
    let scratch = Scratch::trained(2);
    fs::remove_file(scratch.path("run/model.safetensors")).unwrap();
    fs::remove_dir_all(scratch.path("run/replies")).unwrap();
    scratch.write("run/replies", "a file in the way");
    scratch.run("train --out run --device cpu").failure();
    assert!(scratch.path("run/model.safetensors").exists());
}

/// `tests/stored/README.md` says how the folders were made, and the figures are what that printed.
#[test]
fn a_stored_study_keeps_its_scores_and_its_defaults() {
    let scratch = Scratch::new();
    scratch.bring_stored("study-1", "study", &[]);
    let near = |result: &serde_json::Value, ppl: f64| {
        assert!((number(&result["ppl"]) - ppl).abs() < 1e-4, "{result}")
    };
    let fork = scratch.json("evaluate study/fork --device cpu");
    near(&fork, 1.52737);

    let result = scratch.json("compare --out study/slips --reuse --seeds 1 --device cpu");
    near(&result["samplers"]["teacher"], 1.86320);
    near(&result["samplers"]["rare"], 2.06313);
    // A new seed is trained as the stored one was.
    scratch.run("compare --out study/slips --reuse --seeds 2 --device cpu").success();
    let [old, new] = [1, 2].map(|seed| scratch.experiment(&format!("study/slips/rare-seed{seed}")));
    assert_eq!((new.sampler, new.training), (old.sampler, old.training));

    // This build's own training of the stored settings comes to the same model.
    let again =
        "train --config study/slips/rare-seed1/experiment.toml --data study/pairs.tsv --device cpu";
    assert!((number(&scratch.json(again)["ppl"]) / 2.06313 - 1.0).abs() < 0.05);
    // What its runs trained on is found from their data.
    let child = scratch.json("train --from study/fork --steps 1 --device cpu");
    for result in [fork, child] {
        assert_eq!(result["data"]["test_contexts_in_training"], 0);
    }
}

#[test]
fn a_stored_fork_of_version_2_knows_its_training_contexts_without_the_data() {
    let scratch = Scratch::new();
    scratch.bring_stored("fork-2", "run", &[]);
    scratch.write("test.tsv", "red cat\tThe cat is red.\nred red\tThe cat is red.\n");
    let result = scratch.json("evaluate run --test test.tsv --device cpu");
    assert_eq!(result["data"]["test_contexts_in_training"], 1);

    scratch.bring_stored("study-1", ".", &[]);
    fs::remove_file(scratch.path("run/model.safetensors")).unwrap();
    let resumed = scratch.json("train --out run --device cpu");
    assert_eq!(resumed["weights_hash"], result["weights_hash"]);
}
