//! `confidence`, `decoding-steps` and `parallel`.

use adapbridge_lab::metrics::question::{Inspection, Origin, PairChoice, SamplerOverride};

use crate::rig::*;

fn inspect(run: &mut TestRun, pair: usize, name: &str, settings: &str) -> Inspection {
    let settings = settings.split_whitespace().map(String::from).collect();
    let sampler = SamplerOverride { name: name.into(), settings, draw: 1 };
    block_on(run.trainer.inspect(&PairChoice::Training(pair), Some(&sampler))).unwrap()
}

#[test]
fn confidence_feeds_gold_then_its_own_word_then_another_of_the_reply() {
    let (mut run, mut seen) = (TestRun::of("teacher", "steps=60"), [0; 3]);
    for pair in 0..40 {
        let inspection = inspect(&mut run, pair, "confidence", "sure=0.45 surest=0.7");
        for (word, next) in inspection.words.iter().zip(&inspection.on_gold) {
            let band = usize::from(next.label > 0.45) + usize::from(next.label > 0.7);
            let origins =
                [None, Some(Origin::Sample { temperature: 1.0 }), Some(Origin::SameReply)];
            assert_eq!((word.origin, word.accepted), (origins[band], band > 0), "{}", next.label);
            assert!(band < 2 || inspection.words.iter().any(|it| it.gold == word.predicted));
            seen[band] += 1;
        }
    }
    assert!(seen.iter().all(|&count| count > 5), "{seen:?}");
}

#[test]
fn decoding_steps_keeps_word_t_with_the_radix_to_the_power_of_t_times_the_schedule() {
    let pairs: Pairs = (0..100).map(|n| (format!("say {n}"), "a b c d e f".into())).collect();
    let settings = "epochs=10 start=0 trace_every=1 schedule=constant p=0.5 radix=0.1";
    let experiment = experiment("decoding-steps", settings);
    let traced = TestRun::new(&experiment, &pairs, None, &adapbridge_model::Device::flex())
        .until(u64::MAX)
        .traced();
    for position in 1..=3 {
        // A reply with no replaced word is not traced.
        let share = traced.iter().filter(|it| it[position - 1].accepted).count() as f64 / 1000.0;
        let expected = 1.0 - 0.1f64.powf(0.5 * position as f64);
        assert!((share - expected).abs() < 0.045, "word {position}: {share}, not {expected}");
    }
}

#[test]
fn parallel_is_the_word_oracle_in_one_pass_and_free_decoding_in_many() {
    let common = "steps=8 start=0 schedule=constant noise=1";
    let one = TestRun::of("parallel", &format!("{common} passes=1"));
    assert_eq!(one.weight_bits(), TestRun::of("word-oracle", common).weight_bits());

    let (mut run, mut followed_an_error) = (TestRun::of("teacher", "steps=12"), 0);
    for pair in 0..20 {
        let inspection =
            inspect(&mut run, pair, "parallel", "schedule=constant p=0 noise=0 passes=9");
        for ((word, on_fed), on_gold) in
            inspection.words.iter().zip(&inspection.on_fed).zip(&inspection.on_gold)
        {
            let likeliest_word =
                |next: &[(String, f32)]| next.iter().find(|it| it.0 != "‹end›").unwrap().0.clone();
            assert_eq!(word.fed(), likeliest_word(&on_fed.likeliest));
            followed_an_error += usize::from(word.fed() != likeliest_word(&on_gold.likeliest));
        }
    }
    assert!(followed_an_error > 0);
}
