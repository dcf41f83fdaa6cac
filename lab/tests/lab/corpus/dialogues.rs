//! A dialogue is a list of turns, and each reply in it makes a pair.

use adapbridge_lab::corpus::{
    limits::{LONGEST_HISTORY, MOST_TURNS},
    turns,
};
use proptest::prelude::*;
use serde_json::json;

use super::*;
use crate::fixtures::quick;

fn read(text: &str) -> Vec<String> {
    shown(&read_as("data.jsonl", text, "").unwrap_or_else(|error| panic!("{text}: {error}")))
}

#[test]
fn every_turn_after_the_first_is_a_reply_in_any_notation() {
    let expected = shown(&read_kind("dialogues.json", "").unwrap());
    assert_eq!(expected.len(), 10);
    assert_eq!(expected[1], "Is the ferry late ? / By ten minutes . > Then we have time for tea .");
    assert_eq!(shown(&read_kind("eou.txt", "").unwrap()), expected);
    assert_fails(read_kind("turns-by-tab.txt", ""), &["--turns tab"]);
    assert_eq!(shown(&read_kind("turns-by-tab.txt", "turns=tab").unwrap()), expected);
    let text = String::from_utf8(sample("kinds/eou.txt")).unwrap();
    for (marker, settings) in [("[SEP]", ""), ("</s>", ""), ("|||", ""), ("~", "turns=~")] {
        let reading = read_as("data.txt", text.replace("__eou__", marker), settings).unwrap();
        assert_eq!(shown(&reading), expected, "{marker}");
    }
}

#[test]
fn where_turns_have_roles_only_the_assistants_are_replies() {
    let first = "Is the ferry late? > By ten minutes, they say.";
    let [messages, shared] =
        ["messages.jsonl", "sharegpt.json"].map(|it| shown(&read_kind(it, "").unwrap()));
    assert_eq!((messages.len(), &messages[0]), (6, &format!("Answer briefly. / {first}")));
    assert_eq!((shared.len(), &*shared[0]), (6, first));

    let said = |keys: [&str; 2], roles: [&str; 2]| {
        let turn = |(place, text)| json!({ keys[0]: roles[place % 2], keys[1]: text });
        json!(["a", "b", "c", "d"].into_iter().enumerate().map(turn).collect::<Vec<_>>())
    };
    let parts = |text| json!([{"type": "image", "url": "x"}, {"type": "text", "text": text}]);
    let usual = said(["role", "content"], ["user", "assistant"]);
    for record in [
        json!({"messages": usual}),
        usual.clone(),
        json!({"prompt": "a", "prompt_id": "x", "messages": usual}),
        json!({"prompt": "a", "chosen": usual, "rejected": []}),
        json!({"body": {"thread": said(["who", "said"], ["Human", "GPT"])}}),
        json!({"turns": said(["speaker", "utterance"], ["USER", "SYSTEM"])}),
        json!({"log": said(["from", "value"], ["client", "therapist"])}),
        json!({"conversation": [{"human": "a", "assistant": "b"}, {"human": "c", "assistant": "d"}]}),
        json!({"chat": [
            {"role": "user", "content": parts("a")}, {"role": "model", "parts": [{"text": "b"}]},
            {"role": "user", "content": "c"}, {"role": "assistant", "content": null, "tool_calls": []},
            {"role": "assistant", "content": "d"}, {"role": "user", "content": "unanswered"},
        ]}),
    ] {
        assert_eq!(read(&record.to_string()), ["a > b", "a / b / c > d"], "{record}");
    }
    let between_people = json!({"turns": said(["speaker", "text"], ["A", "B"])});
    assert_eq!(read(&between_people.to_string()), ["a > b", "a / b > c", "a / b / c > d"]);
    assert_eq!(read(&json!({"system": "s", "messages": usual}).to_string())[0], "s / a > b");
}

#[test]
fn a_turn_has_all_its_references_and_the_next_turn_once() {
    let reading = read_kind("turns-with-references.jsonl", "").unwrap();
    assert_eq!((reading.pairs.len(), reading.replies().contexts), (6, 3));
    let record = r#"{"d": [{"text": "a", "responses": ["x"]}, {"text": "b", "responses": ["y"]}]}"#;
    assert_eq!(read(record), ["a > x", "a > b", "a / b > y"]);
}

#[test]
fn turns_that_make_no_pair_are_counted() {
    let turn = |role, content| json!({"role": role, "content": content});
    let record = json!([
        turn("assistant", "hi"),
        turn("user", "a"),
        turn("assistant", "b"),
        turn("user", "c")
    ]);
    let reading = read_as("data.jsonl", record.to_string(), "").unwrap();
    assert_eq!(dropped(&reading), [(DropReason::EmptyContext, 1), (DropReason::Unanswered, 1)]);
}

#[test]
fn a_long_dialogues_contexts_do_not_grow_with_its_square() {
    for (turn, kept) in [("a".into(), MOST_TURNS), ("a".repeat(LONGEST_HISTORY / 4), 4)] {
        let reading = read_as("data.jsonl", json!(vec![turn; 2000]).to_string(), "").unwrap();
        let lengths = reading.pairs.iter().map(|pair| turns::split(&pair.context).count());
        assert!(lengths.eq((1..2000).map(|earlier| earlier.min(kept))));
        assert!(reading.warnings()[0].starts_with(&format!("{} pairs with only", 1999 - kept)));
    }
}

proptest! {
    #![proptest_config(quick())]

    #[test]
    fn each_assistant_turn_is_a_reply_to_all_before_it(
        said in prop::collection::vec((any::<bool>(), "[a-c\"é]{1,3}"), 0..8),
    ) {
        let said = [vec![(false, "q".to_owned())], said, vec![(true, "z".into())]].concat();
        let turn = |(is_reply, text): &(bool, String)| {
            json!({"role": if *is_reply { "assistant" } else { "user" }, "content": text})
        };
        let pair = |place: usize| {
            let earlier: Vec<_> = said[..place].iter().map(|it| &*it.1).collect();
            format!("{} > {}", earlier.join(" / "), said[place].1)
        };
        let expected: Vec<_> = (0..said.len()).filter(|&place| said[place].0).map(pair).collect();
        let record = json!({"messages": said.iter().map(turn).collect::<Vec<_>>()});
        prop_assert_eq!(read(&record.to_string()), expected);
    }
}
