use adapbridge_lab::metrics::collapse::CollapseDetector;
use proptest::prelude::*;

use crate::fixtures::quick;

const CHAT: &str = include_str!("../../../public/corpora/chat.tsv");
const CHINESE: &str = include_str!("../../../public/corpora/booking-zh.tsv");
const GERMAN: &str = include_str!("../../../public/corpora/translate.tsv");

/// The replies that people gave in a shipped corpus.
fn human_replies(corpus: &str) -> Vec<&str> {
    corpus.lines().map(|line| line.split_once('\t').unwrap().1).collect()
}

/// The garbled replies found when `count` of 100 are `reply`, and the others are the references.
fn garbled(references: &[&str], reply: &str, count: usize) -> Option<usize> {
    let replies = [vec![reply; count], vec![references[0]; 100 - count]].concat();
    CollapseDetector::new(references).check(&replies).map(|collapse| collapse.garbled)
}

#[test]
fn replies_that_stutter_have_collapsed() {
    let (chat, chinese) = (human_replies(CHAT), human_replies(CHINESE));
    for reply in ["i i i i i i i i i i", "I''t know what I''''t know", "i am am not", "aaaaaaaa"] {
        assert_eq!(garbled(&chat[..4000], reply, 30), Some(30), "{reply}");
    }
    assert_eq!(garbled(&chinese[..500], "的的的的的", 30), Some(30));
}

#[test]
fn a_few_stutters_are_no_collapse() {
    assert_eq!(garbled(&["see you at noon"], "i i i i", 9), None);
    assert_eq!(garbled(&["see you at noon"], "i i i i", 11), Some(11));
    assert_eq!(CollapseDetector::new(&["see you"]).check(&["i i i", "i i i", "see you"]), None);
    assert_eq!(CollapseDetector::new(&[]).check(&[]), None);
}

#[test]
fn generic_replies_and_repetition_that_people_use_are_no_collapse() {
    let references = ["well... ok!!", "ha ha ha, fine", "哈哈哈哈"];
    for reply in ["i am not sure", "yes... no!!", "ha ha", "哈哈哈", "谢谢", "it is 1000 feet"]
    {
        assert_eq!(garbled(&references, reply, 100), None, "{reply}");
    }
}

#[test]
fn one_typing_mistake_in_the_references_excuses_nothing() {
    let references = [vec!["i see"; 200], vec!["i i i see"]].concat();
    assert_eq!(garbled(&references, "i i i", 50), Some(50));
}

proptest! {
    #![proptest_config(quick())]

    #[test]
    fn what_other_people_wrote_is_no_collapse(
        corpus in 0..3_usize,
        start in 0..7000_usize,
        count in 20..300_usize,
    ) {
        let replies = human_replies([CHAT, CHINESE, GERMAN][corpus]);
        let (references, others) = replies[start..][..2 * count].split_at(count);
        prop_assert_eq!(CollapseDetector::new(references).check(others), None);
    }
}
