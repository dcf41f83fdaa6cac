//! CSV, as spreadsheets save it and as people type it.

use proptest::prelude::*;

use super::*;
use crate::fixtures::quick;

fn read(text: &str) -> Result<Reading, CorpusError> {
    read_as("data.csv", text, "")
}

#[test]
fn the_separator_is_the_one_that_the_header_or_the_rows_show() {
    for text in [
        "a b,\"c, d\"\ne,f\n",
        "a b;c, d\ne;f\n",
        "a b\tc, d\ne\tf\n",
        "Answer;Question\nc, d;a b\nf;e",
        "Input text:,Target-Text\na b,\"c, d\"\ne,f\n",
        "sep=;\r\na b;c, d\r\ne;f\r\n",
        "prompt, reply\na b, \"c, d\" \ne , f\n",
        ",source,target\n0,a b,\"c, d\"\n1,e,f\n",
        "Our pairs,,\nMade on,Monday,\n,,\ncontext,response,\na b,\"c, d\",\n,,\ne,f,\n",
    ] {
        assert_eq!(pairs(&read(text).unwrap()), [("a b", "c, d"), ("e", "f")], "{text}");
    }
}

#[test]
fn a_header_shows_the_separator_under_any_name() {
    for name in ["/dev/stdin", "data.txt", "data.tsv"] {
        for text in ["context,response\na,b\n", "Question;Réponse\ra;b\r", "en;fr\na;b"] {
            assert_eq!(pairs(&read_as(name, text, "").unwrap()), [("a", "b")], "{name}: {text}");
        }
    }
    assert_fails(read_as("data.txt", "a,b\n", ""), &["no tab", "--separator comma"]);
    assert_eq!(pairs(&read_as("data.txt", "a,b\n", "separator=comma").unwrap()), [("a", "b")]);
}

#[test]
fn typed_lines_with_further_commas_can_be_cut_once() {
    let text = "How are you?, Fine, thanks.\nWell, Tom, is it late?, No.\nhi,hello\n";
    assert_fails(read(text), &["--separator one-comma"]);
    assert_eq!(
        shown(&read_as("data.csv", text, "separator=one-comma").unwrap()),
        ["How are you? > Fine, thanks.", "Well, Tom, is it late? > No.", "hi > hello"]
    );
}

#[test]
fn rows_that_either_separator_would_cut_are_not_guessed_at() {
    assert_fails(read("a, b;c\nd;e, f\n"), &["commas or at semicolons", "header"]);
}

#[test]
fn a_broken_row_gives_its_line() {
    assert_fails(read("a,b\nhow?,fine, thanks\nc,d\n"), &["line 2", "stray or missing comma"]);
    assert_fails(read("context,reply\na,b\nc,\"open\nd,e\n"), &["line 3", "not closed"]);
    assert_fails(read("context,reply\n\"hi,\" she said,b\n"), &["line 2", "written twice"]);
}

#[test]
fn joined_exports_lose_their_headers_and_byte_order_marks() {
    for export in
        ["\u{feff}context,response\r\na,b\r\n", "\u{feff}\"context\",\"reply\"\n\"a\",\"b\"\n"]
    {
        let reading = read(&export.repeat(3)).unwrap();
        assert_eq!(pairs(&reading), [("a", "b"); 3]);
        assert_eq!(dropped(&reading), [(DropReason::RepeatedHeader, 2)]);
    }
}

proptest! {
    #![proptest_config(quick())]

    #[test]
    fn what_a_csv_library_wrote_comes_back(
        rows in prop::collection::vec(["[x\"][a\" ,;\t\r\n]{0,6}y", "x[é\" ,;\t\n]{0,6}[y\"]"], 1..6),
        separator in prop::sample::select(&b",;\t"[..]),
        quote_all in any::<bool>(),
    ) {
        let style = if quote_all { ::csv::QuoteStyle::Always } else { ::csv::QuoteStyle::Necessary };
        let mut writer =
            ::csv::WriterBuilder::new().delimiter(separator).quote_style(style).from_writer(Vec::new());
        writer.write_record(["context", "response"]).unwrap();
        writer.write_record(["say \"hi\"", "hi"]).unwrap();
        rows.iter().for_each(|row| writer.write_record(row).unwrap());
        let reading = read_as("data.csv", writer.into_inner().unwrap(), "").unwrap();
        let expected: Vec<_> = rows.iter().map(|[a, b]| (&**a, &**b)).collect();
        prop_assert_eq!(&pairs(&reading)[1..], expected);
    }

    #[test]
    fn any_text_gives_whole_pairs_or_an_error_that_names_the_file(
        text in "[aé\",;:\t\r\n \\[\\]{}]{0,14}",
        name in "data\\.(csv|tsv|json|other)",
    ) {
        match read_as(&name, &text, "") {
            Ok(reading) => {
                prop_assert!(pairs(&reading).iter().all(|(a, b)| !a.is_empty() && !b.is_empty()));
            }
            Err(error) => prop_assert!(error.to_string().contains(&name)),
        }
    }
}
