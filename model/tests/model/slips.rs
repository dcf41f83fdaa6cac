use adapbridge_lab::event::TracedToken;
use adapbridge_model::Device;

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

#[test]
fn rarity_divides_a_words_odds_by_its_frequency_to_that_power() {
    let pairs: Pairs =
        (0..128).map(|n| ("say".into(), ["b", "a", "a", "a"][n % 4].into())).collect();
    let common = "steps=400 start=0 dropout=0 label_smoothing=0 batch_tokens=256 replies_together=128 share=0";
    for rarity in [0.0, 0.5, 1.0] {
        let experiment = experiment("slips", &format!("{common} rarity={rarity}"));
        let run = TestRun::new(&experiment, &pairs, None, &Device::flex()).until(400);
        let model = run.trainer.model();
        let ids = model.vocabulary.encode(&["say", "a", "b"]).unwrap();
        let first = &log_probabilities(&model.transformer, &[encoded(&ids[0], &[&ids[1]])])[0];
        let odds = (first[ids[1][0] as usize] - first[ids[2][0] as usize]).exp();
        assert!((odds / 3f32.powf(1.0 - rarity) - 1.0).abs() < 0.05, "rarity={rarity}: {odds}");
    }
}
