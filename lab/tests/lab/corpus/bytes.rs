//! Encodings, gzip and the limits.

use adapbridge_lab::corpus::limits::{self, LARGEST_FILE, LONGEST_LINE, LONGEST_TEXT};

use super::*;

const SAME: [&str; 7] = [
    "clean.tsv",
    "same-bom-crlf.tsv",
    "same-header-blank-rows.tsv",
    "same-utf16.txt",
    "same-comma.csv",
    "same-semicolon-title.csv",
    "same-grouped.jsonl",
];

#[test]
fn every_spelling_of_the_clean_file_gives_its_four_pairs() {
    for name in SAME {
        assert_eq!(pairs(&read_samples(&[name]).unwrap()), CLEAN, "{name}");
    }
    assert_eq!(pairs(&read_samples(&["same-aligned.src", "same-aligned.tgt"]).unwrap()), CLEAN);
}

#[test]
fn gzip_of_several_members_reads_alike_under_any_name() {
    for name in SAME {
        let bytes = sample(name);
        let (first, second) = bytes.split_at(bytes.len() - 5);
        let packed = [gzip(first), gzip(second)].concat();
        for name in [name.into(), format!("{name}.gz"), format!("{name}.gz").to_uppercase()] {
            assert_eq!(pairs(&read_as(&name, &packed, "").unwrap()), CLEAN, "{name}");
        }
    }
}

#[test]
fn a_cut_gzip_file_is_not_a_shorter_corpus() {
    let packed = gzip(sample("clean.tsv"));
    for end in [2, 20, packed.len() - 1] {
        assert_fails(read_as("data.gz", &packed[..end], ""), &["data.gz", "damaged or cut"]);
    }
}

#[test]
fn a_bad_byte_gives_the_file_the_line_and_the_remedy() {
    assert_fails(read_samples(&["bad-byte.tsv"]), &["bad-byte.tsv", "line 2", "--encoding"]);
    let late = ["a\tb\n".repeat(200_000).as_bytes(), b"caf\xe9\tb\n"].concat();
    assert_fails(read_as("data", late, ""), &["line 200001"]);
    let json = b"[\"a\", \"b\"]\n[\"\xc4\xe3\xba\xc3\", \"b\"]\n";
    assert_fails(read_as("data.jsonl", json, ""), &["line 2", "--encoding"]);
    assert_fails(read_as("data", b"a\0\t\0b\0\n\0", ""), &["--encoding utf-16le"]);
    assert_fails(read_as("data", b"a\tb", "encoding=klingon"), &["klingon", "--encoding"]);
}

#[test]
fn the_named_encoding_is_used_unless_a_byte_order_mark_says_otherwise() {
    for (bytes, encoding, context) in [
        (&b"caf\xe9\tb"[..], "windows-1252", "café"),
        (b"caf\xe9\tb", "latin-1", "café"),
        (b"\xc4\xe3\xba\xc3\tb", "GBK", "你好"),
        (b"\xef\xbb\xbfcaf\xc3\xa9\tb", "gbk", "café"),
        (b"cafe\xcc\x81\tb", "utf-8", "café"),
    ] {
        let reading = read_as("data", bytes, &format!("encoding={encoding}")).unwrap();
        assert_eq!(pairs(&reading), [(context, "b")]);
    }
}

#[test]
fn characters_and_line_ends_survive_being_read_in_blocks() {
    // Eleven bytes a row, so the blocks end at every kind of place.
    let rows = 300_000;
    let reading = read_as("data", "你é\téx\r\n".repeat(rows), "").unwrap();
    assert!(pairs(&reading) == vec![("你é", "éx"); rows]);
}

#[test]
fn other_formats_are_named_and_not_read_as_text() {
    for (bytes, format) in [
        (&b"PK\x03\x04\ta"[..], "workbook"),
        (b"BZh91AY&SY\ta", "bzip2"),
        (b"\x28\xb5\x2f\xfd\ta", "Zstandard"),
        (b"PAR1\x15\ta", "Parquet"),
        (&gzip(gzip("a\tb")), "gzip inside gzip"),
    ] {
        assert_fails(read_as("data", bytes, "encoding=windows-1252"), &["data", format]);
    }
}

#[test]
fn lines_that_end_in_cr_alone_read_as_clean_ones() {
    for name in ["clean.tsv", "same-comma.csv", "same-grouped.jsonl"] {
        let text =
            String::from_utf8(sample(name)).unwrap().replace("\r\n", "\n").replace('\n', "\r");
        assert_eq!(pairs(&read_as(name, text, "").unwrap()), CLEAN, "{name}");
    }
    assert_fails(read_as("data", "a\tb\r".repeat(100_000) + "c\r", ""), &["line 100001"]);
}

#[test]
fn json_values_survive_being_read_in_blocks() {
    // A row has an odd length, so the blocks end at many places in one.
    let (row, rows) =
        (r#"{"context": "\ud83d\ude00é", "n": true, "response": -1.25e3 },"#, 200_000);
    let reading = read_as("data.json", format!("[{}[1, 2]]", row.repeat(rows)), "").unwrap();
    assert!(pairs(&reading)[..rows] == vec![("😀é", "-1250.0"); rows]);
}

#[test]
fn a_text_may_be_as_long_as_the_limit_and_no_longer() {
    let file = |bytes| format!("a\tb\nc\t{}\n", "x".repeat(bytes));
    assert_eq!(read_as("data", file(LONGEST_TEXT), "").unwrap().pairs.len(), 2);
    assert_fails(read_as("data", file(LONGEST_TEXT + 1), ""), &["line 2", "reply", "1 MiB"]);
}

#[test]
fn an_endless_line_or_record_is_refused_at_the_limit() {
    for (start, what) in [("a\tb\n", "the line"), ("[\"a\", \"b\"]\n[\"", "the record")] {
        let endless = |_: &str| Ok(Box::new(start.as_bytes().chain(io::repeat(b'x'))) as _);
        let limit = format!("{} MiB", LONGEST_LINE >> 20);
        assert_fails(corpus::load(&data(""), endless, |_| ()), &["line 2", what, &limit]);
    }
}

#[test]
fn a_gzip_file_that_swells_is_refused_before_its_end() {
    let member = gzip("a\tb\n".repeat(1 << 20));
    assert_fails(read_as("data.gz", member.repeat(1000), ""), &["data.gz", "once unpacked"]);
    assert_eq!(limits::check_file_size("data", LARGEST_FILE), Ok(()));
    assert_fails(limits::check_file_size("data", LARGEST_FILE + 1), &["64 GiB"]);
}

#[test]
fn json_may_nest_as_deeply_as_the_limit_and_no_deeper() {
    let file = |levels: usize| {
        let (open, close) = ("[".repeat(levels), "]".repeat(levels));
        format!(r#"{{"context": "a", "response": "b", "notes": {open}{close}}}"#)
    };
    assert!(read_as("data.jsonl", file(limits::DEEPEST_JSON), "").is_ok());
    assert_fails(read_as("data.jsonl", file(limits::DEEPEST_JSON + 1), ""), &["127 levels"]);
    assert_fails(read_as("data.json", "[".repeat(1 << 20), ""), &["127 levels"]);
}
