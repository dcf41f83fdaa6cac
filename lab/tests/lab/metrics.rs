use adapbridge_lab::{
    experiment::Tokenize::{Mteval13a, Space},
    metrics::{
        TextScores, estimate, p_values, p_values_across_seeds, score, sentence_bleu, tokens,
    },
};
use proptest::prelude::*;

use crate::fixtures::{assert_close, quick, strings};

fn scores(hypotheses: &[&str], references: &[&[&str]]) -> TextScores {
    let references: Vec<_> = references.iter().map(|texts| strings(texts)).collect();
    score(&strings(hypotheses), &references, Mteval13a)
}

/// `expected` is from NLTK 3.10.4 and sacreBLEU 2.6.0, and for Distinct from Python's sets.
#[track_caller]
fn assert_scores(actual: TextScores, expected: [f64; 6]) {
    for (actual, expected) in actual.to_array().into_iter().zip(expected) {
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

#[test]
fn english_with_several_references_scores_as_in_nltk_and_sacrebleu() {
    let actual = scores(
        &[
            "The train leaves at 10.30, doesn't it?",
            "It costs $1,200 (well-known fact).",
            "Yes",
            "the the the hotel is in the north",
            "",
        ],
        &[
            &["The train leaves at 10.30, I think.", "Doesn't it leave at 10.30?"],
            &[
                "It costs $1,200 a night.",
                "A well-known fact: it costs a lot (really).",
                "No idea.",
            ],
            &["Yes, please.", "No"],
            &["the hotel is in the north of the town"],
            &["Good night!"],
        ],
    );
    assert_scores(actual, [67.966773, 50.821068, 88.888889, 81.481481, 36.307036, 55.140378]);
}

#[test]
fn chinese_is_scored_by_characters_as_in_nltk_and_sacrebleu() {
    let actual = scores(
        &["我想订一家“便宜”的酒店。", "电话是010-1234，谢谢"],
        &[&["我想找一家便宜的酒店。", "请帮我订一家酒店……"], &["酒店的电话是010-1234。"]],
    );
    assert_scores(actual, [68.090848, 46.077166, 95.454545, 90.909091, 59.889498, 46.077166]);
}

#[test]
fn only_sacrebleu_smooths_an_order_without_matches() {
    let actual = scores(&["the cat sat down on a mat"], &[&["the cat lay down near a rug"]]);
    assert_scores(actual, [30.860670, 0.0, 100.0, 85.714286, 30.860670, 15.619700]);
}

#[test]
fn punctuation_is_split_as_by_mteval() {
    let text = "He said: \"it's 3.5-4,000 km/h... &amp; more,ok\".";
    let by_sacrebleu = "He said : \" it's 3.5 - 4,000 km / h . . . & more , ok \" .";
    assert_eq!(tokens(text, Mteval13a).join(" "), by_sacrebleu);
    assert_eq!(tokens("你好 a,b", Space), ["你好", "a,b"]);
}

#[test]
fn nothing_to_match_scores_zero() {
    assert_eq!(scores(&[], &[]), TextScores::default());
    assert_eq!(scores(&[""], &[&["a"]]), TextScores::default());
    assert_scores(scores(&["x", "x"], &[&["a b"], &[]]), [0.0, 0.0, 50.0, 0.0, 0.0, 0.0]);
}

#[test]
fn a_blank_reference_is_no_reference() {
    assert_eq!(scores(&["a b"], &[&["a b c d e", " "]]), scores(&["a b"], &[&["a b c d e"]]));
}

#[test]
fn p_values_match_the_count_of_all_swaps() {
    let p = |contexts: usize| {
        let [right, wrong] = ["a b c d", "w x y z"].map(|text| vec![text.to_owned(); contexts]);
        p_values(&right, &wrong, &vec![strings(&["a b c d"]); contexts], Space)
    };
    // Only swapping all or none keeps the gap, and three standard errors are under 0.045.
    assert!((p(3).ah_bleu2 - 2.0 / 8.0).abs() < 0.045, "{:?}", p(3));
    assert_close(p(30).bleu4, 1.0 / 1001.0);
    assert_close(p(30).dist1, 1.0);
}

#[test]
fn repeating_a_seed_adds_no_evidence() {
    let (a, b) = (strings(&["a b", "c d", "e f"]), strings(&["a x", "y y", "e f"]));
    let references: Vec<_> = a.iter().map(|text| vec![text.clone()]).collect();
    let thrice = p_values_across_seeds(&[[&a[..], &b[..]]; 3], &references, Space);
    assert_eq!(thrice, p_values(&a, &b, &references, Space));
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
        for score in scores(&[&a, &b], &[&[&b], &[&a, &b]]).to_array() {
            prop_assert!((0.0..=100.0).contains(&score), "{score}");
        }
    }
}
