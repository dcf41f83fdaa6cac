//! Tab-separated and line-aligned files.

use adapbridge_lab::corpus::Dropped;

use super::*;

fn read(text: &str) -> Result<Reading, CorpusError> {
    read_as("data.txt", text, "")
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
        "gap.src and gap.tgt: 2 pairs kept, 1 dropped, of 3 read\n  \
         format: line-aligned files\n  \
         dropped: 1 with an empty context (first at line 2)\n  \
         header: none\n  \
         first pair: first → eins\n  \
         2 contexts, 1.00 replies a context, at most 1"
    );
    let dropped = read("a\tb\nc\t\nd\t \n").unwrap().dropped;
    assert_eq!(
        dropped[&DropReason::EmptyReply],
        Dropped { count: 2, first_line: 2, first_file: 0 }
    );
}

#[test]
fn uneven_files_give_both_names_and_counts() {
    assert_fails(read_samples(&["uneven.src", "uneven.tgt"]), &["uneven.src has 3", "tgt has 2"]);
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
    let picked = read_as("data", text, "columns=[2,4]").unwrap();
    assert_eq!(pairs(&picked), [("Hi.", "Hallo!"), ("Run!", "Lauf!")]);
    assert_fails(read_as("data", text, "columns=[2,5]"), &["from 1 to 4"]);
    assert_eq!(pairs(&read("a\tb\t\nc\td\t\n").unwrap()), [("a", "b"), ("c", "d")]);
}

#[test]
fn picked_columns_override_a_header_which_is_still_no_pair() {
    let reading = read_as("data", b"source\ttarget\nHi.\tHallo!\n", "columns=[2,1]").unwrap();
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
fn a_file_without_pairs_is_an_error() {
    for text in ["", "\n\t\n", "context\treply\n", "a\t\n"] {
        assert_fails(read(text), &["data.txt", "empty"]);
    }
}

#[test]
fn pairs_above_a_header_are_not_taken_for_titles() {
    assert_fails(read("a\tb\nquestion\tanswer\nc\td\n"), &["line 2", "looks like the header"]);
}
