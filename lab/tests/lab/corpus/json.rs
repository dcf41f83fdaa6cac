//! JSON Lines, STC's JSON and Reddit's dumps.

use adapbridge_lab::corpus::{Dialogue, Part, turns};
use proptest::prelude::*;

use super::*;
use crate::fixtures::quick;

fn read(text: &str) -> Result<Reading, CorpusError> {
    read_as("data.jsonl", text, "")
}

#[test]
fn records_are_read_in_every_usual_shape_and_under_any_file_name() {
    for text in [
        "{\"context\": \"a\", \"response\": \"b\"}\r\n\r\n{\"context\": \"a\", \"response\": \"5\"}",
        r#"{"id": 7, "source": "web", "Prompt": " a ", "RESPONSES": ["b", 5]}"#,
        r#"{"context": ["a"], "positive_responses": ["b", "5"], "random_negative_responses": ["x"]}"#,
        "[\n\t{\"question\": \"a\", \"answer\": \"b\"},\n\t{\"question\": \"a\", \"answer\": 5}\n]",
        r#"{"train": [["a", "b"], ["\u0061", "5"]]}"#,
        "[\"a\", \"b\"]\n[\"a\", \"5\"]\n",
        r#"{"test": true, "context": "a", "responses": ["b", "5"], "valid": [1]}"#,
    ] {
        for name in ["data.jsonl", "data"] {
            assert_eq!(
                pairs(&read_as(name, text, "").unwrap()),
                [("a", "b"), ("a", "5")],
                "{text}"
            );
        }
    }
}

#[test]
fn turns_are_joined_in_order() {
    for text in
        [r#"{"context": ["hi", "", "yes?"], "response": "bye"}"#, r#"["hi", "yes?", "bye"]"#]
    {
        let reading = read_as("data.jsonl", text, "literal=true").unwrap();
        let [(context, "bye")] = pairs(&reading)[..] else { panic!("{reading}") };
        assert_eq!(turns::split(context).collect::<Vec<_>>(), ["hi", "yes?"]);
        assert_eq!(turns::flatten(context), "hi yes?");
    }
}

#[test]
fn a_missing_side_is_dropped_and_counted() {
    let reading = read(
        r#"{"context": "a", "source": "web", "response": "b"}
           {"context": "a", "response": null}
           {"context": "a", "responses": []}
           {"source": "web", "response": "b"}"#,
    );
    let reading = reading.unwrap();
    assert_eq!(dropped(&reading), [(DropReason::EmptyContext, 1), (DropReason::EmptyReply, 2)]);
    assert_eq!(reading.dropped[&DropReason::EmptyContext].first_line, 4);
    assert!(reading.to_string().contains("fields: context → response"), "{reading}");
}

#[test]
fn a_broken_record_gives_its_line() {
    for (second, word) in [
        (r#"{"context": "a", "respon"#, "not valid JSON"),
        (r#"{'context': 'a'}"#, "not valid JSON"),
        (r#"{"text": "a"}"#, "`context` and `response`"),
        (r#"{"context": "a", "response": {"en": "b"}}"#, "expected text"),
    ] {
        let text = format!("{{\"context\": \"a\", \"response\": \"b\"}}\n{second}\n");
        assert_fails(read(&text), &["data.jsonl, line 2", word]);
    }
    assert_fails(read(r#"{"context": "a", "label": "b"}"#), &["label", "`response`"]);
}

#[test]
fn a_file_brings_its_own_splits_unless_others_are_named() {
    let stc = r#"{"valid": [["v", "1"]], "train": [["a", "1"], ["b", "2"]], "test": [["t", "1"]]}"#;
    let files = [("data", stc), ("other", r#"{"test": [["o", "1"]]}"#)];
    let contexts = |settings| {
        let splits = corpus::load(&data(settings), folder(&files), |_| ()).unwrap();
        Part::ALL.map(|part| splits.part(part).iter().map(|it| &*it.context).collect::<String>())
    };
    assert_eq!(contexts(""), ["ab", "v", "t"]);
    assert_eq!(contexts("test=['other']"), ["ab", "v", "o"]);
    assert_eq!(contexts("test=['data']"), ["ab", "v", "t"]);
    assert_fails(read(r#"{"valid": [["v", "1"]], "test": [["t", "1"]]}"#), &["\"train\""]);
}

#[test]
fn reddit_comments_reply_to_their_parents() {
    let reading = read(
        r#"{"id": "b", "parent_id": "t1_a", "body": "&gt; this &amp;amp; that"}
           {"id": "a", "parent_id": "t3_p", "body": "first"}
           {"id": "p", "title": "a post", "selftext": ""}
           {"id": "t1_c", "parent_id": "a", "body": "[deleted]"}
           {"id": "d", "parent_id": "t1_c", "body": "what did it say?"}
           {"id": "e", "parent_id": "t1_a", "body": "[removed]"}
           {"id": "f", "parent_id": "t3_a", "body": "under a post with a comment's id"}"#,
    );
    let reading = reading.unwrap();
    assert_eq!(pairs(&reading), [("first", "> this &amp; that"), ("a post", "first")]);
    assert_eq!(dropped(&reading), [(DropReason::Deleted, 3), (DropReason::NoParent, 1)]);
}

proptest! {
    #![proptest_config(quick())]

    #[test]
    fn a_written_split_reads_back_as_it_was(
        context in prop::collection::vec("[a\"\\\\][你\t\r\n\u{2028}\0 ]{0,3}z", 1..4),
        replies in prop::collection::vec("[a\"{][é,\t\n ]{0,3}z", 1..4),
    ) {
        let (dialogues, mut file) = ([Dialogue { context: turns::join(&context), replies }], Vec::new());
        corpus::write_split(&mut file, &dialogues).unwrap();
        let reading = read_as("data", file, "").unwrap();
        prop_assert_eq!(pairs(&reading), dialogues[0].pairs().collect::<Vec<_>>());
    }
}
