//! `--bert`, with the random model that `scripts/check_transformers.py fixture` writes.

use serde_json::Value;

use crate::{hub::Hub, rig::*};

const FILES: &str = "bert/config.json bert/tokenizer.json bert/model.safetensors";
const TEXTS: &str = "bert/replies.txt bert/first.txt bert/second.txt";
const SCORE: &str = "score --hyp bert/replies.txt --ref bert/first.txt bert/second.txt";

fn assert_as_transformers(scores: &Value, key: &str) {
    let expected: Value =
        serde_json::from_str(include_str!("../inputs/bert/expected.json")).unwrap();
    let [ours, theirs] = [&scores["similarity"], &expected[key]].map(number);
    assert!((ours - theirs).abs() < 1e-5, "{ours} against {theirs}");
}

#[test]
fn score_gives_the_cosine_that_transformers_gives() {
    let scratch = Scratch::new();
    scratch.bring(&format!("{FILES} {TEXTS}"));
    assert_as_transformers(&scratch.json(&format!("{SCORE} --bert bert")), "similarity");
    assert!(scratch.stdout(&format!("{SCORE} --bert bert"), "").contains("BERT cosine"));
    assert!(!scratch.stdout(SCORE, "").contains("BERT"));
    assert!(scratch.json(SCORE).get("similarity").is_none());
    let config = scratch.text("bert/config.json").replace("heads\": 2", "heads\": 8");
    scratch.write("bert/config.json", config);
    assert_as_transformers(
        &scratch.json(&format!("{SCORE} --bert bert")),
        "similarity_with_8_heads",
    );
}

#[test]
fn evaluate_agrees_with_generate_and_score() {
    let scratch = Scratch::trained(10);
    scratch.bring(FILES);
    let pairs = scratch.text("pairs.tsv");
    let (contexts, references): (Vec<_>, Vec<_>) =
        pairs.lines().filter_map(|line| line.split_once('\t')).unzip();
    scratch.write("references", references.join("\n"));
    scratch.write("replies", scratch.stdout("generate run --device cpu", &contexts.join("\n")));
    let [evaluated, scored] = ["evaluate run --device cpu", "score --hyp replies --ref references"]
        .map(|command| number(&scratch.json(&format!("{command} --bert bert"))["similarity"]));
    assert!((evaluated - scored).abs() < 1e-6 && scored < 0.999, "{evaluated} {scored}");
}

#[test]
fn what_is_no_whole_bert_is_refused() {
    let scratch = Scratch::new();
    scratch.bring(&format!("{FILES} {TEXTS}"));
    let (command, config) = (format!("{SCORE} --bert bert"), scratch.text("bert/config.json"));
    scratch.refuses(&format!("{SCORE} --bert ../nowhere"), &["no such folder"]);
    scratch.write("bert/config.json", config.replace("\"bert\"", "\"roberta\""));
    scratch.refuses(&command, &["model_type", "roberta"]);
    scratch.write("bert/config.json", config.replace("layers\": 2", "layers\": 3"));
    scratch.refuses(&command, &["encoder.layer.2"]);
    scratch.write("bert/config.json", config);
    scratch.write("bert/model.safetensors", "cut short");
    scratch.refuses(&command, &["model.safetensors"]);
}

#[test]
fn a_named_bert_is_downloaded() {
    let (scratch, hub) = (Scratch::new(), Hub::serving("bert"));
    scratch.bring(TEXTS);
    let output = hub.command(&scratch, &format!("{SCORE} --bert us/tiny --json")).output().unwrap();
    assert_as_transformers(&serde_json::from_slice(&output.stdout).unwrap(), "similarity");
}
