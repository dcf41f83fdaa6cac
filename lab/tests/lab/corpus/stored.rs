//! A run of release 0.1 finds the pairs that it was trained on.

use adapbridge_lab::corpus::Splits;

use super::*;

/// Files that read otherwise today, with the data hash in a checkpoint that release 0.1 made of
/// each.
const FILES: [(&str, u64); 4] = [
    ("context\treply\na\t1\nb\t2\ncontext\treply\nc\t3\n", 0x95e4_b978_4b67_bf28),
    ("message\tresponse\na\t1\nb\t2\nc\t3\n", 0xe877_108c_851c_d4b0),
    ("a\t1\nquestion\tanswer\nb\t2\nc\t3\n", 0x3e33_edf6_1b36_5e67),
    ("a\t1\n\u{feff}b\t2\nc\t3\n", 0x36ef_4b08_fbf7_5f6f),
];

fn load(text: &str, hash: u64) -> Result<Splits, CorpusError> {
    corpus::load_stored(&data(""), |other| other == hash, folder(&[("data", text)]), |_| ())
}

#[test]
fn a_stored_run_keeps_its_pairs() {
    for (text, hash) in FILES {
        assert_eq!(load(text, hash).unwrap().fingerprint(), hash, "{text}");
    }
}

#[test]
fn any_other_run_gets_the_pairs_of_today() {
    for (text, hash) in FILES {
        assert_eq!(load(text, !hash), corpus::load(&data(""), folder(&[("data", text)]), |_| ()));
    }
}
