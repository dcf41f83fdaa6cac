//! Results say what they are, wherever they are shown.

use adapbridge_lab::{
    experiment::{Tokenize, TokenizerKind},
    metrics::outcome::{DataFacts, Outcome},
    report, table,
};
use serde_json::{Value, json};

use crate::fixtures::{exported, outcome};

/// A baseline and a variant of it, after `change` has made the variant.
fn pair(change: impl Fn(&mut Outcome)) -> [Outcome; 2] {
    let mut variant = outcome("teacher", 1, 3.25, "see you");
    variant.name = "variant".into();
    change(&mut variant);
    [outcome("teacher", 1, 20.0, "no"), variant]
}

fn variant_row(outcomes: &[Outcome]) -> String {
    table::results(outcomes).text_rows()[1].join(" ")
}

fn variant_json(outcomes: &[Outcome]) -> Value {
    table::comparison_json(outcomes)["samplers"]["variant"].take()
}

/// Requires `words` in each table in each format, in the spreadsheet, the report and the JSON.
#[track_caller]
fn assert_said_everywhere(outcomes: &[Outcome], words: &str) {
    let mut texts = vec![exported(outcomes, "results.csv"), report::html(outcomes)];
    texts.push(table::comparison_json(outcomes).to_string());
    for (title, table) in table::all(outcomes) {
        texts.extend([table.to_string(), table.to_markdown(), table.to_csv()]);
        texts.extend([table.to_latex(title), table.to_html(title)]);
    }
    for text in texts {
        assert!(text.replace("\n  ", " ").contains(words), "{words} in {text}");
    }
}

#[test]
fn sound_runs_have_no_warnings() {
    let json = variant_json(&pair(|_| {}));
    assert_eq!([&json["warnings"], &json["not_comparable"]], [&json!([]), &json!({})]);
    assert_eq!(json["collapsed"], false);
}

#[test]
fn what_is_wrong_with_the_data_is_counted_beside_the_scores() {
    let runs = pair(|run| {
        run.summary.replies_at_limit = 4;
        run.summary.data = DataFacts {
            training_pairs: 231,
            dropped_pairs: 669,
            test_contexts_in_training: Some(15),
            unknown_tokens: 42.5,
        };
    });
    for words in [
        "15 of the 20 test contexts were also trained on",
        "tokens are unknown to the tokeniser",
        "669 of 900 training pairs were dropped",
        "4 of 20 replies were cut",
    ] {
        assert_said_everywhere(&runs, words);
    }
    assert!(table::results(&runs).all_notes().iter().any(|it| it.starts_with("variant: 42.5%")));
    assert_eq!(table::summary_json(&runs[1])["warnings"].as_array().unwrap().len(), 4);
}

#[test]
fn a_result_that_an_earlier_release_stored_shows_and_says_what_it_cannot_know() {
    let stored = include_str!(
        "../../../tests/stored/browser-1/files/1798870389552-167513443/0/outcome.json"
    );
    let old: Outcome = serde_json::from_str(stored).unwrap();
    let mut new = Outcome { name: "variant".into(), ..old.clone() };
    (new.summary.provenance.tokenizer_hash, new.summary.provenance.test_hash) =
        ("a".into(), "b".into());
    let runs = [old, new];
    assert!(variant_row(&runs).starts_with("variant 54.22 0.00"));
    assert_said_everywhere(&runs, "not known whether the test contexts were trained on");
}

#[test]
fn perplexity_per_other_tokens_is_withheld_and_bleu_is_not() {
    let by_setting = pair(|run| run.experiment.data.tokenizer = TokenizerKind::Char);
    let mut by_hash = pair(|run| run.summary.provenance.tokenizer_hash = "b".into());
    by_hash[0].summary.provenance.tokenizer_hash = "a".into();
    for runs in [by_setting, by_hash] {
        assert_eq!(variant_row(&runs), "variant n/c 1.00 2.00 3.00 4.00 5.00 7.0 8.0 9.0 n/c");
        let notes = table::results(&runs).all_notes().join("\n");
        assert!(notes.contains("other tokens than that of teacher: PPL 3.25"), "{notes}");
        let json = variant_json(&runs);
        assert!(json["not_comparable"]["ppl"].is_string() && json["p_values"]["bleu2"].is_f64());
        assert!(report::html(&runs).contains("The curves of variant are on other data or per"));

        let csv = exported(&runs, "results.csv");
        let mut reader = csv::Reader::from_reader(csv.as_bytes());
        let column = reader.headers().unwrap().iter().position(|it| it == "PPL of variant");
        let rows: Vec<_> = reader.records().map(Result::unwrap).collect();
        let cells = |column: usize| [&rows[0][column], &rows[1][column]];
        assert_eq!([cells(1), cells(column.unwrap())], [["20.000000", ""], ["", "3.250000"]]);
    }
}

#[test]
fn scores_on_another_test_set_are_withheld_and_not_tested() {
    let mut by_hash = pair(|run| run.summary.provenance.test_hash = "b".into());
    by_hash[0].summary.provenance.test_hash = "a".into();
    assert_eq!(variant_json(&by_hash)["p_values"], json!({}));

    let runs = pair(|run| run.samples[7].references[0].push('!'));
    assert_eq!(variant_row(&runs), "variant n/c n/c n/c n/c n/c n/c 7.0 8.0 9.0 1234");
    assert_said_everywhere(&runs, "scored on another test set than teacher");
    assert_eq!(variant_json(&runs)["p_values"], json!({}));
    assert!(exported(&runs, "replies/variant-seed1.reference-1.txt").contains("noon!"));
}

#[test]
fn scores_under_another_tokenisation_are_withheld_except_sacrebleu() {
    let runs = pair(|run| run.experiment.decoding.tokenize = Tokenize::Space);
    assert_eq!(table::all(&runs)[1].1.text_rows()[1].join(" "), "variant 6.00 n/c n/c n/c");
    assert_said_everywhere(&runs, "split otherwise than those of teacher");
    assert_eq!(variant_json(&runs)["p_values"], json!({}));
}

#[test]
fn runs_of_one_name_are_averaged_only_if_nothing_but_the_seed_differs() {
    let changes: [fn(&mut Outcome); 6] = [
        |run| run.experiment.training.learning_rate *= 2.0,
        |run| run.experiment.decoding.beam += 1,
        |run| run.experiment.sampler.name = "noise".into(),
        |run| run.summary.provenance.data_hash = "other".into(),
        |run| run.samples.truncate(5),
        |run| run.experiment.seed = 1,
    ];
    for change in changes {
        let mut runs = [outcome("teacher", 1, 20.0, "no"), outcome("teacher", 2, 22.0, "no")];
        assert_eq!(table::results(&runs).rows.len(), 1);
        change(&mut runs[1]);
        let rows = table::results(&runs).text_rows();
        assert_eq!([&rows[0][0], &rows[0][1], &rows[1][0]], ["teacher", "20.00", "teacher (2)"]);
        assert_said_everywhere(&runs, "the two are not averaged");
    }
}

#[test]
fn every_table_states_each_rows_decoding_and_any_weights_that_are_not_the_last() {
    let runs = pair(|run| {
        run.experiment.decoding.temperature = 0.5;
        run.summary.provenance.weights = "step 40".into();
    });
    for (_, table) in table::all(&runs) {
        let notes = table.all_notes();
        for note in [
            "teacher: 100 steps on cpu, with greedy decoding.",
            "teacher: the weights are step 100.",
            "variant: 100 steps on cpu, with sampling at temperature 0.5.",
            "variant: the weights are step 40.",
        ] {
            assert!(notes.contains(&note.to_owned()), "{note} in {notes:?}");
        }
    }
    assert!(exported(&runs, "results.csv").contains(",sampling at temperature 0.5,step 40"));
    assert_eq!(variant_json(&runs)["decoding"]["temperature"], 0.5);
    let usual = table::results(&pair(|_| {})).all_notes().join("\n");
    assert!(usual.contains("Every row: 100 steps") && !usual.contains("weights"), "{usual}");
}

#[test]
fn the_json_of_several_seeds_names_the_weights_of_each() {
    let mut runs = [outcome("variant", 1, 20.0, "no"), outcome("variant", 2, 22.0, "no")];
    runs[0].summary.provenance.weights = "step 40".into();
    runs[1].summary.provenance.weights = "step 60".into();
    assert_eq!(variant_json(&runs)["weights"], "step 40+step 60");
}

#[test]
fn collapsed_replies_are_reported_with_the_settings_that_fit_the_sampler() {
    let collapsed = |sampler: &str, settings: &str, stop: f64| {
        let mut run = outcome(sampler, 1, 20.0, "i i i i i");
        run.experiment.sampler.settings = settings.parse().unwrap();
        run.experiment.clock.stop = stop;
        run
    };
    let advice = |run: Outcome| {
        let json = table::summary_json(&run);
        assert_eq!(json["collapsed"], true);
        json["warnings"][0].as_str().unwrap().split_once("Try ").unwrap().1.to_owned()
    };
    let paper = collapsed("adapbridge", "scope = 'reference'\nnoise = 0.0", 1.0);
    assert_said_everywhere(std::slice::from_ref(&paper), "collapsed, and 20 of 20 repeat");
    assert_eq!(
        advice(paper),
        "the sampler teacher, stop=0.85, noise=1, scope=prefix or longer training"
    );
    let cured = collapsed("adapbridge", "scope = 'prefix'\nnoise = 1", 0.85);
    assert_eq!(advice(cured), "the sampler teacher or longer training");
    assert_eq!(advice(collapsed("teacher", "", 1.0)), "longer training");
    let mut pretrained = collapsed("teacher", "", 1.0);
    pretrained.experiment.training.pretrained = "owner/model".into();
    assert_eq!(advice(pretrained), "top_p=0.9 or no_repeat=3");

    let seeds = [collapsed("teacher", "", 1.0), outcome("teacher", 2, 20.0, "no")];
    assert_said_everywhere(&seeds, "collapsed in 1 of 2 seeds");
}
