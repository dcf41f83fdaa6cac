//! Which fields of a record or a row are read, and how the user picks others.

use adapbridge_lab::corpus::{Preview, Purpose};

use super::*;

fn read(text: &str, settings: &str) -> Reading {
    read_as("data.json", text, settings).unwrap_or_else(|error| panic!("{text}: {error}"))
}

#[test]
fn every_part_of_a_context_is_read_in_order() {
    let alpaca = shown(&read_kind("alpaca.json", "").unwrap());
    let first = [
        "Name a yellow fruit. > A lemon.",
        "Put this in the past tense. We walk home. > We walked home.",
    ];
    assert_eq!((alpaca.len(), &alpaca[..2]), (6, &first.map(String::from)[..]));
    let passages = shown(&read_kind("context-question-answer.csv", "").unwrap());
    assert_eq!(
        (passages.len(), &*passages[2]),
        (4, "The boat is green. What colour is it? > Green")
    );
    for (record, pair) in [
        (r#"{"context": "b", "instruction": "a", "response": "z"}"#, "a b > z"),
        (r#"{"instruction": "a", "input": "b", "output": "z", "prompt": "a b z"}"#, "a b > z"),
        (r#"{"system_prompt": "a", "question": "b", "response": "z", "source": "web"}"#, "a b > z"),
        (r#"{"query": "c", "history": [["a", "b"]], "response": "z"}"#, "a / b / c > z"),
        (
            r#"{"question": "b", "context": "a", "answers": {"text": ["z"], "start": [4]}}"#,
            "a b > z",
        ),
        (
            r#"{"prompt": [{"role": "user", "content": "a"}], "completion": [{"role": "assistant", "content": "z"}]}"#,
            "a > z",
        ),
        (
            r#"{"prompt": "a", "response": "z", "messages": [{"role": "assistant", "content": "z"}]}"#,
            "a > z",
        ),
        (r#"{"User": "a", "Bot": "z"}"#, "a > z"),
        (r#"{"id": 1, "deu": "a", "eng": "z"}"#, "a > z"),
    ] {
        for name in ["data.json", "data.jsonl"] {
            assert_eq!(shown(&read_as(name, record, "").unwrap()), [pair], "{record}");
        }
    }
}

#[test]
fn a_table_reads_alike_however_json_holds_it() {
    let expected = shown(&read_kind("wrapped.json", "").unwrap());
    assert_eq!(expected.len(), 6);
    for name in ["pandas-default.json", "column-lists.json"] {
        assert_eq!(shown(&read_kind(name, "").unwrap()), expected, "{name}");
    }
    let rows = r#"[{"src": "a", "tgt": "b"}, {"src": "c", "tgt": "d"}]"#;
    for text in [
        r#"{"0": {"src": "a", "tgt": "b"}, "1": {"src": "c", "tgt": "d"}}"#,
        r#"{"columns": ["id", "tgt", "src"], "index": [0, 1], "data": [[1, "b", "a"], [2, "d", "c"]]}"#,
        r#"{"version": 2, "tags": [["x", "y"], ["x", "y"]], "src": ["a", "c"], "tgt": ["b", "d"]}"#,
        r#"[{"translation": {"x": "a", "y": "b"}}, {"translation": {"y": "d", "x": "c"}}]"#,
        r#"{"src": {"p": "a", "q": "c"}, "tgt": {"p": "b", "q": "d"}}"#,
        r#"{"features": [{"name": "src"}], "rows": [{"row": {"src": "a", "tgt": "b"}}, {"row": {"src": "c", "tgt": "d"}}]}"#,
        r#"{"categories": ["x"], "conversations": [["a", "b"], ["c", "d"]]}"#,
        r#"{"d1": {"log": [{"text": "a"}, {"text": "b"}]}, "d2": {"log": [{"text": "c"}, {"text": "d"}]}}"#,
        r#"{"train": {"src": ["a", "c"], "tgt": ["b", "d"]}, "test": {"src": ["x"], "tgt": ["y"]}}"#,
        &format!(r#"{{"meta": {{"source": "x", "target": "y"}}, "items": {rows}}}"#),
        &format!(r#"{{"source": "web", "items": {rows}}}"#),
        &format!(r#"{{"status": "ok", "result": {{"count": 2, "items": {rows}}}}}"#),
        &format!(r#"{{"train_data": {rows}, "test_data": [{{"src": "x", "tgt": "y"}}]}}"#),
    ] {
        assert_eq!(shown(&read(text, "")), ["a > b", "c > d"], "{text}");
    }
}

#[test]
fn equally_long_lists_are_one_context_in_a_record_among_others() {
    let record = r#"{"context": ["a", "b"], "responses": ["x", "y"]}"#;
    for (name, text) in [("a.json", format!("[{record}]")), ("a.jsonl", record.into())] {
        assert_eq!(shown(&read_as(name, text, "").unwrap()), ["a / b > x", "a / b > y"]);
    }
    assert_eq!(read(&format!("{record}\n{record}"), "").replies().contexts, 1);
}

#[test]
fn columns_are_picked_by_name_by_path_or_by_number() {
    let first = |settings| shown(&read_kind("hf-translation.jsonl", settings).unwrap()).remove(0);
    assert_eq!(first(""), "The kettle is warm. > La bouilloire est chaude.");
    assert_eq!(
        first("columns=translation.fr,translation.en"),
        "La bouilloire est chaude. > The kettle is warm."
    );

    let (table, record) =
        ("one,Two Words,x.y\na,b,c\n", r#"[{"one": "a", "Two Words": "b", "x.y": "c"}]"#);
    for (columns, pair) in
        [("two_words+one,x.y", "b a > c"), ("3,1+2", "c > a b"), ("[2,'ONE']", "b > a")]
    {
        let settings = format!("columns={columns} header=yes");
        for (name, text) in [("data.csv", table), ("data.json", record)] {
            assert_eq!(
                shown(&read_as(name, text, &settings).unwrap()),
                [pair],
                "{name}: {columns}"
            );
            assert_fails(read_as(name, text, "columns=one+tree,x.y"), &["`tree`", "Two Words"]);
        }
    }
    for (text, columns, expected) in [
        (r#"[[7, "a", "b"], [8, "c", "d"]]"#, "2,3", &["a > b", "c > d"][..]),
        (r#"[{"x": "a", "y": "b"}, {"y": "d", "x": "c"}]"#, "1,2", &["a > b", "c > d"]),
        (r#"{"rows": [{"x": "a", "y": "b"}, {"x": "c", "y": "d"}]}"#, "x,y", &["a > b", "c > d"]),
        (
            r#"{"rows": [{"x": "a", "y": "b"}, {"x": "c", "y": "d"}]}"#,
            "rows.x,rows.y",
            &["a > b", "c > d"],
        ),
        (r#"{"x": ["a", "c"], "y": ["b", "d"]}"#, "x,y", &["a > b", "c > d"]),
        (r#"[{"lines": ["a", "b", "c"], "tags": ["x", "y"]}]"#, "lines", &["a > b", "a / b > c"]),
        (r#"[{"x": "a", "y": [{"z": "b"}, {"z": "c"}]}]"#, "x,y.2.z", &["a > c"]),
    ] {
        assert_eq!(shown(&read(text, &format!("columns={columns}"))), expected, "{text}");
    }
    assert_fails(read_as("data.csv", table, "columns=1,"), &["one for the reply"]);
}

#[test]
fn the_report_names_the_fields_that_were_read_and_all_others_with_text() {
    let text = r#"{"about": "a test", "data": [
        {"n": 1, "instruction": "a", "output": "b", "meta": {"by": ""}},
        {"input": "c", "instruction": "d", "output": "e", "meta": {"by": "me"}}]}"#;
    let report = read(text, "").to_string();
    assert!(
        report.contains("fields: instruction + input → output\n  not used: meta.by, about\n"),
        "{report}"
    );
    let report = read_kind("anki.txt", "columns=2,1").unwrap().to_string();
    assert!(report.contains("fields: column 2 → column 1\n  not used: column 3\n"), "{report}");
    let table = read_as("data.csv", "id,prompt,reply,note\n1,a,b,\n2,c,d,odd\n", "").unwrap();
    assert_eq!(table.to_json()["unused"], serde_json::json!(["note"]));
}

#[test]
fn text_that_looks_badly_saved_is_kept_and_counted() {
    for (name, warning) in [
        ("entities.jsonl", "6 pairs with HTML"),
        ("list-in-cell.csv", "4 pairs with a side that looks like a list"),
    ] {
        assert!(read_kind(name, "").unwrap().to_string().contains(&format!("warning: {warning}")));
    }
    assert_eq!(read_as("data", "[laughs]\tsalt & pepper; R&D\n", "").unwrap().warnings(), [""; 0]);
}

#[test]
fn a_literal_reading_takes_one_field_for_each_side_and_guesses_nothing() {
    let literal = |name| shown(&read_kind(name, "literal=true").unwrap());
    assert_eq!(literal("alpaca.json")[0], "We walk home. > We walked home.");
    assert_eq!(literal("context-question-answer.csv")[2], "The boat is green. > Green");
    assert_eq!(literal("dialogues.json").len(), 4);
    assert_eq!(read_kind("column-lists.json", "literal=true").unwrap().replies().contexts, 1);
    assert_eq!(literal("header-plural.csv")[0], "Questions > Answers");
    assert_eq!(literal("index-and-text.csv")[0], "0 > The kettle is warm.");
}

#[test]
fn the_first_rows_can_be_seen_even_where_no_pair_can_be_read() {
    let preview = |name: &str, settings| -> Preview {
        let bytes = sample(&format!("kinds/{name}"));
        corpus::preview(&[name.into()], &data(settings), |_| Ok(Box::new(&bytes[..])))
    };
    let summary = |preview: Preview| -> Vec<_> {
        assert!(
            preview.columns.iter().all(|it| it.cells.len() == preview.rows) && preview.rows == 5
        );
        preview.columns.into_iter().map(|it| (it.name, it.purpose)).collect()
    };
    let (context, reply, unused) = (Purpose::Context(0), Purpose::Reply, Purpose::Unused);
    let named = |names: [&str; 3], purposes: [_; 3]| {
        Vec::from_iter(names.map(String::from).into_iter().zip(purposes))
    };
    let numbers = ["column 1", "column 2", "column 3"];
    assert_eq!(summary(preview("anki.txt", "")), named(numbers, [unused; 3]));
    assert_eq!(
        summary(preview("anki.txt", "columns=2,1")),
        named(numbers, [reply, context, unused])
    );
    assert_eq!(
        summary(preview("anki.txt", "columns=2,")),
        named(numbers, [unused, context, unused])
    );
    let keys = ["instruction", "input", "output"];
    assert_eq!(
        summary(preview("alpaca.json", "")),
        named(keys, [context, Purpose::Context(1), reply])
    );
    assert_eq!(
        preview("id-and-title.json", "").columns[2].cells,
        ["The roof leaks.", "Close the gate."]
    );
}
