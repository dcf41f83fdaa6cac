//! A header is dropped or asked about, and never becomes a pair.

use super::*;

const ROWS: &str = "Is it late?,By ten minutes.\nWho is there?,Only me.\nWhere to?,Home.\n";

fn read(first: &str, settings: &str) -> Result<Reading, CorpusError> {
    read_as("data.csv", format!("{first}\n{ROWS}"), settings)
}

#[test]
fn a_row_of_usual_names_is_a_header() {
    for (name, count) in [("header-languages.csv", 5), ("header-plural.csv", 6)] {
        assert_eq!(read_kind(name, "").unwrap().pairs.len(), count);
    }
    for first in [
        "Question,Réponse",
        "Frage,Antwort",
        "问题,回答",
        "eng,spa",
        "text,summary",
        "sentence1,sentence2",
        "Source Sentence,Target Sentence",
        "Q,A",
        "0,1",
        "Question,Rebuttal",
        "My pairs,\n,\nEnglish,French",
    ] {
        let reading = read(first, "").unwrap_or_else(|error| panic!("{first}: {error}"));
        assert_eq!(shown(&reading)[0], "Is it late? > By ten minutes.", "{first}");
    }
    assert_eq!(shown(&read("Answer,Riddle", "").unwrap())[0], "By ten minutes. > Is it late?");
    let numbered =
        read_as("data.csv", "id,English,French,Remarks\n1,Go.,Va.,Too short.\n", "").unwrap();
    assert_eq!(shown(&numbered), ["Go. > Va."]);
}

#[test]
fn other_names_above_sentences_are_asked_about() {
    for first in ["Kysymys,Vastaus", "claim,rebuttal", "上联,下联"] {
        assert_fails(read(first, ""), &["line 1", "--header", "--no-header"]);
        assert_eq!(read(first, "header=yes").unwrap().pairs.len(), 3);
        assert_eq!(read(first, "header=no").unwrap().pairs.len(), 4);
    }
    assert_eq!(read("context,response", "header=no").unwrap().pairs.len(), 4);
}

#[test]
fn a_short_first_pair_stays_a_pair() {
    for first in [
        "hi,hello",
        "Hi,no",
        "Go.,Va !",
        "Good question,Thank you",
        "你好,你好",
        "where are you,at home",
    ] {
        assert_eq!(
            read(first, "").unwrap_or_else(|error| panic!("{error}")).pairs.len(),
            4,
            "{first}"
        );
    }
    let words = read_as("data.tsv", "cat\tchat\ndog\tchien\nanswer\tréplique\nhat\tchapeau\n", "");
    assert_eq!(words.unwrap().pairs.len(), 4);
}

#[test]
fn row_numbers_and_labels_are_no_contexts() {
    assert_fails(read_kind("index-and-text.csv", ""), &["row numbers", "architecture=decoder"]);
    for text in [
        "1,one\n2,two\n3,three\n",
        "speaker,text\nA,Hi there.\nB,Hello.\n",
        "text,label\nGood.,pos\n",
    ] {
        assert_fails(read_as("data.csv", text, ""), &["row numbers or labels", "--columns 1,2"]);
        assert!(read_as("data.csv", text, "columns=1,2").is_ok());
    }
}
