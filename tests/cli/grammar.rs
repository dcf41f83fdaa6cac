//! The exposure measures, in each place that shows them.

use crate::rig::*;

const KEYS: [&str; 7] = [
    "error_on_gold_greedy",
    "regret_greedy",
    "error_on_gold",
    "regret",
    "recovery",
    "valid_greedy",
    "valid_sampled",
];

#[test]
fn compare_evaluate_and_the_report_show_a_grammars_measures() {
    let scratch = Scratch::new();
    let compare =
        "compare --data grammar --preset micro --steps 800 --samplers teacher,noise --device cpu";
    let compared = &scratch.json(&format!("{compare} --set validations=2 --out race"))["samplers"];
    let (teacher, noise) = (&compared["teacher"], &compared["noise"]);
    assert!(number(&teacher["regret"]) > 5.0 * number(&teacher["error_on_gold"]), "{teacher}");
    assert!(number(&noise["recovery"]) > 2.0 * number(&teacher["recovery"]), "{compared}");

    let evaluate = "evaluate race/noise-seed1 --device cpu";
    let evaluated = scratch.json(evaluate);
    for key in KEYS {
        assert_eq!(number(&evaluated[key]), number(&noise[key]), "{key}");
    }
    let regret = format!("{:.3}", number(&noise["regret"]));
    for shown in [scratch.stdout(evaluate, ""), scratch.text("race/report.html")] {
        assert!(shown.contains("recovery") && shown.contains(&regret), "{shown}");
    }
    let log = scratch.text("race/noise-seed1/metrics.jsonl");
    assert_eq!(log.matches(r#""event":"grammar""#).count(), 2);
}

#[test]
fn other_data_has_g_and_r_only_against_a_truth_with_its_tokeniser() {
    let scratch = Scratch::trained(30);
    let alone = scratch.json("evaluate run --device cpu");
    assert!(KEYS.iter().all(|key| alone.get(key).is_none()), "{alone}");
    assert!(
        number(&alone["wrong_word"]["1"]) > 0.0 && alone["loops_in_references"] == 0.0,
        "{alone}"
    );
    assert_eq!(scratch.json("evaluate run --truth run --device cpu")["regret"], 0.0);

    let compared = scratch.json(&format!("compare {SMALL} --steps 5 --truth run --out weak"));
    let evaluated = scratch.json("evaluate weak/teacher-seed1 --truth run --device cpu");
    for key in &KEYS[..4] {
        assert!(
            number(&evaluated[key]) > 0.1 && evaluated[key] == compared["samplers"]["teacher"][key]
        );
    }
    assert!(scratch.text("weak/plots/error_by_position_greedy.svg").contains("adapbridge: own"));
    scratch.refuses(
        &format!("train {SMALL} --set tokenizer=char --truth run"),
        &["another tokeniser", "tokenizer=bpe"],
    );
    scratch.refuses("evaluate run --truth nowhere", &["truth", "nowhere"]);
}
