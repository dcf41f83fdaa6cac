//! Trained runs under other decoding: `evaluate` on a comparison, `chat`, and scores.

use serde_json::Value;

use crate::rig::*;

#[test]
fn evaluate_scores_a_comparison_as_training_under_that_decoding_would_and_overwrites_nothing() {
    let (scratch, decoding) = (Scratch::new(), "--top-k 3 --no-repeat 2 --mbr 4");
    let compare = format!("compare {SMALL} --steps 20 --seeds 2");
    let greedy = scratch.json(&format!("{compare} --out greedy"));
    let before = scratch.snapshot("greedy");
    let evaluate = format!("evaluate greedy {decoding} --device cpu");
    let (again, trained) =
        (scratch.json(&evaluate), scratch.json(&format!("{compare} {decoding}")));
    for key in ["bleu2", "relevance", "differences", "p_values", "decoding", "controls"] {
        assert_eq!(
            again["samplers"]["adapbridge"][key], trained["samplers"]["adapbridge"][key],
            "{key}"
        );
    }
    assert_ne!(again["samplers"]["teacher"]["dist2"], greedy["samplers"]["teacher"]["dist2"]);
    assert!(scratch.stdout(&evaluate, "").contains("MBR over 4 samples at temperature 1, top-k 3"));
    let name = "top_k=3,no_repeat=2,mbr=4";
    assert_eq!(scratch.names("greedy/evaluations"), [1, 2].map(|it| format!("{name}-{it}")));
    let after = scratch.snapshot("greedy");
    assert!(before.iter().all(|(file, bytes)| after[file] == *bytes));

    scratch.refuses("evaluate greedy --seed 2", &["own seeds"]);
    scratch.refuses("evaluate greedy --top-p 2", &["top_p"]);
    std::fs::remove_file(scratch.path("greedy/teacher-seed2/model.safetensors")).unwrap();
    scratch.refuses("evaluate greedy", &["teacher-seed2 is not finished"]);
}

#[test]
fn chat_shows_what_generate_would_for_each_run_and_outlasts_a_line_that_it_cannot_read() {
    let scratch = Scratch::new();
    scratch.run(&format!("compare {SMALL} --steps 60 --out both")).success();
    let shown = scratch.stdout("chat both --device cpu", "красный кот\n\nred cat\n");
    let last: Vec<&str> = shown.trim_end().lines().rev().take(3).collect();
    assert!(last[2].starts_with("teacher") && last[2].ends_with("adapbridge"), "{shown}");
    let replies = ["teacher", "adapbridge"]
        .map(|it| scratch.stdout(&format!("generate both/{it}-seed1"), "red cat\n"));
    assert!(
        last[0].starts_with(replies[0].trim()) && last[0].ends_with(replies[1].trim()),
        "{shown}"
    );
    scratch.refuses("chat both nowhere", &["nowhere"]);
}

#[test]
fn a_replys_score_is_the_mean_of_the_log_probabilities_that_inspect_gives_its_tokens() {
    let scratch = Scratch::new();
    scratch.run(&format!("train {SMALL} --steps 60 --set tokenizer=word --out run")).success();
    let shown = scratch.stdout("generate run --n-best 3 --scores", "red cat\n");
    let fields: Vec<&str> = shown.trim_end().split('\t').collect();
    let json: Value =
        serde_json::from_str(&scratch.stdout("generate run --n-best 3 --json", "red cat\n\n"))
            .unwrap();
    let scores: Vec<f64> = json["scores"][0].as_array().unwrap().iter().map(number).collect();
    assert!(
        scores.len() == 3
            && scores.is_sorted_by(|a, b| a > b)
            && json["scores"][1] == Value::Array(vec![])
    );
    for (field, score) in fields.chunks(2).zip(scores) {
        let mut inspect = scratch.command("inspect run --json");
        let inspected =
            inspect.args(["--context", "red cat", "--reply", field[0]]).output().unwrap();
        let inspected: Value = serde_json::from_slice(&inspected.stdout).unwrap();
        let logs: Vec<f64> = inspected["on_gold"]
            .as_array()
            .unwrap()
            .iter()
            .map(|it| number(&it["log_probability"]))
            .collect();
        assert!((logs.iter().sum::<f64>() / logs.len() as f64 - score).abs() < 1e-4);
        assert_eq!(field[1], format!("{score:.4}"));
    }
}

#[test]
fn a_stored_comparison_of_format_2_keeps_its_decoding() {
    let scratch = Scratch::new();
    scratch.bring_stored("comparison-2", "old", &[]);
    let scored = scratch.json("evaluate old --device cpu");
    assert_eq!([&scored["decoding"]["top_k"], &scored["decoding"]["no_repeat"]], [5, 3]);
    let log = scratch.text("old/teacher-seed1/metrics.jsonl");
    assert!(
        log.contains("validation") && number(&scored["samplers"]["teacher"]["relevance"]) > 0.0
    );
}
