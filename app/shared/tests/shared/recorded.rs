use adapbridge_app_shared::recorded::{
    Band, Effect, Measure, Race, RecordedError, Recordings, System, Wins,
};
use adapbridge_lab::metrics::outcome::Outcome;
use proptest::prelude::*;

use crate::fixtures::{outcome, quick};

/// Each racer's perplexity under the seeds from 1 on.
fn race(racers: &[(&str, &[f64])]) -> Race {
    let runs = racers.iter().flat_map(|(name, scores)| {
        scores.iter().zip(1..).map(|(&ppl, seed)| outcome(name, seed, ppl, "see you"))
    });
    let runs: Vec<Outcome> = runs.collect();
    Race::of(&runs.iter().collect::<Vec<_>>())
}

fn beats(ahead: &str, behind: &str) -> Effect {
    Effect { measure: Measure::Ppl, ahead: ahead.into(), behind: behind.into() }
}

#[test]
fn a_race_on_real_text_has_no_measure_of_a_grammar() {
    let race = race(&[("teacher", &[5.0, 3.0, 7.0])]);
    assert_eq!(race.measures, [Measure::Ppl, Measure::AhBleu2, Measure::Dist2]);
    let band = Band { low: 3.0, mean: 5.0, high: 7.0 };
    assert_eq!(race.band("teacher", Measure::Ppl), Some(band));
    assert_eq!(race.bands("teacher", Measure::Ppl), [(100, band)]);
    assert_eq!(race.band("teacher", Measure::Recovery), None);
    assert_eq!(race.bands("teacher", Measure::Dist2), []);
    assert_eq!(race.seed(2).scores("teacher", Measure::Ppl), [(2, 3.0)]);
}

#[test]
fn the_verdict_is_the_live_runs_even_against_the_recording() {
    let recorded = race(&[("teacher", &[4.0, 4.2, 4.4]), ("adapbridge", &[5.0, 4.1, 5.2])]);
    let live = race(&[("teacher", &[4.3]), ("adapbridge", &[3.8]), ("noise", &[9.0])]);
    let verdict = &live.verdicts(Some(&recorded))[0];
    assert_eq!([&verdict.ahead.name, &verdict.behind.name], ["adapbridge", "teacher"]);
    assert_eq!(verdict.recorded, Some(Wins { seeds: 1, of: 3 }));
    assert_eq!(
        [verdict.ahead.is_in_band(), verdict.behind.is_in_band()],
        [Some(false), Some(true)]
    );

    let duel = live.duel(Measure::Ppl, ["noise", "teacher"], Some(&recorded)).unwrap();
    assert_eq!((&*duel.ahead.name, duel.recorded, duel.behind.recorded), ("teacher", None, None));
    assert_eq!(race(&[("teacher", &[4.0])]).verdicts(None), []);
}

#[test]
fn more_of_a_percentage_is_better_and_less_of_an_error() {
    assert!(Measure::Recovery.rank(50.0, 2.0).is_lt() && Measure::Regret.rank(0.2, 0.3).is_lt());
}

#[test]
fn each_measure_is_stored_under_the_key_of_its_row_in_the_labs_table() {
    for measure in Measure::all() {
        assert_eq!(serde_json::to_value(measure).unwrap(), measure.definition().key);
    }
}

#[test]
fn an_effect_is_reliable_from_nine_seeds_of_ten() {
    let reliable = |seeds, of| Wins { seeds, of }.is_reliable();
    assert_eq!([reliable(9, 10), reliable(8, 10), reliable(3, 3)], [true, false, false]);
}

#[test]
fn a_later_or_damaged_recording_is_refused() {
    let parse = |text: &str| Recordings::parse(text.as_bytes());
    assert!(matches!(parse(r#"{"format":2}"#), Err(RecordedError::Format(2))));
    assert!(matches!(parse(r#"{"format":1}"#), Err(RecordedError::Damaged(_))));
}

#[test]
fn a_system_counts_its_commonest_replies() {
    let system = System::of("s", "k j i h g f e d c b a z z z y y".split(' ').collect());
    assert_eq!(system.commonest[..3], [("z".into(), 3), ("y".into(), 2), ("a".into(), 1)]);
    assert_eq!((system.commonest.len(), system.commonest_share), (10, 1300.0 / 16.0));
}

proptest! {
    #![proptest_config(quick())]

    #[test]
    fn each_shared_seed_is_a_win_a_loss_or_a_tie(
        one in prop::collection::vec(1..4_u8, 1..8),
        other in prop::collection::vec(1..4_u8, 1..8),
    ) {
        let floats = |scores: &[u8]| scores.iter().copied().map(f64::from).collect::<Vec<_>>();
        let race = race(&[("one", &floats(&one)), ("other", &floats(&other))]);
        let wins = |a: &[u8], b: &[u8]| Wins {
            seeds: a.iter().zip(b).filter(|(a, b)| a < b).count(),
            of: a.len().min(b.len()),
        };
        prop_assert_eq!(race.wins(&beats("one", "other")), wins(&one, &other));
        prop_assert_eq!(race.wins(&beats("other", "one")), wins(&other, &one));
    }
}
