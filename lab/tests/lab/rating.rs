use adapbridge_lab::{
    metrics::outcome::Outcome,
    report::rating::{NothingToRate, Sheet},
};

use crate::fixtures::outcome;

/// `ours` gives the reference itself.
fn runs() -> [Outcome; 3] {
    [("teacher", "no"), ("noise", "maybe"), ("ours", "see  you at noon")]
        .map(|(name, reply)| outcome(name, 1, 9.0, reply))
}

fn sheet() -> Sheet {
    Sheet::new(&runs(), 10, 1).unwrap()
}

#[test]
fn a_sheet_is_seeded_and_a_larger_one_starts_with_it() {
    let whole = Sheet::new(&runs(), 300, 1).unwrap();
    assert_eq!((whole.items.len(), &whole.items[..10]), (20, &sheet().items[..]));
    assert_ne!(Sheet::new(&runs(), 10, 2).unwrap().id(), sheet().id());
    assert_eq!(Sheet::new(&[], 10, 1), Err(NothingToRate));
}

#[test]
fn identical_replies_stand_once_and_the_truth_stands_anywhere() {
    let mut places = [0; 3];
    for item in (0..30).flat_map(|seed| Sheet::new(&runs(), 20, seed).unwrap().items) {
        assert_eq!(item.replies.len(), 3);
        places[item.replies.iter().position(|reply| reply.systems == [0, 3]).unwrap()] += 1;
    }
    // 200 each, with a standard deviation of 11.5.
    assert!(places.iter().all(|count| (160..240).contains(count)), "{places:?}");
}

#[test]
fn a_sheet_does_not_tell_where_the_data_lay() {
    let mut runs = runs();
    runs[0].experiment.data.train = vec!["private/folder/chat.tsv".into()];
    assert_eq!(Sheet::new(&runs, 1, 1).unwrap().title, "chat.tsv");
}
