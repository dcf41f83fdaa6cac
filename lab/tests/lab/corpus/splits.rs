//! Grouping by context, and holding out.

use adapbridge_lab::corpus::{self, CorpusError, Dialogue, Pair, Part, Splits, split};
use proptest::prelude::*;

use super::{assert_fails, data, folder};
use crate::fixtures::{quick, strings};

fn pairs(texts: &[(&str, &str)]) -> Vec<Pair> {
    texts.iter().map(|&(a, b)| Pair { context: a.into(), reply: b.into() }).collect()
}

fn numbered(contexts: impl Iterator<Item = usize>) -> Vec<Pair> {
    contexts.map(|n| Pair { context: format!("context {n}"), reply: "yes".into() }).collect()
}

#[test]
fn scattered_replies_are_grouped_after_lower_casing() {
    let train = pairs(&[("Hi", "A"), ("bye", "b"), ("hi", "c")]);
    let given = || Some(pairs(&[("X", "Y")]));
    let splits = split(train.clone(), given(), given(), true).unwrap();
    let dialogue = |a: &str, b| Dialogue { context: a.into(), replies: strings(b) };
    assert_eq!(splits.train, [dialogue("hi", &["a", "c"]), dialogue("bye", &["b"])]);
    assert_eq!(splits.test, [dialogue("x", &["y"])]);
    assert_eq!(split(train, given(), given(), false).unwrap().train.len(), 3);
}

#[test]
fn a_twentieth_is_held_out_but_at_least_one_and_at_most_a_thousand() {
    for (contexts, held) in [(3, 1), (200, 10), (21_000, 1000)] {
        let splits = split(numbered(0..contexts), None, None, false).unwrap();
        let sizes = [splits.train.len(), splits.valid.len(), splits.test.len()];
        assert_eq!(sizes, [contexts - 2 * held, held, held]);
    }
}

#[test]
fn the_held_out_contexts_do_not_depend_on_the_order_of_the_file() {
    let forward = split(numbered(0..200), None, None, false).unwrap();
    let mut backward = split(numbered((0..200).rev()), None, None, false).unwrap();
    backward.test.reverse();
    assert_eq!(forward.test, backward.test);
}

#[test]
fn too_little_data_says_what_to_give() {
    let message = split(numbered(0..2), None, None, false).unwrap_err().to_string();
    assert!(message.contains("--valid") && message.contains("--test"), "{message}");
    let empty = split(numbered(0..9), Some(Vec::new()), None, false);
    assert_eq!(empty, Err(CorpusError::EmptySplit("validation")));
}

#[test]
fn the_fingerprint_is_the_documented_hash() {
    let (valid, test) = (pairs(&[("c", "d")]), pairs(&[("e", "f")]));
    let splits = split(pairs(&[("a", "b"), ("a", "é")]), Some(valid), Some(test), false).unwrap();
    // From FNV-1a written in Python.
    assert_eq!(splits.fingerprint(), 0x0e08_4963_f08a_2bdd);
}

/// 100 contexts, with 1 to 4 replies each that are far apart: 250 pairs.
fn scattered(settings: &str) -> Result<Splits, CorpusError> {
    let round = |round| (0..100).filter(move |n| n % 4 >= round).map(|n| format!("c{n}\tyes\n"));
    let text: String = (0..4).flat_map(round).collect();
    corpus::load(&data(settings), folder(&[("data", &text)]), |_| ())
}

#[test]
fn sizes_count_pairs_and_keep_contexts_whole() {
    let splits = scattered("valid_size=31 test_size=17").unwrap();
    assert_eq!(Part::ALL.map(|part| splits.replies(part).pairs), [202, 31, 17]);
    assert_eq!(Part::ALL.iter().map(|&part| splits.part(part).len()).sum::<usize>(), 100);
    assert_fails(scattered("valid_size=200 test_size=50"), &["250 pairs", "valid_size=0"]);
}

#[test]
fn only_the_splits_own_seed_changes_them() {
    assert_eq!(scattered("seed=7"), scattered(""));
    assert_ne!(scattered("split_seed=7").unwrap().test, scattered("").unwrap().test);
}

proptest! {
    #![proptest_config(quick())]

    #[test]
    fn each_context_lands_whole_in_one_split(extra in prop::collection::vec(0..40_usize, 0..99)) {
        let all = numbered((0..3).chain(extra));
        let splits = split(all.clone(), None, None, false).unwrap();
        let dialogues = [splits.train, splits.valid, splits.test].concat();
        for Dialogue { context, replies } in &dialogues {
            prop_assert_eq!(replies.len(), all.iter().filter(|p| p.context == *context).count());
        }
        prop_assert_eq!(dialogues.iter().map(|d| d.replies.len()).sum::<usize>(), all.len());
    }
}

proptest::proptest! {
    #![proptest_config(crate::fixtures::quick())]

    #[test]
    fn a_fork_holds_out_no_ancestors_context_and_on_the_same_data_what_its_parent_did(
        contexts in 60..400_usize, shift in 0..60_usize, seed in 0..5_u32,
    ) {
        let load = |first: usize, seed, ancestors: Option<&corpus::ContextSet>| {
            let text: String = (first..first + contexts).map(|n| format!("say {n}\t{n}\n")).collect();
            let settings = data(&format!("split_seed={seed}"));
            corpus::load_for_fork(&settings, ancestors, folder(&[("data", &text)]), |_| ()).unwrap()
        };
        let parent = load(0, 0, None);
        let trained = corpus::ContextSet::of(&parent.train);
        assert_eq!(corpus::ContextSet::from_bytes(&trained.to_bytes()).as_ref(), Some(&trained));
        assert_eq!(load(0, 0, Some(&trained)), parent);

        let fork = load(shift, seed, Some(&trained));
        assert_eq!(fork.train.len() + fork.valid.len() + fork.test.len(), contexts);
        assert!(!fork.valid.is_empty() && !fork.test.is_empty());
        assert!(fork.valid.iter().chain(&fork.test).all(|held| !parent.train.contains(held)));
    }
}
