use std::collections::{BTreeMap, BTreeSet};

use adapbridge_lab::{
    corpus::grammar::{self, Context, END, Grammar, NOISE, PHRASES, SLOTS, sentence, words},
    random::Key,
};
use proptest::{prelude::*, test_runner::RngSeed};

const ACCEPTS: &str = "sure, great plan. the movie looks great. i will book seats. see you soon.";

fn cinema() -> Context {
    Grammar::DIALOGUE.context("shall we go to the cinema?").unwrap()
}

#[test]
fn the_pools_have_their_sizes_and_all_of_each_is_used() {
    let vocabulary: Vec<_> = grammar::vocabulary().collect();
    assert_eq!(vocabulary.iter().collect::<BTreeSet<_>>().len(), vocabulary.len());
    assert!(SLOTS.iter().all(|slot| (1..=3).contains(&slot.len())));
    assert!(PHRASES.iter().all(|phrase| (3..=5).contains(&phrase.len())));
    assert_eq!(PHRASES.iter().copied().flatten().collect::<BTreeSet<_>>().len(), 48);

    for grammar in [Grammar::DIALOGUE, Grammar::SINGLE] {
        let sets: BTreeSet<BTreeSet<_>> = (grammar.contexts())
            .map(|context| context.replies.iter().map(|reply| reply.0).collect())
            .collect();
        assert_eq!(sets.len(), 24, "no two contexts have the same replies");
        assert!(sets.iter().all(|replies| replies.len() == grammar.replies));
        assert_eq!(sets.iter().flatten().flatten().collect::<BTreeSet<_>>().len(), 24);
    }
    for word in Grammar::DIALOGUE.contexts().flat_map(|context| words(context.text)) {
        assert!(!SLOTS.iter().any(|slot| slot.len() > 1 && slot.contains(&word)), "{word}");
    }
}

#[test]
fn every_split_holds_every_context_with_valid_replies_in_equal_shares() {
    assert_eq!(grammar::splits(&["booking".into()]), None);
    for grammar in [Grammar::DIALOGUE, Grammar::SINGLE] {
        let splits = grammar::splits(&[grammar.name.into()]).unwrap();
        let trained: BTreeSet<_> =
            splits.train.iter().flat_map(|it| &it.replies).flat_map(|text| words(text)).collect();
        assert_eq!(trained, grammar::vocabulary().collect());
        for split in [&splits.train, &splits.valid, &splits.test] {
            assert_eq!(split.len(), 24);
            for (dialogue, context) in split.iter().zip(grammar.contexts()) {
                assert_eq!(dialogue.context, context.text);
                for reply in context.replies {
                    let is_it = |text: &&String| reply.departure(&words(text), None).is_none();
                    let count = dialogue.replies.iter().filter(is_it).count();
                    assert_eq!(count * grammar.replies, dialogue.replies.len());
                }
            }
        }
    }
}

#[test]
fn text_and_words_are_each_others_reverse() {
    assert_eq!(
        words("sorry, i can't.., no?"),
        ["sorry", ",", "i", "can't", ".", ".", ",", "no", "?"]
    );
    assert_eq!(sentence(&words(ACCEPTS)), ACCEPTS);
}

#[test]
fn a_reply_leaves_the_grammar_at_its_first_impossible_word() {
    let departure = |text: &str| cinema().departure(&words(text));
    assert_eq!(departure(ACCEPTS), None);
    // The start of an acceptance, and the rest of a refusal.
    assert_eq!(departure("yes, great idea. the film looks dull. tickets are pricey."), Some(8));
    assert_eq!(departure("no thanks."), Some(3));
    assert_eq!(departure(&format!("{ACCEPTS} see")), Some(19));
    assert_eq!(departure(""), Some(0));
}

#[test]
fn recovering_is_being_valid_but_for_the_swapped_word() {
    let swapped = ACCEPTS.replace("the", "hungry");
    assert!(!cinema().allows(&words(&swapped)) && cinema().recovers(&words(&swapped), 5));
    assert!(!cinema().recovers(&words(&swapped), 6));
    // The rest of another reply is no recovery.
    let other = "sure, great plan. hungry am very busy. i am very tired. maybe another time.";
    assert!(!cinema().recovers(&words(other), 5));
}

#[test]
fn the_truth_gives_the_frequencies_of_the_data() {
    let replies: Vec<_> = cinema().draw(24_000, Key(1)).collect();
    for prefix in ["", "i", "no thanks. the", "yes, great idea. the film looks"].map(words) {
        let (mut counts, mut total) = (BTreeMap::new(), 0.0);
        for reply in replies.iter().filter(|reply| reply.starts_with(&prefix)) {
            *counts.entry(reply[prefix.len()]).or_insert(0.0) += 1.0;
            total += 1.0;
        }
        for (word, chance) in cinema().truth(&prefix).next() {
            let seen = counts.get(word).unwrap_or(&0.0) / total;
            let error = 4.0 * (chance * (1.0 - chance) / total).sqrt() + 2.0 * NOISE;
            assert!((seen - chance).abs() < error, "{prefix:?} {word}: {seen}, not {chance}");
        }
    }
}

/// The chance that a noisy reply starts with `tokens`, summed over the replies.
fn chance_of(context: Context, tokens: &[&str]) -> f64 {
    let floor = NOISE / grammar::tokens().count() as f64;
    let under = |reply: &grammar::Reply| -> f64 {
        let slots = reply.slots().chain(std::iter::repeat(&[END][..]));
        let share = |slot: &[&str], token| f64::from(slot.contains(token)) / slot.len() as f64;
        slots.zip(tokens).map(|(slot, token)| floor + (1.0 - NOISE) * share(slot, token)).product()
    };
    context.replies.iter().map(under).sum()
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn the_truth_of_any_prefix_is_a_ratio_of_whole_chances(
        context in 0..24usize,
        reply in 0..4usize,
        length in 0..24usize,
        swaps in prop::collection::vec((0..24usize, any::<u32>()), 0..4),
    ) {
        let context = Grammar::DIALOGUE.contexts().nth(context).unwrap();
        let mut prefix = context.replies[reply].wording(Key(length as u32));
        prefix.resize(24, "stranger");
        for (place, word) in swaps {
            prefix[place] = grammar::pick(&grammar::vocabulary().collect::<Vec<_>>(), Key(word));
        }
        prefix.truncate(length);
        let next = context.truth(&prefix).next();
        prop_assert!(next.iter().map(|(token, _)| *token).eq(grammar::tokens()));
        prop_assert!((next.iter().map(|(_, chance)| chance).sum::<f64>() - 1.0).abs() < 1e-12);
        for (token, chance) in next {
            let ratio = chance_of(context, &[&prefix[..], &[token]].concat()) / chance_of(context, &prefix);
            prop_assert!((chance / ratio - 1.0).abs() < 1e-9);
        }
    }
}
