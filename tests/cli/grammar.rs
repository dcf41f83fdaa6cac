//! The exposure measures, in each place that shows them.

use crate::rig::*;

const KEYS: [&str; 7] = [
    "accuracy_on_gold",
    "accuracy_on_own",
    "error_on_gold",
    "regret",
    "recovery",
    "valid_greedy",
    "valid_sampled",
];

#[test]
fn compare_evaluate_and_the_report_show_a_grammars_measures() {
    let scratch = Scratch::new();
    let compare = "compare --data grammar --steps 800 --samplers teacher,noise --device cpu";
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
fn other_data_has_accuracy_by_position_and_no_truth() {
    let scores = Scratch::trained(30).json("evaluate run --device cpu");
    let (any, grammars) = KEYS.split_at(2);
    assert!(any.iter().all(|key| number(&scores[key]) > 0.0), "{scores}");
    assert!(grammars.iter().all(|key| scores.get(key).is_none()), "{scores}");
    // Five tokens and the end.
    assert_eq!(scores["by_position"].as_array().unwrap().len(), 6);
}
