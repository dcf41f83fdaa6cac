//! A corpus in several files.

use adapbridge_lab::corpus::Part;

use super::*;

fn read(files: &[(&str, &str)]) -> Result<Vec<Reading>, CorpusError> {
    let train = files.iter().map(|(name, _)| name.to_string()).collect();
    corpus::read_all(&Data { train, ..data("") }, folder(files))
}

#[test]
fn files_that_each_hold_pairs_are_one_corpus_in_any_mixture_of_formats() {
    let files = [
        ("1.tsv", "a\tb\n"),
        ("2.jsonl", r#"{"prompt": "c", "reply": "d"}"#),
        ("3.csv", "reply,prompt\nf,e\n,g\n"),
        ("4.tsv", ""),
    ];
    assert_eq!(shown(&read(&files[..2]).unwrap()[0]), ["a > b", "c > d"]);
    let all = read(&files).unwrap().remove(0);
    assert_eq!(shown(&all), ["a > b", "c > d", "e > f"]);
    let report = all.to_string();
    assert!(
        report.starts_with("1.tsv and 3 more files") && report.contains("line 3 of 3.csv"),
        "{report}"
    );
    assert_fails(read(&[files[0], files[1], ("3.tsv", "a\tb\nc\n")]), &["3.tsv, line 2"]);
}

#[test]
fn files_that_are_named_for_validation_or_the_test_are_not_trained_on() {
    let parts = |names: [&str; 3]| {
        let readings = read(&names.map(|name| (name, "a\tb\n"))).unwrap();
        readings.iter().map(|it| (it.part, it.pairs.len())).collect::<Vec<_>>()
    };
    let split = [(Part::Test, 1), (Part::Train, 2)];
    assert_eq!(parts(["d/test-00.tsv", "d/train-00.tsv", "d/train-01.tsv"]), split);
    assert_eq!(parts(["test/test/a.tsv", "test/train/a.tsv", "test/latest.tsv"]), split);
    assert_eq!(parts(["test-0.tsv", "test-1.tsv", "test-2.tsv"]), [(Part::Train, 3)]);
}

#[test]
fn a_comment_finds_its_parent_in_another_file() {
    let posts = ("RS.jsonl", r#"{"id": "p", "title": "a post", "subreddit": "x"}"#);
    let comments = ("RC.jsonl", r#"{"id": "a", "parent_id": "t3_p", "body": "first"}"#);
    assert_eq!(shown(&read(&[posts, comments]).unwrap()[0]), ["a post > first"]);
    assert_fails(read(&[posts]), &["keys are id, title, subreddit"]);
}
