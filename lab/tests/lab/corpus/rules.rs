//! The paper's cleaning.

use std::collections::BTreeSet;

use adapbridge_lab::corpus::Part;

use super::*;

/// A pair for each two counts of words.
fn of_lengths(lengths: &[(usize, usize)]) -> String {
    lengths.iter().map(|&(a, b)| format!("{}\t{}\n", "a ".repeat(a), "b ".repeat(b))).collect()
}

fn lengths(reading: &Reading) -> Vec<(usize, usize)> {
    pairs(reading).iter().map(|(a, b)| (a.split(' ').count(), b.split(' ').count())).collect()
}

#[test]
fn nothing_is_cleaned_unless_rules_are_named() {
    assert_eq!(read_as("data", "a\ta\na\ta\n", "").unwrap().pairs.len(), 2);
}

#[test]
fn stc_drops_a_pair_where_one_side_contains_the_other() {
    let text = "晚安 朋友\t晚安\n好\t你 好 吗\n一样\t一样\n你 好\t好 的\n你 好\t好 的\n";
    let reading = read_as("data", text, "rules=stc").unwrap();
    assert_eq!(pairs(&reading), [("你 好", "好 的"); 2]);
    assert_eq!(dropped(&reading), [(DropReason::Contained, 3)]);
    assert_fails(read_as("data", "a\ta\n", "rules=stc"), &["every pair", "contains the other"]);
}

#[test]
fn reddit_keeps_sentences_of_3_to_64_words_once() {
    let text = of_lengths(&[(2, 3), (3, 2), (3, 64), (64, 3), (65, 3), (3, 65), (3, 64)]);
    let reading = read_as("data", text, "rules=reddit").unwrap();
    assert_eq!(lengths(&reading), [(3, 64), (64, 3)]);
    assert_eq!(
        dropped(&reading),
        [(DropReason::TooFewWords, 2), (DropReason::TooManyWords, 2), (DropReason::Duplicate, 1)]
    );
    assert_eq!(reading.dropped[&DropReason::Duplicate].first_line, 7);
}

#[test]
fn reddit_draws_20_replies_a_context_by_the_seed_and_not_by_their_order() {
    let rows = (0..50).map(|n| format!("a busy post\treply number {n}\n"));
    let kept = |text: String, seed| {
        let text = text + &"a busy post\tno\na quiet post\tits only reply\n".repeat(2);
        let reading = read_as("data", text, &format!("rules=reddit split_seed={seed}")).unwrap();
        assert_eq!(reading.dropped[&DropReason::TooManyReplies].count, 30);
        reading.pairs.into_iter().map(|pair| pair.reply).collect::<BTreeSet<_>>()
    };
    let first = kept(rows.clone().collect(), 0);
    assert!(first.len() == 21 && first.contains("its only reply"));
    assert_eq!(first, kept(rows.clone().rev().collect(), 0));
    assert_ne!(first, kept(rows.collect(), 1));
}

#[test]
fn wmt14_keeps_up_to_250_words_and_a_ratio_of_1_5_but_a_test_set_whole() {
    let text = of_lengths(&[(1, 1), (2, 3), (3, 2), (5, 8), (8, 5), (250, 250), (250, 251)]);
    let reading = read_as("data", &text, "rules=wmt14 header=no").unwrap();
    assert_eq!(lengths(&reading), [(1, 1), (2, 3), (3, 2), (250, 250)]);
    assert_eq!(
        dropped(&reading),
        [(DropReason::TooLongToTranslate, 1), (DropReason::LengthRatio, 2)]
    );

    let (files, data) = ([("data", &*text)], data("rules=wmt14 header=no test=['data']"));
    let splits = corpus::load(&data, folder(&files), |_| ()).unwrap();
    assert_eq!(splits.replies(Part::Test).pairs, 7);
}
