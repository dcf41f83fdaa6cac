//! Corpora in the formats and scripts that people have, from the file to the score.

use std::fs;

use crate::rig::*;

const QUICK: &str = "--preset micro --sampler teacher --device cpu --set validations=0";

fn with_kinds() -> Scratch {
    let scratch = Scratch::new();
    scratch.bring_folder("tests/inputs/kinds", ".", &[]);
    scratch
}

#[test]
fn parquet_gives_the_pairs_that_the_same_records_give_as_json() {
    let scratch = with_kinds();
    let pairs = |flags: &str| scratch.stdout(&format!("prepare --print --data {flags}"), "");
    assert_eq!(pairs("pairs.parquet --encoding gbk"), pairs("wrapped.json"));
    assert_eq!(pairs("messages.parquet"), pairs("messages.jsonl"));
    assert_eq!(
        pairs("pairs.parquet --columns response,1"),
        pairs("wrapped.json --columns 2,question")
    );
    assert_eq!(scratch.json("prepare --data pairs.parquet")["sources"][0]["format"], "Parquet");
    scratch.refuses(
        "prepare --data swelling.parquet",
        &["swelling.parquet", "once unpacked", "256 MiB"],
    );
}

#[test]
fn a_damaged_parquet_file_is_an_error_and_never_a_panic() {
    let scratch = with_kinds();
    let whole = fs::read(scratch.path("messages.parquet")).unwrap();
    scratch.write("cut.parquet", &whole[..whole.len() / 2]);
    scratch.refuses("prepare --data cut.parquet", &["cut.parquet", "damaged or cut"]);
    for place in (5..whole.len()).step_by(whole.len() / 60) {
        let mut damaged = whole.clone();
        damaged[place] ^= 0x55;
        scratch.write("damaged.parquet", damaged);
        let output = scratch.command("prepare --data damaged.parquet").output().unwrap();
        let message = String::from_utf8_lossy(&output.stderr);
        assert!(
            matches!(output.status.code(), Some(0 | 1)) && !message.contains("panicked"),
            "{message}"
        );
    }
}

#[test]
fn a_folder_is_one_corpus_and_its_test_files_are_not_trained_on() {
    let scratch = Scratch::new();
    let text = scratch.text("pairs.tsv");
    for (shard, lines) in text.split_inclusive('\n').collect::<Vec<_>>().chunks(5).enumerate() {
        scratch.write(&format!("set/data/train-{shard}.tsv"), lines.concat());
    }
    scratch.write("set/README.md", "# A data set\n");
    scratch.write("set/.cache/x", "\0");
    let train = |flags: &str| scratch.json(&format!("train {QUICK} --steps 3 {flags}"));
    let whole = train("--data pairs.tsv");
    assert_eq!(train("--data set --out run")["weights_hash"], whole["weights_hash"]);
    assert_eq!(scratch.json("evaluate run --device cpu")["ppl"], whole["ppl"]);

    scratch.write("set/data/test-0.tsv", "red hen\tThe hen is red.\n");
    let splits = &scratch.json("prepare --data set")["splits"];
    assert_eq!([&splits["train"]["pairs"], &splits["test"]["pairs"]], [23, 1]);
    fs::create_dir(scratch.path("empty")).unwrap();
    scratch.refuses("prepare --data empty", &["empty holds no data"]);
}

#[test]
fn the_flags_that_a_refusal_names_give_the_pairs() {
    let scratch = with_kinds();
    scratch
        .write("odd.csv", "Kysymys,Vastaus\nIs it late?,By ten minutes.\nWho is there?,Only me.\n");
    scratch.write("typed.csv", "How are you?, Fine, thanks.\nAnd you?, Well, too.\n");
    for (file, flags, kept) in [
        ("turns-by-tab.txt", "--turns tab", 10),
        ("anki.txt", "--columns 1,2", 5),
        ("odd.csv", "--header", 2),
        ("odd.csv", "--no-header", 3),
        ("typed.csv", "--separator one-comma", 2),
    ] {
        scratch.refuses(&format!("prepare --data {file}"), &[flags]);
        assert_eq!(scratch.json(&format!("prepare --data {file} {flags}"))["kept"], kept);
    }
}

#[test]
fn a_model_that_has_learnt_its_replies_scores_100_in_any_script() {
    let scratch = with_kinds();
    for (file, flags, signature) in
        [("thai.tsv", "", "tok:char"), ("danda.tsv", "--set tokenizer=word", "tok:13a")]
    {
        let data = format!("--data {file} --valid {file} --test {file}");
        let scores =
            scratch.json(&format!("train {QUICK} {data} --steps 200 --set dropout=0 {flags}"));
        assert_eq!(
            ["bleu4", "sacrebleu"].map(|key| number(&scores[key]).round()),
            [100.0; 2],
            "{file}"
        );
        assert!(scores["sacrebleu_signature"].as_str().unwrap().contains(signature), "{scores}");
    }
}

#[test]
fn score_splits_by_the_script_refuses_markup_and_warns_of_tokenised_text() {
    let scratch = with_kinds();
    let scores = scratch.json("score --hyp thai.hyp --ref thai.ref");
    assert_eq!(
        ((10.0 * number(&scores["sacrebleu"])).round(), scores["tokenize"].as_str()),
        (870.0, Some("char"))
    );
    scratch.refuses("score --hyp news-src.en.sgm --ref news-ref.fr.sgm", &["SGML"]);

    scratch.write("spaced", "The cat is red .\n".repeat(3));
    scratch.write("plain", "The cat is red.\n".repeat(3));
    assert!(
        scratch
            .stderr("score --hyp spaced --ref plain")
            .contains("in spaced, 3 lines end in a space")
    );
    assert_eq!(scratch.stderr("score --hyp plain --ref plain"), "");
    assert_eq!(scratch.stderr("score --hyp spaced --ref spaced --tokenize space"), "");
}

/// `tests/stored/README.md` says how the folders were made.
#[test]
fn a_reply_with_line_breaks_comes_back_exactly_and_stays_one_line_of_output() {
    let scratch = Scratch::new();
    scratch.bring_stored("lines-3", "run", &[]);
    let generate = |flags: &str| {
        scratch.stdout(&format!("generate run --device cpu {flags}"), "code\nblock\n")
    };
    assert_eq!(generate(""), "def add(a, b):\\n    return a + b\na▁b costs 5€\n");
    assert!(generate("--json").contains(r#""def add(a, b):\n    return a + b""#));
    assert!(!generate("--set one_line=true").contains("\\n"));
    assert_eq!(number(&scratch.json("evaluate run --device cpu")["sacrebleu"]).round(), 100.0);

    let data = ["data", "valid", "test"].map(|it| format!("--{it} run/round-trip.jsonl")).join(" ");
    scratch
        .run(&format!(
            "compare --config run/experiment.toml {data} --samplers teacher --device cpu --out all"
        ))
        .success();
    let lines = |name: &str| scratch.text(&format!("all/replies/{name}.txt")).lines().count();
    assert_eq!(["teacher-seed1", "reference-1", "contexts"].map(lines), [10; 3]);
}

#[test]
fn a_stored_run_resumes_on_the_pairs_and_tokens_that_it_had() {
    let flags = "--preset micro --steps 3000 --set width=16 --set heads=1 --set feed_forward=16 \
                 --set log_every=500 --set validations=0";
    for command in ["", &format!("--data run/mixed.json {flags}")] {
        let scratch = Scratch::new();
        scratch.bring_stored("reading-2", "run", &[]);
        let result = scratch.json(&format!("train --out run --device cpu {command}"));
        assert!(number(&result["resumed_from_step"]) > 0.0 && result["steps"] == 3000, "{result}");
        // The build that stored it gave these two hashes.
        assert_eq!(
            [&result["data_hash"], &result["tokenizer_hash"]],
            ["7f8121b334d69255", "af6af3eb90be714c"]
        );
        let anew =
            scratch.json("train --data run/mixed.json --preset micro --steps 1 --device cpu");
        assert_ne!(anew["data_hash"], result["data_hash"]);
    }
}
