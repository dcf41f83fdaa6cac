use std::{fs, path::Path};

use adapbridge_lab::{
    corpus::{self, CorpusError, DropReason, Dropped, Reading, Source},
    experiment::Data,
};
use proptest::prelude::*;

use crate::fixtures::{experiment, quick};

const CLEAN: [(&str, &str); 4] = [
    ("how are you?", "fine, thanks"),
    ("how are you?", "so-so"),
    ("\"hi,\" she said", "café at 5?"),
    ("你好吗？", "我很好。"),
];

fn read_samples(names: &[&str]) -> Result<Reading, CorpusError> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/inputs");
    let files: Vec<_> = names.iter().map(|name| fs::read(folder.join(name)).unwrap()).collect();
    let sources: Vec<_> =
        names.iter().zip(&files).map(|(name, bytes)| Source { name, bytes }).collect();
    corpus::read(&sources, &experiment().data)
}

fn read_with(bytes: &[u8], encoding: &str, columns: &[usize]) -> Result<Reading, CorpusError> {
    let data = Data { encoding: encoding.into(), columns: columns.into(), ..experiment().data };
    corpus::read(&[Source { name: "data.txt", bytes }], &data)
}

fn read(text: &str) -> Result<Reading, CorpusError> {
    read_with(text.as_bytes(), "utf-8", &[])
}

fn pairs(reading: &Reading) -> Vec<(&str, &str)> {
    reading.pairs.iter().map(|pair| (&*pair.context, &*pair.reply)).collect()
}

#[track_caller]
fn assert_fails(result: Result<Reading, CorpusError>, parts: &[&str]) {
    let message = result.unwrap_err().to_string();
    assert!(parts.iter().all(|part| message.contains(part)), "{message}");
}

#[test]
fn every_spelling_of_the_clean_file_gives_its_four_pairs() {
    for names in [
        &["clean.tsv"][..],
        &["same-bom-crlf.tsv"],
        &["same-header-blank-rows.tsv"],
        &["same-utf16.txt"],
        &["same-aligned.src", "same-aligned.tgt"],
    ] {
        let reading = read_samples(names).unwrap();
        assert_eq!(pairs(&reading), CLEAN, "{names:?}");
        assert!(reading.dropped.is_empty(), "{names:?}");
    }
}

#[test]
fn only_a_line_feed_ends_a_line() {
    assert_eq!(
        pairs(&read_samples(&["separators.src", "separators.tgt"]).unwrap()),
        [
            ("one\u{2028}two", "a"),
            ("three\rfour", "b"),
            ("five\u{85}six", "c"),
            ("seven\0eight", "d")
        ]
    );
    assert_eq!(corpus::lines("a\r\n\nb\rc\n"), ["a", "", "b\rc"]);
}

#[test]
fn a_gap_is_dropped_and_counted_and_the_rest_stays_aligned() {
    let reading = read_samples(&["gap.src", "gap.tgt"]).unwrap();
    assert_eq!(pairs(&reading), [("first", "eins"), ("third", "drei")]);
    assert_eq!(
        reading.to_string(),
        "gap.src and gap.tgt: 2 pairs kept, 1 dropped\n  \
         dropped: 1 with an empty context (first at line 2)\n  \
         header: none\n  \
         first pair: first → eins"
    );
    let dropped = read("a\tb\nc\t\nd\t \n").unwrap().dropped;
    assert_eq!(dropped[&DropReason::EmptyReply], Dropped { count: 2, first_line: 2 });
}

#[test]
fn uneven_files_give_both_names_and_counts() {
    assert_fails(read_samples(&["uneven.src", "uneven.tgt"]), &["uneven.src has 3", "tgt has 2"]);
}

#[test]
fn two_tables_are_not_taken_for_aligned_files() {
    assert_fails(read_samples(&["clean.tsv", "same-bom-crlf.tsv"]), &["two tables"]);
}

#[test]
fn a_bad_byte_gives_the_file_the_line_and_the_remedy() {
    assert_fails(read_samples(&["bad-byte.tsv"]), &["bad-byte.tsv", "line 2", "--encoding"]);
    assert_fails(read_with(b"a\0\t\0b\0\n\0", "utf-8", &[]), &["--encoding utf-16le"]);
    assert_fails(read_with(b"a\tb", "klingon", &[]), &["klingon", "--encoding"]);
}

#[test]
fn the_named_encoding_is_used_unless_a_byte_order_mark_says_otherwise() {
    for (bytes, encoding, context) in [
        (&b"caf\xe9\tb"[..], "windows-1252", "café"),
        (b"caf\xe9\tb", "latin-1", "café"),
        (b"\xc4\xe3\xba\xc3\tb", "GBK", "你好"),
        (b"\xef\xbb\xbfcaf\xc3\xa9\tb", "gbk", "café"),
    ] {
        assert_eq!(pairs(&read_with(bytes, encoding, &[]).unwrap()), [(context, "b")]);
    }
}

#[test]
fn a_header_is_found_in_any_case_and_order_among_other_columns() {
    let reading = read("My class\t\t\t\n\t\t\t\nid\tANSWER\tsource\tQuestion\n7\tyes\tweb\tok?\n");
    let reading = reading.unwrap();
    assert_eq!(pairs(&reading), [("ok?", "yes")]);
    assert!(reading.to_string().contains("header: line 3, Question → ANSWER"), "{reading}");
    assert_eq!(reading.dropped[&DropReason::AboveHeader].count, 1);
}

#[test]
fn more_columns_without_a_header_have_to_be_picked() {
    let text = "1\tHi.\t2\tHallo!\n3\tRun!\t4\tLauf!\n";
    assert_fails(read(text), &["1 | Hi. | 2 | Hallo!", "--columns"]);
    let picked = read_with(text.as_bytes(), "utf-8", &[2, 4]).unwrap();
    assert_eq!(pairs(&picked), [("Hi.", "Hallo!"), ("Run!", "Lauf!")]);
    assert_fails(read_with(text.as_bytes(), "utf-8", &[2, 5]), &["from 1 to 4"]);
    assert_eq!(pairs(&read("a\tb\t\nc\td\t\n").unwrap()), [("a", "b"), ("c", "d")]);
}

#[test]
fn picked_columns_override_a_header_which_is_still_no_pair() {
    let reading = read_with(b"source\ttarget\nHi.\tHallo!\n", "utf-8", &[2, 1]).unwrap();
    assert_eq!(pairs(&reading), [("Hallo!", "Hi.")]);
}

#[test]
fn a_stray_or_missing_tab_gives_its_line() {
    assert_fails(read("a\tb\n\nc\td\te\nf\tg\n"), &["line 3", "stray"]);
    assert_fails(read("a\tb\tc\nd\te\nf\tg\n"), &["line 1", "stray"]);
    assert_fails(read("a\tb\nc d\n"), &["line 2", "no tab"]);
    assert_fails(read("a\t\"two \"\"\nlines\"\nc\td\te\nf\tg\n"), &["line 3"]);
}

#[test]
fn quoting_by_a_csv_writer_is_removed() {
    for (text, first) in [
        ("\tcontext\treply\r\n0\t\"\"\"hi,\"\" she said\"\tok\r\n", ("\"hi,\" she said", "ok")),
        ("\"a\tb\"\t\"c\nd\"\ne\tf\n", ("a\tb", "c\nd")),
        ("\"a\"\t\"b\"\n\"c\"\t\"d\"\n", ("a", "b")),
        ("how?\t\"fine, thanks\"\nwhy?\tso\n", ("how?", "fine, thanks")),
    ] {
        assert_eq!(pairs(&read(text).unwrap())[0], first, "{text}");
    }
}

#[test]
fn other_quotation_marks_are_text() {
    for text in ["\"Run!\"\t\"Lauf!\"\nHi.\tHallo!", "a\t\"b\nc\td\"", "\"a\tb\nc\td"] {
        let expected: Vec<_> = text.lines().map(|line| line.split_once('\t').unwrap()).collect();
        assert_eq!(pairs(&read(text).unwrap()), expected);
    }
}

#[test]
fn markup_stays_text() {
    assert_eq!(
        pairs(&read_samples(&["markup.tsv"]).unwrap()),
        [("<pad> </s> <unk>", "<script>alert(1)</script>"), ("sum it", "=1+1")]
    );
    assert_eq!(pairs(&read("[laughs]\t{sighs}\n").unwrap()), [("[laughs]", "{sighs}")]);
}

#[test]
fn formats_that_are_not_read_say_so() {
    assert_fails(read_samples(&["same-comma.csv"]), &["CSV"]);
    assert_fails(read_samples(&["same-semicolon-title.csv"]), &["CSV"]);
    assert_fails(read_samples(&["same-grouped.jsonl"]), &["JSON"]);
    assert_fails(read("{\"a\":\t1}\n{\"a\":\t2}\n"), &["JSON"]);
    assert_fails(read("{\n\t\"train\": [[\"a\", \"b\"]]\n}\n"), &["JSON"]);
    assert_fails(read("a,b\nc,d\n"), &["no tab", "CSV"]);
    assert_fails(read_with(b"\x1f\x8b\x08\ta", "windows-1252", &[]), &["gzip"]);
}

#[test]
fn a_file_without_pairs_is_an_error() {
    for text in ["", "\n\t\n", "context\treply\n", "a\t\n"] {
        assert_fails(read(text), &["data.txt", "empty"]);
    }
}

proptest! {
    #![proptest_config(quick())]

    #[test]
    fn what_a_csv_writer_wrote_comes_back(
        rows in prop::collection::vec(["x[a\" ,\t\n]{0,6}y", "x[a\" ,\t\n]{0,6}y"], 0..6),
    ) {
        let rows = [vec![["say \"hi\"".to_owned(), "hi".to_owned()]], rows].concat();
        let field = |text: &String| match text.contains(['"', '\t', '\n']) {
            true => format!("\"{}\"", text.replace('"', "\"\"")),
            false => text.clone(),
        };
        let lines: Vec<_> = rows.iter().map(|[a, b]| [field(a), field(b)].join("\t")).collect();
        let reading = read(&lines.join("\r\n")).unwrap();
        let expected: Vec<_> = rows.iter().map(|[a, b]| (&**a, &**b)).collect();
        prop_assert_eq!(pairs(&reading), expected);
    }

    #[test]
    fn any_text_gives_whole_pairs_or_an_error_that_names_the_file(text in "[aé\"\t\r\n ]{0,12}") {
        match read(&text) {
            Ok(reading) => {
                prop_assert!(pairs(&reading).iter().all(|(a, b)| !a.is_empty() && !b.is_empty()));
            }
            Err(error) => prop_assert!(error.to_string().contains("data.txt")),
        }
    }
}
