use adapbridge_lab::{
    experiment::Tokenize,
    metrics::{
        Estimate, Measure,
        exposure::{AtPosition, Errors},
        outcome::Outcome,
    },
    table::{self, Cell, Scoring, Table},
};
use proptest::prelude::*;
use serde_json::{Value, json};
use unicode_width::UnicodeWidthStr;

use crate::fixtures::{assert_close, exported, outcome, quick, strings};

fn two_seeds() -> [Outcome; 4] {
    [
        outcome("teacher", 1, 20.0, "no"),
        outcome("adapbridge", 1, 30.0, "see you at noon"),
        outcome("teacher", 2, 22.0, "no"),
        outcome("adapbridge", 2, 30.0, "see you at noon"),
    ]
}

#[test]
fn each_score_is_under_its_own_name() {
    let table = table::results(&[outcome("teacher", 1, 20.0, "no")]);
    assert_eq!(
        table.header.join(" "),
        "sampler PPL BLEU-2 BLEU-4 Distinct-1 Distinct-2 AH-BLEU-2 accepted changed new tokens/s"
    );
    assert_eq!(
        table.text_rows()[0].join(" "),
        "teacher 20.00 1.00 2.00 3.00 4.00 5.00 7.0 8.0 9.0 1234"
    );
}

#[test]
fn seeds_become_a_mean_and_an_interval_and_notes_give_the_rest() {
    let mut outcomes = two_seeds();
    for run in [1, 3] {
        outcomes[run].experiment.sampler.settings.insert("k".into(), 5.into());
    }
    let table = table::results(&outcomes);
    // The standard error of 20 and 22 is 1, and t is 12.706 for one degree of freedom.
    assert_eq!(table.text_rows()[0][..2], ["teacher", "21.00 ± 12.71"]);
    assert_eq!(table.text_rows()[1][..2], ["adapbridge", "30.00 ± 0.00"]);
    let notes = table.all_notes().join("\n");
    for part in ["cpu", "13a", "adapbridge: k=5"] {
        assert!(notes.contains(part), "{notes}");
    }
}

#[test]
fn json_has_means_seeds_intervals_and_p_values() {
    let samplers = &table::comparison_json(&two_seeds())["samplers"];
    let teacher = &samplers["teacher"];
    assert_eq!([&teacher["ppl"], &teacher["steps"]], [&json!(21.0), &json!(100)]);
    assert_eq!([&teacher["device"], &teacher["seeds"]], [&json!("cpu"), &json!([1, 2])]);
    assert_close(teacher["intervals"]["ppl"].as_f64().unwrap(), 12.706205);
    assert_eq!(teacher["p_values"], json!({}));
    assert_eq!(samplers["adapbridge"]["p_values_over"], "seeds");
    assert_eq!(samplers["adapbridge"]["differences"]["ppl"]["mean"], 9.0);
    let one_seed = &table::comparison_json(&two_seeds()[..2])["samplers"]["adapbridge"];
    assert_eq!(
        [&one_seed["p_values_over"], &one_seed["differences"]],
        [&json!("contexts"), &json!({})]
    );
    assert_close(one_seed["p_values"]["bleu4"].as_f64().unwrap(), 1.0 / 1001.0);
}

#[test]
fn every_measure_is_read_from_its_own_json_key_and_is_in_the_manual() {
    /// Gives every number in a summary a value of its own.
    fn renumber(value: &mut Value, next: &mut u32) {
        match value {
            Value::Object(fields) => fields.values_mut().for_each(|field| renumber(field, next)),
            Value::Number(_) => (*value, *next) = (json!(*next), *next + 1),
            _ => {}
        }
    }
    let mut run = outcome("teacher", 1, 20.0, "no");
    let mut summary = json!(run.summary);
    for measure in Measure::ALL.iter().filter(|measure| measure.of(&run.summary).is_none()) {
        *measure.key.split('.').fold(&mut summary, |value, key| &mut value[key]) = json!(0);
    }
    renumber(&mut summary, &mut 1);
    run.summary = serde_json::from_value(summary).unwrap();

    let (json, manual) = (table::summary_json(&run), include_str!("../../../docs/metrics.md"));
    let csv = exported(std::slice::from_ref(&run), "results.csv");
    let header: Vec<&str> = csv.lines().next().unwrap().split(',').collect();
    for measure in Measure::ALL {
        let printed = json.pointer(&format!("/{}", measure.key.replace('.', "/"))).unwrap();
        assert_eq!(measure.of(&run.summary).unwrap(), printed.as_f64().unwrap(), "{}", measure.key);
        assert!(header.contains(&measure.name), "{}", measure.name);
        assert!(manual.contains(&format!("`{}`", measure.key)), "{}", measure.key);
    }
}

#[test]
fn replies_stand_side_by_side() {
    let table = table::replies(&two_seeds(), 2);
    assert_eq!(table.header, ["context", "a reference", "teacher", "adapbridge"]);
    assert_eq!(table.text_rows()[1], ["context 10", "see you at noon", "no", "see you at noon"]);
    assert_eq!(table::replies(&two_seeds(), 99).rows.len(), 20);
    assert!(table::replies(&[], 5).rows.is_empty() && table::results(&[]).rows.is_empty());
}

#[test]
fn systems_are_tested_against_the_first() {
    let (scores, p) = (two_seeds()[0].summary.text, json!({ "bleu2": 0.25 }));
    let p = serde_json::from_value(p).unwrap();
    let scoring = Scoring::new(&[strings(&["x", "y"])], Tokenize::Space, true);
    let [paper, more] =
        table::systems(&strings(&["a", "b"]), &[scores; 2], &[p], &Default::default(), &scoring);
    assert_eq!(paper.text_rows()[1].join(" "), "b 1.00 2.00 3.00 4.00 5.00");
    assert!(
        paper.notes[0].contains("space") && paper.notes[1].contains("b against a: BLEU-2 0.250")
    );
    assert_eq!(more.text_rows()[1][..3], ["b", "6.00", "100.0"]);
    assert!(more.header.contains(&"Distinct-2 per pair".into()));
    assert!(more.notes[0].contains("nrefs:2|case:lc|eff:no|tok:13a|smooth:exp"));
}

#[test]
fn a_variant_is_tested_on_the_seeds_that_both_ran_and_states_how_it_differs() {
    let mut late = outcome("late", 2, 9.0, "see you at noon");
    (late.experiment.sampler.name, late.experiment.clock.start) = ("teacher".into(), 0.75);
    let teachers =
        [outcome("teacher", 1, 9.0, "no"), outcome("teacher", 2, 9.0, "see you at noon")];
    let notes = table::results(&[&teachers[..], &[late]].concat()).all_notes().join("\n");
    for part in ["late: sampler=teacher start=0.75", "(teacher 2, late 1)", "teacher: BLEU-2 1.000"]
    {
        assert!(notes.contains(part), "{notes}");
    }
}

#[test]
fn a_truth_adds_a_table_and_keys_in_the_json() {
    let mut outcomes = two_seeds();
    assert_eq!(table::all(&outcomes).len(), 3);
    for run in &mut outcomes {
        let regret = Some(f64::from(run.experiment.seed));
        let errors = Errors { regret, error_on_gold: Some(0.5), ..Default::default() };
        run.summary.exposure.by_position = vec![AtPosition { errors, ..Default::default() }];
        run.summary.exposure.errors = errors;
    }
    let (title, table) = table::all(&outcomes).remove(3);
    assert_eq!((title, table.header.join(" ")), ("Exposure bias", "sampler G R R-G".into()));
    assert_eq!(table.text_rows()[0][2..], ["1.500 ± 6.353", "1.000 ± 6.353"]);
    assert!(table.all_notes().concat().contains("sampled text shows no clear exposure bias"));
    let teacher = &table::comparison_json(&outcomes)["samplers"]["teacher"];
    assert_eq!([&teacher["regret"], &teacher["by_position"][0]["regret"]], [&json!(1.5); 2]);
}

#[test]
fn a_spreadsheet_gets_numbers_with_their_margins_apart() {
    let csv = exported(&two_seeds(), "results.csv");
    let lines: Vec<&str> = csv.lines().collect();
    assert!(lines[0].starts_with("sampler,PPL,PPL margin,BLEU-2,"), "{csv}");
    assert!(lines[1].starts_with("teacher,21.000000,12.706205,1.000000,"), "{csv}");
    assert!(
        lines[1].contains(",,,,,,,2,100,") && lines[2].contains(",9.000000,12.706205,"),
        "{csv}"
    );
}

#[test]
fn users_text_stays_text_in_every_format() {
    let with_margin = Cell::estimate(Some(Estimate { mean: 2.0, margin: Some(1.0) }), 0);
    let rows = [
        ["[a](b)|<i>\n\\x_%".into(), Cell::number(-1.5, 1)],
        ["@SUM(1), \"é\"".into(), with_margin],
    ];
    let table = Table::new(["=name", "score"], rows).with_notes(["1. see http://x"]);
    let csv = "\u{feff}'=name,score,score margin\n\"[a](b)|<i>\n\\x_%\",-1.5,\n\"'@SUM(1), \"\"é\"\"\",2,1\n";
    assert_eq!(table.to_csv(), csv);
    let markdown = table.to_markdown();
    assert!(
        markdown.contains("| --- | --: |\n| \\[a\\](b)\\|\\<i\\> \\\\x\\_% | -1.5 |"),
        "{markdown}"
    );
    assert!(markdown.ends_with("\n\n- 1\\. see http\\://x\n"), "{markdown}");
    let latex = table.to_latex("50%");
    let row = r"{[}a{]}(b)\textbar{}\textless{}i\textgreater{} \textbackslash{}x\_\% & -1.5 \\";
    assert!([row, r"2 $\pm$ 1", r"\caption{50\%}", "{lr}"].iter().all(|part| latex.contains(part)));
}

#[test]
fn text_that_looks_like_a_number_is_still_text() {
    let table = Table::new(["context", "reply"], [["how many?", "2 ± 1"], ["and you?", "–"]]);
    assert_eq!(table.to_csv(), "\u{feff}context,reply\nhow many?,2 ± 1\nand you?,–\n");
    assert!(!table.to_html("Replies").contains("number"));
}

#[test]
fn a_terminal_aligns_wide_characters_and_numbers() {
    let rows = [("你好吗", 1.5), ("a\x1b[2J", 10.0)].map(|(a, b)| [a.into(), Cell::number(b, 1)]);
    let table = Table::new(["name", "score"], rows).with_notes(["a\nnote"]);
    let expected = "name    score\n------  -----\n你好吗    1.5\na\u{fffd}[2J    10.0\n\na note";
    assert_eq!(table.to_string(), expected);
}

#[test]
fn margins_that_do_not_all_fit_beside_their_means_all_stand_under_them() {
    let cell = |mean: f64| Cell::estimate(Some(Estimate { mean, margin: Some(2.0 * mean) }), 2);
    let row = [vec![cell(1.0); 2], vec![cell(1000.0); 8]].concat();
    let text = Table::new(["x"; 10], [row]).to_string();
    let margins: Vec<usize> = text.lines().map(|line| line.matches('±').count()).collect();
    assert_eq!(margins, [0, 0, 0, 10], "{text}");
}

proptest! {
    #![proptest_config(quick())]

    #[test]
    fn long_cells_wrap_and_lose_nothing(row in prop::collection::vec("[a好 \r\x07-]{0,150}", 1..6)) {
        let letters = |text: &str| text.matches(['a', '好']).count();
        let expected = letters(&row.concat());
        let text = Table::new(vec!["x"; row.len()], [row]).to_string();
        prop_assert_eq!(letters(&text), expected);
        for line in text.split('\n') {
            prop_assert!(line.width() <= 120 && !line.contains(char::is_control), "{line:?}");
        }
    }
}
