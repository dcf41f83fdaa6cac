use adapbridge_lab::{
    experiment::Tokenize::{Auto, Char, Mteval13a, Space},
    metrics::{
        Measure, TextScores, estimate, p_value_of_differences, p_value_over_seeds, p_values, score,
        sentence_bleu, signature, tokens,
    },
};
use proptest::prelude::*;
use serde_json::{Value, from_value, json};

use crate::fixtures::{assert_close, quick, strings};

fn scores(hypotheses: &[&str], references: &[&[&str]]) -> TextScores {
    let references: Vec<_> = references.iter().map(|texts| strings(texts)).collect();
    score(&strings(hypotheses), &references, Mteval13a)
}

/// The scores that NLTK and sacreBLEU have too.
fn tested(scores: TextScores) -> Vec<f64> {
    Measure::with_p_values()
        .filter(|it| it.key != "relevance")
        .map(|measure| measure.of_text(&scores).unwrap())
        .collect()
}

#[track_caller]
fn assert_scores(actual: TextScores, expected: [f64; 6]) {
    for (actual, expected) in tested(actual).into_iter().zip(expected) {
        assert_close(actual, expected);
    }
}

#[test]
fn a_short_hypothesis_pays_the_brevity_penalty() {
    assert_close(scores(&["a b d"], &[&["a b c d"]]).bleu2 / 100.0, 0.506664);
    assert_close(sentence_bleu(b"abd", b"abcd", 2), 0.506664);
    assert_close(sentence_bleu(b"abd", b"abcd", 4), 0.190536);
}

#[test]
fn each_sentence_has_a_denominator_of_at_least_one() {
    let scores = scores(&["a b c d", "e"], &[&["a b c d"], &["e"]]);
    assert_close(scores.bleu2 / 100.0, 0.75_f64.sqrt());
    assert_close(scores.bleu4 / 100.0, 0.5_f64.sqrt());
    assert_close(scores.sacrebleu, 100.0);
}

#[test]
fn of_two_equally_close_references_the_shorter_sets_the_length() {
    assert_close(scores(&["a b c"], &[&["a b c d", "a b"]]).bleu2, 100.0);
}

/// `scripts/reference_scores.py` makes the file, with NLTK and sacreBLEU.
#[test]
fn every_score_is_what_nltk_and_sacrebleu_give() {
    let file: Value = serde_json::from_str(include_str!("reference_scores.json")).unwrap();
    let cases = file["cases"].as_array().unwrap();
    assert!(cases.len() > 20);
    for case in cases {
        let replies: Vec<String> = from_value(case["replies"].clone()).unwrap();
        let references: Vec<Vec<String>> = from_value(case["references"].clone()).unwrap();
        for (tokenize, name) in
            [(Auto, "auto"), (Mteval13a, "13a"), (Char, "char"), (Space, "space")]
        {
            let actual = json!(score(&replies, &references, tokenize));
            // Those tools have no relevance and no loops, which `relevance.rs` tests.
            let is_theirs = |key: &str| !key.starts_with("relevance") && key != "loops";
            for (key, actual) in actual.as_object().unwrap().iter().filter(|it| is_theirs(it.0)) {
                let expected = case[name][key].as_f64().unwrap();
                let gap = (actual.as_f64().unwrap() - expected).abs();
                assert!(
                    gap < 1e-8,
                    "{} {tokenize:?} {key}: {actual}, not {expected}",
                    case["name"]
                );
            }
        }
        let theirs = case["signature"].as_str().unwrap();
        assert_eq!(signature(&references, Auto, false), format!("{theirs}-adapbridge"));
    }
    for (text, expected) in file["tokens"].as_object().unwrap() {
        assert_eq!(json!(tokens(text, Mteval13a).join(" ")), *expected, "{text:?}");
    }
}

#[test]
fn p_values_are_near_the_share_of_all_swaps_scored_afresh() {
    let a = strings(&["a b c d", "a b x", "e f g h e", "i", "a b c d", "k l m n o", "", "q r"]);
    let b = strings(&["a b y d", "a b", "e f g", "i j", "a b c d", "k k k k", "z", "q q"]);
    let references = ["a b c d", "a b c", "e f g h", "i j", "a b c e", "k l m n", "p", "q r s"]
        .map(|text| strings(&[text]));
    let gaps = |swaps: usize| {
        let [first, second] = [0, 1].map(|side| {
            let pick = |i: usize| [&a, &b][(swaps >> i & 1) ^ side][i].clone();
            let scores = score(&(0..8).map(pick).collect::<Vec<_>>(), &references, Space);
            Vec::from_iter(Measure::with_p_values().map(|it| it.of_text(&scores).unwrap()))
        });
        std::array::from_fn::<_, 7, _>(|score| (first[score] - second[score]).abs())
    };
    let all: Vec<_> = (0..256).map(gaps).collect();
    let found = p_values(&a, &b, &references, Space);
    for (score, measure) in Measure::with_p_values().enumerate() {
        let p = found.of(measure).unwrap();
        let hits = all.iter().filter(|gaps| gaps[score] >= all[0][score] - 1e-9).count();
        let exact = hits as f64 / 256.0;
        let three_errors = 3.0 * (exact * (1.0 - exact) / 1000.0).sqrt() + 1e-3;
        assert!((p - exact).abs() < three_errors, "{}: {p}, {exact}", measure.name);
    }
    // Of the 16 choices of signs, 1 + 1 + 1 + 1 and its opposite reach 4.
    assert!((p_value_of_differences(&[1.0; 4]) - 2.0 / 16.0).abs() < 0.032);
}

#[test]
fn nothing_to_match_scores_zero() {
    assert_eq!(scores(&[], &[]), TextScores { loops: Some(0.0), ..TextScores::default() });
    assert_scores(scores(&[""], &[&["a"]]), [0.0; 6]);
    assert_scores(scores(&["x", "x"], &[&["a b"], &[]]), [0.0, 0.0, 50.0, 0.0, 0.0, 0.0]);
}

#[test]
fn a_blank_reference_is_no_reference() {
    assert_eq!(scores(&["a b"], &[&["a b c d e", " "]]), scores(&["a b"], &[&["a b c d e"]]));
}

#[test]
fn p_values_match_the_count_of_all_swaps() {
    let p = |contexts: usize, key: &str| {
        let [right, wrong] = ["a b c d", "w x y z"].map(|text| vec![text.to_owned(); contexts]);
        p_values(&right, &wrong, &vec![strings(&["a b c d"]); contexts], Space)
            .of(Measure::find(key).unwrap())
            .unwrap()
    };
    // Only swapping all or none keeps the gap, and three standard errors are under 0.045.
    assert!((p(3, "ah_bleu2") - 2.0 / 8.0).abs() < 0.045);
    assert_close(p(30, "bleu4"), 1.0 / 1001.0);
    assert_close(p(30, "dist1"), 1.0);
}

#[test]
fn p_values_over_seeds_are_those_of_a_paired_t_test() {
    // SciPy's ttest_1samp([1, 2, 3, 6], 0), and the t at which p is 0.05 for two seeds.
    assert!((p_value_over_seeds(&[1.0, 2.0, 3.0, 6.0]) - 0.069_136_9).abs() < 1e-5);
    assert_close(p_value_over_seeds(&[11.706205, 13.706205]), 0.05);
    assert_eq!([[0.0; 3], [2.0; 3]].map(|it| p_value_over_seeds(&it)), [1.0, 0.25]);
}

#[test]
fn intervals_use_students_t() {
    // SciPy's t.ppf(0.975, n - 1).
    let critical = [
        (2, 12.706205),
        (3, 4.302653),
        (4, 3.182446),
        (5, 2.776445),
        (10, 2.262157),
        (31, 2.042272),
    ];
    for (count, t) in critical {
        let (values, n): (Vec<_>, _) = ((1..=count).map(f64::from).collect(), f64::from(count));
        assert_close(estimate(&values).mean, (n + 1.0) / 2.0);
        // The sample variance of 1..=n is n(n + 1) / 12.
        assert_close(estimate(&values).margin.unwrap() / ((n + 1.0) / 12.0).sqrt(), t);
    }
    assert_eq!(estimate(&[3.0]).margin, None);
}

proptest! {
    #![proptest_config(quick())]

    #[test]
    fn sentence_bleu_equals_crossing_out_matches(a in "[abc]{1,9}", b in "[abc]{0,9}") {
        let (a, b) = (a.as_bytes(), b.as_bytes());
        let precision = |n: usize| {
            let mut left: Vec<_> = b.windows(n).collect();
            let cross_out = |ngram| left.iter().position(|&g| g == ngram).map(|i| left.remove(i));
            let matches = a.windows(n).filter_map(cross_out).count() as f64;
            let matches = if matches == 0.0 && n > 1 { 0.1 } else { matches };
            matches / a.windows(n).count().max(1) as f64
        };
        let brevity = (1.0 - b.len() as f64 / a.len() as f64).exp().min(1.0);
        let mean = (1..=4).map(precision).product::<f64>().powf(0.25);
        assert_close(sentence_bleu(a, b, 4), brevity * mean);
    }

    #[test]
    fn every_score_is_a_percentage(a in "[ab好1., ]{0,12}", b in "[ab好1., ]{0,12}") {
        for score in tested(scores(&[&a, &b], &[&[&b], &[&a, &b]])) {
            prop_assert!((0.0..=100.0).contains(&score), "{score}");
        }
    }
}
