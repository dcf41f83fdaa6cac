//! Pretrained models, against the figures that `scripts/check_pretrained.py fixture` recorded.

use std::fs;

use serde_json::Value;

use crate::rig::*;

const FAMILIES: [&str; 3] = ["gpt2", "llama", "bart"];
const FILES: &str = "--data pairs.tsv --valid pairs.tsv --test pairs.tsv";

fn with_models() -> Scratch {
    let scratch = Scratch::new();
    scratch.bring_folder("tests/inputs/pretrained", ".", &[]);
    scratch
}

fn replies(scratch: &Scratch, model: &str, flags: &str) -> Value {
    let pairs = scratch.text("pairs.tsv");
    let contexts: Vec<_> = pairs.lines().filter_map(|line| line.split('\t').next()).collect();
    let printed = scratch.stdout(&format!("generate {model} {flags} --json"), &contexts.join("\n"));
    serde_json::from_str::<Value>(&printed).unwrap()["replies"].take()
}

fn assert_as_transformers(model: &str, device: &str) {
    let scratch = with_models();
    let recorded: Value = serde_json::from_str(&scratch.text("expected.json")).unwrap();
    let (expected, device) = (&recorded["models"][model], format!("--device {device}"));
    assert_eq!(
        replies(&scratch, model, &format!("{device} --set max_length=20")),
        expected["replies"],
        "{model}"
    );

    let pairs = scratch.text("pairs.tsv");
    let (context, reply) = pairs.lines().next().unwrap().split_once('\t').unwrap();
    let mut inspect = scratch.command(&format!("inspect {model} {device} --json"));
    let shown = inspect.args(["--context", context, "--reply", reply]).output().unwrap();
    let shown: Value = serde_json::from_slice(&shown.stdout).unwrap();
    let (ours, theirs) =
        (shown["on_gold"].as_array().unwrap(), expected["logs"].as_array().unwrap());
    assert_eq!(ours.len(), theirs.len());
    for (ours, theirs) in ours.iter().zip(theirs) {
        assert!(
            (number(&ours["log_probability"]) - number(theirs)).abs() < 1e-3,
            "{model}: {ours} {theirs}"
        );
    }

    let settings = recorded["training"].as_str().unwrap().replace(' ', " --set ");
    let settings = format!("{settings} --set learning_rate={}", expected["rate"]);
    scratch
        .run(&format!("train --from {model} {FILES} {device} --set {settings} --out run"))
        .success();
    let log = scratch.text("run/metrics.jsonl");
    let losses = log
        .lines()
        .filter_map(|line| serde_json::from_str::<Value>(line).unwrap()["loss"].as_f64());
    assert_eq!(losses.clone().count(), 10);
    for (ours, theirs) in losses.zip(expected["losses"].as_array().unwrap()) {
        assert!((ours / number(theirs) - 1.0).abs() < 1e-3, "{model}: {ours} against {theirs}");
    }
}

#[test]
fn each_family_computes_and_learns_as_in_transformers() {
    FAMILIES.into_iter().for_each(|model| assert_as_transformers(model, "cpu"));
}

#[test]
fn so_does_each_on_the_gpu() {
    FAMILIES.into_iter().for_each(|model| assert_as_transformers(model, "gpu"));
}

/// It downloads 350 MB once.
#[test]
fn so_does_distilgpt2() {
    assert_as_transformers("distilbert/distilgpt2", "cpu");
}

#[test]
fn a_fine_tuned_run_keeps_its_tokeniser_and_outlives_its_parent_and_exports_the_same_replies() {
    for model in FAMILIES {
        let scratch = with_models();
        let train = format!(
            "train --from {model} --truth {model} {FILES} --device cpu --steps 4 --out run"
        );
        let scores =
            scratch.json(&format!("{train} --sampler adapbridge+distil --set learning_rate=0.01"));
        assert!(number(&scores["regret"]) > 0.0 && scores["truth_run"] == model, "{scores}");
        assert_eq!(
            scratch.text("run/tokenizer.json"),
            scratch.text(&format!("{model}/tokenizer.json"))
        );
        fs::remove_dir_all(scratch.path(model)).unwrap();

        scratch.run("export run --out exported").success();
        let flags = "--device cpu --beam 2 --set max_length=12";
        assert_eq!(
            replies(&scratch, "exported", flags),
            replies(&scratch, "run", flags),
            "{model}"
        );
        scratch.refuses("export run --out exported", &["not empty"]);
    }
}

#[test]
fn a_model_is_scored_on_text_or_on_pairs_and_has_no_error_against_itself() {
    let scratch = with_models();
    scratch
        .write("story.txt", "The cat sleeps on the warm roof, and the king is here.\n".repeat(12));
    for test in ["story.txt", "pairs.tsv"] {
        let scores = scratch.json(&format!(
            "evaluate gpt2 --truth gpt2 --test {test} --device cpu --set max_length=6"
        ));
        assert!(number(&scores["ppl"]) > 100.0 && number(&scores["regret"]) < 1e-6, "{scores}");
    }
    assert!(
        scratch
            .stdout("chat gpt2 llama --device cpu --set max_length=4", "Hello\n")
            .contains("llama")
    );
}

#[test]
fn line_breaks_stay_inside_a_line_or_are_banned() {
    let (scratch, input) = (with_models(), "Hello\n".repeat(100));
    let generate = "generate gpt2 --device cpu --temperature 9 --set max_length=30";
    let free = scratch.stdout(generate, &input);
    assert!(free.lines().count() == 100 && free.contains("\\n"));
    let banned: Value = serde_json::from_str(
        &scratch.stdout(&format!("{generate} --set one_line=true --json"), &input),
    )
    .unwrap();
    assert!(
        banned["replies"].as_array().unwrap().iter().all(|it| !it.as_str().unwrap().contains('\n'))
    );
}

#[test]
fn text_that_spells_a_special_token_stays_text() {
    let scratch = with_models();
    for model in FAMILIES {
        let shown =
            scratch.json(&format!("inspect {model} --device cpu --context a</s>b --reply c</s>d"));
        let [context, reply] =
            ["context", "reply"].map(|it| shown[it].as_str().unwrap().replace('\u{200b}', ""));
        assert!(context.contains("a</s>b") && reply.trim() == "c</s>d", "{shown}");
    }
}

#[test]
fn what_cannot_be_used_is_refused_with_its_cause() {
    let scratch = with_models();
    let (generate, config) = ("generate gpt2 --device cpu", scratch.text("gpt2/config.json"));
    scratch.refuses(&format!("{generate} --set max_length=500"), &["max_length", "128 positions"]);
    scratch.refuses(&format!("train {SMALL} --out gpt2"), &["holds a pretrained model"]);
    scratch.refuses(&format!("train {SMALL} --truth gpt2"), &["another tokeniser"]);
    scratch.refuses("train --from gpt2 --data pairs.tsv --set width=32", &["width"]);
    for (key, value, cause) in [
        ("n_layer", "3", "h.2.ln_1"),
        ("n_embd", "65536", "billion weights"),
        ("scale_attn_weights", "false", "scale_attn_weights"),
    ] {
        let mut changed: Value = serde_json::from_str(&config).unwrap();
        changed[key] = serde_json::from_str(value).unwrap();
        scratch.write("gpt2/config.json", changed.to_string());
        scratch.refuses(generate, &[cause]);
    }
    scratch.write("gpt2/config.json", config);
    scratch.write("gpt2/model.safetensors", "cut short");
    scratch.refuses(generate, &["damaged"]);
    fs::rename(scratch.path("gpt2/model.safetensors"), scratch.path("gpt2/pytorch_model.bin"))
        .unwrap();
    scratch.refuses(generate, &["pickles"]);
    scratch.write(
        "llama/model.safetensors.index.json",
        r#"{"weight_map": {"a": "../a.safetensors"}}"#,
    );
    scratch.refuses("generate llama --device cpu", &["beside it"]);
}
