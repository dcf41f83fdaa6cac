//! Corpora as token ids.

use adapbridge_lab::corpus::turns;

use crate::rig::*;

#[test]
fn a_long_context_loses_its_oldest_turns_first() {
    let context = turns::join(&["a b c", "d e", "f g h"]);
    for (max_length, expected) in [(8, "a b c d e f g h"), (7, "d e f g h"), (4, "f g h")] {
        let experiment = experiment("teacher", &format!("max_length={max_length}"));
        let dataset = dataset(&vec![(context.clone(), "yes".into())], &experiment);
        for dialogue in [&dataset.train[0], &dataset.test.encoded[0]] {
            assert_eq!(dataset.vocabulary.decode(&dialogue.context), expected);
        }
        assert_eq!(dataset.to_string().contains("oldest turns"), max_length < 8);
        assert_eq!(dataset.test.text[0].context, expected);
    }
}

#[test]
fn a_large_split_is_encoded_and_numbered_as_one() {
    let pairs: Pairs =
        (0..70_000).map(|n| (format!("c {}", n / 3), format!("{}", n % 7))).collect();
    let dataset = dataset(&pairs, &experiment("teacher", ""));
    for (dialogue, first) in dataset.train.iter().zip((0..).step_by(3)) {
        assert_eq!(dialogue.first_example, first);
        for (reply, n) in dialogue.replies.iter().zip(first..) {
            assert_eq!(dataset.vocabulary.decode(reply), (n % 7).to_string());
        }
    }
    assert_eq!(dataset.train.len(), 23_334);
}
