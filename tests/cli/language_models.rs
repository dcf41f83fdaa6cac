//! Decoder-only models that are trained from scratch, on pairs and on plain text.

use crate::rig::*;

const DECODER: &str = "--set architecture=decoder";

#[test]
fn it_learns_pairs_and_every_decoder_finds_its_replies() {
    let scratch = Scratch::new();
    scratch
        .run(&format!("train {SMALL} {DECODER} --steps 300 --set dropout=0 --out run"))
        .success();
    for decoding in ["", "--beam 3", "--top-k 1", "--mbr 8", "--no-repeat 3"] {
        let replies =
            scratch.stdout(&format!("generate run --device cpu {decoding}"), "red cat\nblue pen\n");
        assert_eq!(replies, "The cat is red.\nThe pen is blue.\n", "{decoding}");
    }
}

#[test]
fn it_learns_plain_text_and_goes_on_from_a_prefix_without_ending() {
    let scratch = Scratch::new();
    let days = "Monday Tuesday Wednesday Thursday Friday Saturday Sunday";
    let line = |n| format!("{}week {n}\r\n\r\n", format!("{days} ").repeat(3));
    scratch.write("days.txt", (0..200).map(line).collect::<String>());
    let train = format!(
        "train --data days.txt --preset micro --device cpu {DECODER} --set tokenizer=word --steps 200 --out run"
    );
    assert!(scratch.stderr(&train).contains("plain text"));
    let reply =
        scratch.stdout("generate run --device cpu --set max_length=100", "week 7 Monday Tuesday\n");
    assert!(
        reply.starts_with("Wednesday Thursday Friday") && reply.split(' ').count() == 100,
        "{reply}"
    );
    assert!(number(&scratch.json("evaluate run --device cpu")["ppl"]) < 2.0);
    scratch.refuses("train --data days.txt", &["architecture=decoder"]);
}

#[test]
fn plain_text_is_cut_in_the_same_places_however_it_was_saved() {
    let scratch = Scratch::new();
    scratch.write("clean.txt", "Un café très serré. ".repeat(60));
    scratch.write("saved.txt", "Un cafe\u{301} tre\u{300}s\r\n  serre\u{301}.\r\n\r\n".repeat(60));
    let [clean, saved] = ["clean", "saved"]
        .map(|it| scratch.stdout(&format!("prepare --data {it}.txt --set kind=text --print"), ""));
    assert!(clean.lines().count() > 4 && clean == saved, "{clean}{saved}");
}

#[test]
fn every_method_trains_on_the_shipped_text_and_on_the_grammar() {
    let samplers = "teacher,scheduled,word-oracle,sentence-oracle,adapbridge,noise,slips,confidence,decoding-steps,parallel,reward";
    let small = "--preset micro --steps 16 --device cpu --set validations=0 --set test_size=4 --set valid_size=4";
    let scratch = Scratch::new();
    let scores = scratch.json(&format!("compare --data tales {small} --samplers {samplers}"));
    assert!(
        samplers.split(',').all(|it| number(&scores["samplers"][it]["ppl"]) < 256.0),
        "{scores}"
    );
    let scores = scratch.json(&format!("train --data grammar {small} {DECODER} --sampler distil"));
    assert!(number(&scores["regret"]) > 0.0);
}
