//! The marks of the lesson's second step.

use adapbridge_app_shared::swap::{Swap, SwapResult};
use adapbridge_lab::corpus::grammar::Grammar;

/// Judges a swap at index 5. Both replies are a valid one with a wrong word at each listed index.
fn judged(own: &[usize], swapped: &[usize]) -> SwapResult {
    let context = Grammar::DIALOGUE.contexts().next().unwrap();
    let with_errors = |errors: &[usize]| {
        let words = context.replies[0].plain().into_iter().enumerate();
        words.map(|(at, word)| if errors.contains(&at) { "zebra" } else { word }.into()).collect()
    };
    let own: Vec<String> = with_errors(own);
    Swap::new(context, &own, with_errors(swapped), 5).result
}

#[test]
fn a_swap_tests_recovery_only_where_it_is_the_first_mistake() {
    assert_eq!(judged(&[], &[]), SwapResult::Fits);
    assert_eq!(judged(&[], &[5]), SwapResult::Recovers);
    assert_eq!(judged(&[], &[5, 8]), SwapResult::Derails(8));
    assert_eq!(judged(&[2], &[2, 5, 8]), SwapResult::AlreadyWrong(2));
}

#[test]
fn a_word_in_its_own_place_never_derails_a_reply() {
    assert_eq!(judged(&[2], &[2]), SwapResult::AlreadyWrong(2));
    assert_eq!(judged(&[5, 8], &[5, 8]), SwapResult::AlreadyWrong(5));
    assert_eq!(judged(&[8], &[8]), SwapResult::FitsThenErrs(8));
}
