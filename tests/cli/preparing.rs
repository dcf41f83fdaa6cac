//! `prepare`, and corpora as users bring them.

use std::process::Stdio;

use serde_json::{Value, json};

use crate::rig::*;

const QUICK: &str = "--preset micro --sampler teacher --device cpu";

#[test]
fn print_gives_only_the_kept_pairs_in_their_order() {
    let scratch = Scratch::new();
    scratch.write(
        "in.jsonl",
        r#"{"context": ["Hi", "Yes?"], "response": "=1+1"}
           {"context": "b", "response": ""}
           {"context": "<b>", "response": "你好"}
           {"context": ["Hi", "Yes?"], "response": "a\tb"}"#,
    );
    let printed = scratch.stdout("prepare --data in.jsonl --print", "");
    assert_eq!(
        printed.lines().map(|line| serde_json::from_str(line).unwrap()).collect::<Vec<Value>>(),
        [("Hi Yes?", "=1+1"), ("<b>", "你好"), ("Hi Yes?", "a\tb")]
            .map(|(context, response)| json!({ "context": context, "response": response }))
    );
}

#[test]
fn the_report_accounts_for_every_pair() {
    let scratch = Scratch::new();
    scratch.write("in.csv", "Question;Answer\nhi;hi you\nhi;yes\nhi;no\nbye;\nwhy;so\n");
    let report = scratch.stdout("prepare --data in.csv --rules stc", "");
    for line in [
        "3 pairs kept, 2 dropped, of 5 read",
        "1 with an empty reply (first at line 5)",
        "1 where one side contains the other (first at line 2)",
        "header: line 1, Question → Answer",
        "first pair: hi → yes",
        "1.50 replies a context",
        "not split",
    ] {
        assert!(report.contains(line), "{report}");
    }
    let report = scratch.json("prepare --data in.csv --valid pairs.tsv --test in.csv");
    assert_eq!([&report["read"], &report["kept"], &report["dropped"]], [34, 32, 2]);
    assert_eq!(report["sources"][0]["replies_per_context"], 2.0);
    assert_eq!(report["splits"]["valid"]["contexts_in_train"], 0);
    assert_eq!(report["splits"]["test"]["contexts_in_train"], 2);
}

#[test]
fn the_written_splits_train_the_same_model_as_the_file() {
    let scratch = Scratch::new();
    let report =
        scratch.json("prepare --data pairs.tsv --valid-size 3 --test-size 5 --seed 4 --out d");
    let sizes = ["train", "valid", "test"].map(|part| {
        assert_eq!(report["splits"][part]["pairs"], report["splits"][part]["contexts"]);
        scratch.text(&format!("d/{part}.jsonl")).lines().count()
    });
    assert_eq!(sizes, [16, 3, 5]);

    let train = |data| scratch.json(&format!("train {QUICK} --steps 3 {data}"))["ppl"].clone();
    assert_eq!(
        train("--data d/train.jsonl --valid d/valid.jsonl --test d/test.jsonl --out a"),
        train("--data pairs.tsv --set valid_size=3 --set test_size=5 --set split_seed=4 --out b")
    );
    assert_eq!(scratch.weights("a"), scratch.weights("b"));
}

#[test]
fn a_refusal_writes_nothing() {
    let scratch = Scratch::new();
    scratch.write("taken/test.jsonl", "mine");
    scratch.refuses("prepare --data pairs.tsv --out taken", &["test.jsonl", "--out"]);
    scratch.refuses("prepare --data pairs.tsv --test-size 24 --out new", &["24 pairs"]);
    scratch.refuses("prepare --data pairs.tsv --rules weibo", &["stc"]);
    scratch.refuses("prepare --data pairs.tsv --set seed=2", &["split_seed"]);
}

#[test]
fn a_file_over_the_limit_is_refused_unread() {
    let scratch = Scratch::new();
    // A hole, which takes no room on the disk.
    std::fs::File::create(scratch.path("huge.tsv")).unwrap().set_len(65 << 30).unwrap();
    let failure = scratch.run("prepare --data huge.tsv").failure();
    let message = String::from_utf8_lossy(&failure.get_output().stderr);
    assert!(message.contains("huge.tsv") && message.contains("64 GiB"), "{message}");
}

#[test]
fn a_closed_pipe_is_no_failure_and_the_splits_are_still_written() {
    let scratch = Scratch::new();
    let mut command = scratch.command("prepare --data chat --print --out splits");
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    drop(child.stdout.take());
    assert!(child.wait().unwrap().success());
    assert_eq!(scratch.snapshot("splits").len(), 3);
}

#[test]
fn each_of_the_papers_presets_trains_on_its_corpus_as_it_circulates() {
    let scratch = Scratch::new();
    let pairs: Vec<_> =
        (0..9).map(|n| [format!("帖子 第 {n} 条"), format!("回复 是 {n}")]).collect();
    let echo = [["晚安 朋友", "晚安"], ["早安", "你 好"]];
    scratch.write("STC.json", json!({ "train": pairs, "valid": echo }).to_string());
    scratch.write("STC_test.json", json!({ "test": pairs }).to_string());
    let comment = |n: usize| {
        let body = if n == 9 { "ok".into() } else { format!("comment number {n}") };
        json!({ "id": format!("c{}", n + 1), "parent_id": format!("t1_c{n}"), "body": body })
    };
    scratch.write("RC_2011-02", (0..10).map(|n| format!("{}\n", comment(n))).collect::<String>());
    scratch.write("train.en", "a cat\na dog\nno\n");
    scratch.write("train.de", "eine Katze\nein Hund\nauf keinen Fall\n");

    let small = "--set width=32 --set encoder_layers=1 --set decoder_layers=1 --set max_length=20";
    for (preset, data, said) in [
        ("stc", "STC.json --test STC_test.json", "9 training, 1 validation and 9 test"),
        ("reddit", "RC_2011-02 --set valid_size=2 --set test_size=1", "5 training, 2 validation"),
        (
            "wmt14",
            "train.en train.de --valid train.en train.de --test train.en train.de",
            "2 training, 2 validation and 3 test",
        ),
    ] {
        let command =
            format!("train --preset {preset} --data {data} {small} --steps 1 --device cpu");
        let run = scratch.run(&command).success();
        let notes = String::from_utf8_lossy(&run.get_output().stderr);
        assert!(notes.contains(said), "{notes}");
    }
}

#[test]
fn chinese_without_spaces_and_markup_come_back_as_they_went_in() {
    let scratch = Scratch::new();
    scratch.bring("markup.tsv");
    scratch.write("pairs.tsv", scratch.text("markup.tsv") + "你好吗？\t我很好，谢谢。\n");
    scratch.run(&format!("train {SMALL} --sampler teacher --steps 150 --out run")).success();
    assert_eq!(
        scratch.stdout("generate run --device cpu", "<pad> </s> <unk>\nsum it\n你好吗？\n"),
        "<script>alert(1)</script>\n=1+1\n我很好，谢谢。\n"
    );
    assert!(!scratch.text("run/report.html").contains("<script>alert"));
}
