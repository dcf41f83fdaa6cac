//! Raters, their files, and Table 4.

use adapbridge_app_shared::rating::{
    Agreement, Merged, Panel, Rater, RatingError, RatingFile, Score, Sheet,
};
use adapbridge_lab::metrics::outcome::Outcome;
use proptest::prelude::*;

use crate::fixtures::{assert_close, outcome, quick};

/// `ours` gives the reference itself.
fn runs() -> [Outcome; 3] {
    [("teacher", "no"), ("noise", "maybe"), ("ours", "see  you at noon")]
        .map(|(name, reply)| outcome(name, 1, 9.0, reply))
}

fn sheet() -> Sheet {
    Sheet::new(&runs(), 10, 1).unwrap()
}

/// Scores the first `count` replies by their text.
fn rater(id: &str, count: usize, maybe: Score) -> Rater {
    let score = |text: &str| match text {
        "no" => Score::NotRelevant,
        "maybe" => maybe,
        _ => Score::Relevant,
    };
    let scores = sheet().replies().take(count).map(|(_, reply)| score(&reply.text)).collect();
    Rater { scores, ..Rater::new(id.into()) }
}

fn file(rater: Rater) -> RatingFile {
    RatingFile { sheet: sheet(), rater: Some(rater) }
}

#[test]
fn table_4_counts_whole_contexts_for_every_system_that_gave_a_reply() {
    let mut panel = Panel { own: rater("a", 2, Score::Common), others: Vec::new() };
    assert_eq!(panel.results(&sheet()), None);
    panel.own = rater("a", 30, Score::Common);
    // Five whole contexts, and one reply of the sixth.
    panel.merge(&sheet(), file(rater("b", 16, Score::NotRelevant))).unwrap();
    let table = panel.results(&sheet()).unwrap().table();
    let rows: Vec<String> = table.text_rows().iter().map(|row| row[..5].join(" ")).collect();
    let expected = [
        "ground truth 100.00 0.00 0.00 3.00",
        "teacher 0.00 0.00 100.00 1.00",
        "noise 0.00 66.67 33.33 1.67",
        "ours 100.00 0.00 0.00 3.00",
    ];
    assert_eq!(rows, expected);
    // Two of the 1,024 ways to swap ten contexts keep the gap.
    assert!(
        table.text_rows()[1][5] == "–" && table.text_rows()[3][5].parse::<f64>().unwrap() < 0.01
    );
    assert!(
        table.notes[0].contains("2 raters, on 10 of 10") && table.notes[2].contains("16 replies")
    );
}

#[test]
fn kappa_follows_fleiss() {
    // Agreeing pairs: 6 + 2 + 0 + 6 of 24. The scores' shares are 6, 2 and 4 of 12.
    let kappa = |counts: &[[usize; 3]]| Agreement::new(counts.iter().copied())?.kappa;
    let (observed, chance) = (14.0 / 24.0, 56.0 / 144.0);
    let four = kappa(&[[3, 0, 0], [2, 1, 0], [1, 1, 1], [0, 0, 3]]).unwrap();
    assert_close(four, (observed - chance) / (1.0 - chance));
    assert_eq!(kappa(&[[2, 0, 0], [0, 2, 0]]), Some(1.0));
    assert_eq!(kappa(&[[1, 1, 0], [1, 1, 0]]), Some(-1.0));
    assert_eq!([kappa(&[[2, 0, 0], [2, 0, 0]]), kappa(&[[1, 0, 0], [0, 1, 0]])], [None; 2]);
}

#[test]
fn a_rater_who_stops_early_does_not_hide_the_others_agreement() {
    let others = vec![rater("b", 30, Score::Common), rater("c", 27, Score::Relevant)];
    let agreement = Panel { own: rater("a", 3, Score::Common), others }.agreement().unwrap();
    // They differ on one reply in three, where one pair of three agrees in the first context.
    assert_eq!(agreement.replies, 27);
    assert_close(agreement.observed, (18.0 + 1.0 / 3.0) / 27.0);
}

#[test]
fn a_rater_counts_once_and_only_on_their_own_sheet() {
    let named =
        |id, count, name: &str| Rater { name: name.into(), ..rater(id, count, Score::Common) };
    let mut panel = Panel { own: named("me", 3, ""), others: vec![named("a", 6, "First")] };
    let before = panel.clone();
    for again in [named("a", 6, "renamed"), named("a", 3, "First"), named("me", 3, "x")] {
        assert!(matches!(panel.merge(&sheet(), file(again)), Ok(Merged::Known(_))));
    }
    let undated = rater("a", 30, Score::Relevant);
    assert_eq!(panel.merge(&sheet(), file(undated.clone())), Ok(Merged::Undated(undated)));
    let other =
        RatingFile { sheet: Sheet::new(&runs(), 10, 2).unwrap(), rater: Some(named("c", 3, "")) };
    assert!(matches!(panel.merge(&sheet(), other), Err(RatingError::OtherSheet { .. })));
    assert_eq!(panel, before);

    panel.merge(&sheet(), file(named("a", 9, "First"))).unwrap();
    assert_eq!(panel.others, [named("a", 9, "First")]);
    panel.switch_to(named("a", 9, "First"));
    assert_eq!([&panel.own, &panel.others[0]], [&named("a", 9, "First"), &named("me", 3, "")]);
    let namesake = panel.merge(&sheet(), file(named("b", 3, "First")));
    assert_eq!((namesake, panel.raters().count()), (Ok(Merged::Namesake("First".into())), 3));
}

#[test]
fn a_raters_latest_file_counts_whichever_comes_first() {
    let early = Rater { changed: 5, ..rater("a", 9, Score::Common) };
    let rescored = rater("a", 9, Score::Relevant);
    for later in [rescored, rater("a", 4, Score::Common), rater("a", 12, Score::Common)] {
        // This device's clock is behind the one on which the rater began.
        let mut later = Rater { changed: early.changed, ..later };
        later.mark_changed(1);
        for order in [[&early, &later], [&later, &early]] {
            let mut panel = Panel::default();
            let [_, merged] = order.map(|it| panel.merge(&sheet(), file(it.clone())).unwrap());
            assert_eq!(panel.others, std::slice::from_ref(&later));
            assert_eq!(merged == Merged::Superseded(early.clone()), later.scores.len() < 12);
        }
    }
}

#[test]
fn a_file_of_format_2_supersedes_the_same_raters_file_of_format_1() {
    let first = include_bytes!("../../../../tests/stored/rating-1/ratings-first.json");
    let second = include_bytes!("../../../../tests/stored/rating-2/ratings-first.json");
    let [first, second] = [&first[..], second].map(|bytes| RatingFile::from_json(bytes).unwrap());
    let mut panel = Panel::default();
    panel.merge(&first.sheet, second.clone()).unwrap();
    let merged = panel.merge(&first.sheet, first.clone());
    assert_eq!(merged, Ok(Merged::Superseded(first.rater.unwrap())));
    assert_eq!(panel.others, [second.rater.unwrap()]);
}

#[test]
fn a_bad_file_is_refused_with_its_fault() {
    let good = file(rater("a", 30, Score::Common)).to_json();
    let marked = RatingFile::from_json(format!("\u{feff}{good}").as_bytes());
    assert_eq!(marked, Ok(file(rater("a", 30, Score::Common))));
    for (text, fault) in [
        ("context\treply".into(), "not a rating file"),
        ("{\"ppl\": 3}".into(), "not a rating file"),
        (good[..200].into(), "damaged"),
        (good.replace("\"format\":2", "\"format\":3"), "format 3"),
        (good.replace("\"scores\":[", "\"scores\":[4,"), "not 4"),
        (good.replace("\"scores\":[", "\"scores\":[1,"), "31 scores for 30 replies"),
        (good.replace("[0,3]", "[0,7]"), "context 1 lacks"),
    ] {
        let error = RatingFile::from_json(String::as_bytes(&text)).unwrap_err().to_string();
        assert!(error.contains(fault), "{error}");
    }
}

proptest! {
    #![proptest_config(quick())]

    #[test]
    fn any_scores_are_stored_whole_and_each_row_sums_to_100(
        raters in prop::collection::vec(prop::collection::vec(1..=3_u8, 3..=30), 1..4),
    ) {
        let mut panel = Panel::default();
        for (id, scores) in raters.into_iter().enumerate() {
            let scores = scores.into_iter().map(|score| score.try_into().unwrap()).collect();
            panel.switch_to(Rater { scores, ..Rater::new(id.to_string()) });
        }
        prop_assert_eq!(&Panel::from_json(panel.to_json().as_bytes(), &sheet()).unwrap(), &panel);
        for row in panel.results(&sheet()).unwrap().table().text_rows() {
            let [three, two, one, mean] = [1, 2, 3, 4].map(|at| row[at].parse::<f64>().unwrap());
            prop_assert!((three + two + one - 100.0).abs() < 0.02);
            prop_assert!((3.0 * three + 2.0 * two + one - 100.0 * mean).abs() < 0.6);
        }
        prop_assert!(panel.agreement().and_then(|a| a.kappa).is_none_or(|kappa| (-1.0..=1.0).contains(&kappa)));
    }
}
