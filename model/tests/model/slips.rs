use adapbridge_lab::event::TracedToken;

use crate::rig::*;

#[test]
fn with_no_share_it_is_teacher_forcing_bit_for_bit() {
    let [slips, teacher] = [("slips", "share=0"), ("teacher", "")].map(|(sampler, own)| {
        TestRun::of(sampler, &format!("steps=12 start=0 {own}")).weight_bits()
    });
    assert_eq!(slips, teacher);
}

#[test]
fn it_feeds_exactly_the_candidates_that_are_far_from_gold() {
    for own in [0.0, 0.5, 1.0] {
        let settings = format!("steps=40 start=0 trace_every=1 share=1 fade=1 beta=0.1 own={own}");
        let tokens = TestRun::of("slips", &settings).traced().concat();
        let (fed, kept): (Vec<_>, Vec<_>) = tokens.iter().partition(|token| token.accepted);
        let far = |token: &&TracedToken| token.similarity.unwrap() <= 0.1;
        assert!(fed.iter().all(|token| far(token) && token.changed), "own={own}");
        assert!(!kept.iter().any(far), "own={own}");
        assert!(fed.len() > 100 && kept.len() > 100, "own={own}");
    }
}

#[test]
fn its_share_holds_until_it_fades_to_nothing() {
    let run = TestRun::of("slips", "steps=100 start=0 log_every=1 share=0.4 fade=0.5");
    let shares: Vec<f64> = run.progress().iter().map(|it| it.levels.alpha).collect();
    for (step, share) in [(0, 0.4), (50, 0.4), (75, 0.2), (99, 0.008)] {
        assert!((shares[step] - share).abs() < 1e-9, "{step}: {}", shares[step]);
    }
}
