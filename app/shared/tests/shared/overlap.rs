//! The words that replies share.

use adapbridge_app_shared::overlap::Replies;
use proptest::{prelude::*, test_runner::RngSeed};

#[test]
fn a_word_counts_once_a_reply_in_any_case_and_punctuation_never() {
    let replies = Replies::new("So cute, so small!\n\nI don't want it, so.\n好可爱！");
    assert_eq!(replies.0[1], ["i", "don't", "want", "it", ",", "so", "."]);
    assert_eq!(replies.0[2], ["好", "可", "爱", "！"]);
    assert_eq!(["so", "cute", ",", "cat"].map(|word| replies.sharing(word)), [2, 1, 0, 0]);
}

#[test]
fn agreement_is_the_share_of_words_that_another_reply_has() {
    assert_eq!(Replies::new("a b\na b").agreement(), Some(1.0));
    assert_eq!(Replies::new("a b\nc d.").agreement(), Some(0.0));
    // `a` is found in one of two other replies, twice, among six words.
    assert_eq!(Replies::new("a b\na c\nd e").agreement(), Some(2.0 / 12.0));
    assert_eq!(Replies::new("a b").agreement(), None);
    assert_eq!(Replies::new("?\n!").agreement(), None);
}

#[test]
fn the_commonest_path_can_be_a_reply_that_nobody_gave() {
    let replies = Replies::new("i want cats\ni want one too\nwe want one now\nme too\nbuy one too");
    assert_eq!(replies.commonest_path(), ["i", "want", "one", "too"]);
    let replies = Replies::new("i want cats\ni see\nwe want it\nyou want it\ni want dogs");
    assert_eq!(replies.commonest_path(), ["i", "want", "it"]);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 128, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn the_path_ends_and_takes_only_steps_that_some_reply_took(text in "[abc, \n]{0,60}") {
        let replies = Replies::new(&text);
        let path = replies.commonest_path();
        prop_assert_eq!(path.is_empty(), replies.0.is_empty());
        for step in path.windows(2) {
            prop_assert!(replies.0.iter().any(|reply| reply.windows(2).any(|pair| pair == step)));
        }
        prop_assert!(replies.agreement().is_none_or(|share| (0.0..=1.0).contains(&share)));
    }
}

#[test]
fn questions_come_by_how_many_different_replies_they_drew() {
    let corpus = "and you?\tfine\nand you?\tfine\nand you?\tfine\nwhy not?\tdunno\nwhy not?\tok\n\
        hello?\thi\nhello?\they\nhello?\tyo\ni see\tgood\n";
    let expected = [("why not?", vec!["dunno", "ok"]), ("and you?", vec!["fine"])];
    let found = adapbridge_app_shared::overlap::questions(corpus, "");
    let found: Vec<_> =
        found.iter().map(|(it, all)| (&it[..], all.iter().map(|it| &it[..]).collect())).collect();
    assert_eq!(found, expected);
    assert_eq!(adapbridge_app_shared::overlap::questions(corpus, "and you?")[0].0, "and you?");
}
