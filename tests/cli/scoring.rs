use crate::rig::*;

#[test]
fn score_gives_nltks_values() {
    let scratch = Scratch::new();
    scratch.write("short", "a b d\n");
    scratch.write("full", "a b c d\n");
    assert!(
        (number(&scratch.json("score --hyp short --ref full")["bleu2"]) - 50.6664).abs() < 1e-4
    );
    scratch.write("both", "a b c d\ne\n");
    let scores = scratch.json("score --hyp both --ref both --tokenize space");
    assert!(
        (number(&scores["bleu2"]) - 86.6025).abs() < 1e-4
            && (number(&scores["bleu4"]) - 70.7107).abs() < 1e-4
    );
    assert!(scratch.stdout("score --hyp both --ref both", "").contains("13a"));
}

#[test]
fn a_second_system_gets_p_values() {
    let scratch = Scratch::new();
    scratch.write("right", "one two three four\n".repeat(30));
    scratch.write("wrong", "\n".repeat(30));
    let scores = scratch.json("score --hyp right --hyp wrong --ref right");
    assert_eq!(number(&scores["systems"]["wrong"]["bleu2"]), 0.0);
    assert_eq!(number(&scores["systems"]["wrong"]["p_values"]["bleu2"]), 1.0 / 1001.0);
}

#[test]
fn files_that_do_not_line_up_are_refused() {
    let scratch = Scratch::new();
    scratch.write("two", "a\nb\n");
    scratch.write("three", "a\nb\nc\n");
    scratch.write("gap", "a\n\n");
    scratch.write("nothing", "");
    scratch.refuses("score --hyp two --ref three", &["two has 2 lines", "three has 3"]);
    scratch.refuses("score --hyp two --ref gap", &["line 2", "gap"]);
    scratch.refuses("score --hyp nothing --ref two", &["nothing is empty"]);
}

#[test]
fn files_as_windows_saves_them_score_as_clean_ones() {
    let scratch = Scratch::new();
    scratch.write("replies", "the café is open\nsee you at noon\n");
    scratch.write("clean", "the café is shut\nsee you at noon\n");
    let saved = "\u{feff}the cafe\u{301} is shut \r\nsee you at noon";
    scratch.write("marked", saved);
    scratch.write("wide", saved.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    let [clean, marked, wide] = ["clean", "marked", "wide"]
        .map(|name| scratch.json(&format!("score --hyp replies --ref {name}")));
    assert!(clean == marked && clean == wide, "{clean} {marked} {wide}");
    let signature = clean["sacrebleu_signature"].as_str().unwrap();
    assert!(signature.starts_with("nrefs:1|case:mixed|eff:no|tok:13a|smooth:exp|"));
}

#[test]
fn lines_that_share_a_context_are_one_reply_with_all_their_references() {
    let scratch = Scratch::new();
    scratch.write("contexts", "x\ny\nx\n");
    scratch.write("replies", "a b c\nd e\na b c\n");
    scratch.write("references", "p q r\nD E\na b c\n");
    let command = "score --hyp replies --ref references --contexts contexts --lowercase";
    let scores = scratch.json(command);
    let figures = ["bleu2", "dist1", "dist1_per_pair"].map(|key| number(&scores[key]));
    assert_eq!(figures, [100.0, 100.0, 62.5]);
}
