//! `--bert`, with the random model that `scripts/check_transformers.py fixture` writes.

use std::{
    fs,
    io::{BufRead, BufReader, Write},
    net::TcpListener,
    thread,
};

use serde_json::Value;

use crate::rig::*;

const FILES: &str = "bert/config.json bert/tokenizer.json bert/model.safetensors";
const TEXTS: &str = "bert/replies.txt bert/first.txt bert/second.txt";
const SCORE: &str = "score --hyp bert/replies.txt --ref bert/first.txt bert/second.txt";

fn assert_as_transformers(scores: &Value) {
    let expected: Value =
        serde_json::from_str(include_str!("../inputs/bert/expected.json")).unwrap();
    let [ours, theirs] = [scores, &expected].map(|it| number(&it["similarity"]));
    assert!((ours - theirs).abs() < 1e-5, "{ours} against {theirs}");
}

#[test]
fn score_gives_the_cosine_that_transformers_gives() {
    let scratch = Scratch::new();
    scratch.bring(&format!("{FILES} {TEXTS}"));
    assert_as_transformers(&scratch.json(&format!("{SCORE} --bert bert")));
    assert!(scratch.stdout(&format!("{SCORE} --bert bert"), "").contains("BERT cosine"));
    assert!(!scratch.stdout(SCORE, "").contains("BERT"));
    assert!(scratch.json(SCORE).get("similarity").is_none());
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

/// Answers so many requests for the fixture's files, and cuts its first answer short.
fn hub(requests: usize) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = format!("http://{}", listener.local_addr().unwrap());
    thread::spawn(move || {
        for (number, mut stream) in listener.incoming().flatten().take(requests).enumerate() {
            let lines = BufReader::new(&stream).lines().map(Result::unwrap);
            let head: Vec<String> = lines.take_while(|line| !line.is_empty()).collect();
            let file = head[0].strip_prefix("GET /us/tiny/resolve/main/").unwrap();
            let body = fs::read(format!("tests/inputs/bert/{}", file.split(' ').next().unwrap()));
            let body = body.unwrap();
            write!(stream, "HTTP/1.1 200 OK\r\nContent-Length: {}\r\n\r\n", body.len()).unwrap();
            stream.write_all(if number == 0 { &body[..10] } else { &body }).unwrap();
        }
    });
    address
}

#[test]
fn a_named_model_is_downloaded_once_and_never_kept_in_part() {
    let (scratch, hub) = (Scratch::new(), hub(4));
    scratch.bring(TEXTS);
    let run = || {
        let mut command = scratch.command(&format!("{SCORE} --bert us/tiny --json"));
        command.envs([("HF_ENDPOINT", &hub[..]), ("NO_PROXY", "127.0.0.1")]);
        command.envs(["HOME", "XDG_CACHE_HOME"].map(|key| (key, scratch.path("home"))));
        command.output().unwrap()
    };
    assert!(String::from_utf8_lossy(&run().stderr).contains("config.json did not download"));
    // The third run finds the hub closed.
    for _ in 0..2 {
        assert_as_transformers(&serde_json::from_slice(&run().stdout).unwrap());
    }
}
