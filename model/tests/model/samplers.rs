use adapbridge_lab::schedule::Time;
use adapbridge_model::{
    Device, ModelError, Trainer,
    batch::Batch,
    sampler::{Mix, Probe, Registry, Sampler},
    token::UNKNOWN,
};
use serde::{Deserialize, Serialize};

use crate::rig::*;

#[test]
fn with_alpha_zero_adapbridge_is_teacher_forcing_bit_for_bit() {
    let teacher = TestRun::of("teacher", "steps=12 start=0");
    let adapbridge = |alpha| TestRun::of("adapbridge", &format!("steps=12 start=0 alpha={alpha}"));
    assert_eq!(adapbridge(0).weight_bits(), teacher.weight_bits());
    // AdapBridge reports its β even while no coin comes up.
    let course = |run: &TestRun| {
        run.progress().iter().map(|it| (it.step, it.loss, it.tokens, it.rates)).collect::<Vec<_>>()
    };
    assert_eq!(course(&adapbridge(0)), course(&teacher));
    assert_ne!(adapbridge(1).weight_bits(), teacher.weight_bits());
}

#[test]
fn a_first_pass_that_changes_no_word_changes_no_weight() {
    let aligned = TestRun::of("adapbridge", "steps=40 start=0 alpha=1 beta=1 scope=aligned");
    let rates = aligned.progress().last().unwrap().rates;
    assert!(rates.accepted > 10.0 && rates.changed == 0.0);
    assert_eq!(aligned.weight_bits(), TestRun::of("teacher", "steps=40").weight_bits());
}

/// P(second word = first) after training on two equally likely replies of two words.
fn chance_of_a_repeat(replies: [&str; 2], sampler: &str, settings: &str) -> f32 {
    let pairs: Pairs = (0..128).map(|n| ("say".into(), replies[n % 2].into())).collect();
    let common = "steps=500 start=0 dropout=0 label_smoothing=0 batch_tokens=384 replies_together=64 learning_rate=0.003";
    let run = TestRun::new(
        &experiment(sampler, &format!("{common} {settings}")),
        &pairs,
        None,
        &Device::flex(),
    )
    .until(500);
    let model = run.trainer.model();
    let ids = model.vocabulary.encode(&["say", "a", "b"]).unwrap();
    let repeat = |word: &Vec<u32>| {
        log_probabilities(&model.transformer, &[encoded(&ids[0], &[word])])[1][word[0] as usize]
            .exp()
    };
    ids[1..].iter().map(repeat).sum::<f32>() / 2.0
}

#[test]
fn on_aa_and_bb_sampled_mixing_converges_to_its_known_bias() {
    for p in [0.25, 0.5] {
        let chance = chance_of_a_repeat(
            ["a a", "b b"],
            "word-oracle",
            &format!("noise=1 schedule=constant p={p}"),
        );
        assert!((chance - (1.0 + p) / 2.0).abs() < 0.03, "p = {p}: {chance}");
    }
    assert!(chance_of_a_repeat(["a a", "b b"], "teacher", "") > 0.99);
    assert!(chance_of_a_repeat(["a a", "b b"], "adapbridge", "alpha=1") > 0.99);
}

#[test]
fn on_ab_and_ba_the_reference_scope_is_biased_and_the_aligned_one_is_not() {
    // Half the sentences are mixed, and half of those read the other reply's first word.
    let chance = chance_of_a_repeat(["a b", "b a"], "adapbridge", "alpha=0.5 noise=1");
    assert!((chance - 0.25).abs() < 0.03, "{chance}");
    assert!(
        chance_of_a_repeat(["a b", "b a"], "adapbridge", "alpha=0.5 noise=1 scope=aligned") < 0.01
    );
}

#[test]
fn the_rates_count_what_the_trace_shows() {
    for sampler in ["scheduled", "word-oracle", "sentence-oracle", "adapbridge"] {
        let own =
            if sampler == "adapbridge" { "alpha=0.6 beta=0.2" } else { "schedule=constant p=0.7" };
        // Each epoch has 60 replies of five words and 60 of two.
        let run = TestRun::of(sampler, &format!("epochs=4 start=0 trace_every=1 {own}"));
        let (mut accepted, mut changed, mut new) = (0.0, 0.0, 0.0);
        for sentence in run.traced() {
            for token in sentence.iter().filter(|token| token.accepted) {
                assert!(
                    !token.predicted.is_empty() && !token.predicted.starts_with('<'),
                    "{token:?}"
                );
                accepted += 1.0;
                changed += f64::from(token.predicted != token.gold);
                new += f64::from(sentence.iter().all(|other| other.gold != token.predicted));
            }
        }
        let rates = run.progress().last().unwrap().rates;
        assert_eq!(
            [rates.accepted, rates.changed, rates.new],
            [accepted, changed, new].map(|count| 100.0 * count / 1680.0)
        );
        assert!(0.0 < new && new < changed && changed < accepted, "{sampler}");
        assert!(
            sampler == "adapbridge" || (rates.accepted - 30.0).abs() < 4.0,
            "{sampler}: {rates:?}"
        );
    }
}

#[test]
fn a_trained_models_predictions_line_up_with_the_gold_words() {
    let pairs = dialogue()[..60].to_vec();
    for sampler in ["scheduled", "sentence-oracle"] {
        let experiment =
            experiment(sampler, "steps=300 start=0.95 trace_every=1 schedule=constant p=0");
        let tokens =
            TestRun::new(&experiment, &pairs, None, &Device::flex()).until(300).traced().concat();
        let right = tokens.iter().filter(|token| token.accepted && !token.changed).count();
        assert!(
            tokens.len() > 500 && right * 100 > tokens.len() * 95,
            "{sampler}: {right} of {}",
            tokens.len()
        );
    }
}

#[test]
fn samplers_mix_only_between_start_and_stop() {
    let run = TestRun::of("adapbridge", "steps=20 start=0.25 stop=0.5 alpha=1 trace_every=1");
    let traced = run.records.iter().filter_map(|record| match record.event {
        adapbridge_lab::event::Event::Trace { step, .. } => Some(step),
        _ => None,
    });
    assert_eq!(traced.collect::<Vec<_>>(), [6, 7, 8, 9, 10]);
}

#[test]
fn every_sampler_mixes_the_same_ids_on_the_cpu_and_on_wgpu() {
    let common = "steps=4 start=0 trace_every=1";
    let adapbridge = ["reference", "all-references"]
        .map(|scope| ("adapbridge", format!("alpha=1 beta=0.3 scope={scope}")));
    let oracles = ["scheduled", "word-oracle", "sentence-oracle"]
        .map(|name| (name, "schedule=constant".to_string()));
    let slips = ("slips", "beta=0.3 rarity=0.3".to_string());
    let decoder = ("sentence-oracle", "schedule=constant architecture=decoder".to_string());
    for (sampler, own) in adapbridge.into_iter().chain(oracles).chain([slips, decoder]) {
        let experiment = experiment(sampler, &format!("{common} {own}"));
        let [on_cpu, on_gpu] = [Device::flex(), gpu()]
            .map(|device| TestRun::new(&experiment, &dialogue(), None, &device).until(4));
        on_gpu.assert_like(&on_cpu);
        let tokens = on_gpu.traced().concat();
        assert!(
            tokens.iter().any(|token| token.changed) && tokens.iter().any(|token| !token.accepted),
            "{sampler} {own}"
        );
    }
}

/// A sampler from outside the model crate, which scales every loss.
#[derive(Default, Serialize, Deserialize)]
struct Scaled {
    by: f32,
}

impl Sampler for Scaled {
    const NAME: &'static str = "scaled";
    const ABOUT: &'static str = "Scales the loss.";

    async fn mix(&self, batch: &Batch<'_>, _: Time, _: &Probe<'_>) -> Result<Mix, ModelError> {
        let gold = Mix::gold(batch);
        Ok(Mix { weights: gold.weights * self.by, ..gold })
    }
}

#[test]
fn another_crate_can_register_a_sampler() {
    let registry = Registry::standard().with::<Scaled>();
    let experiment = experiment_in(&registry, "scaled", "steps=1 start=0 by=0.5");
    let trainer = Trainer::new(
        &experiment,
        dataset(&dialogue(), &experiment),
        &registry,
        None,
        &Device::flex(),
        || 0.0,
    );
    let run = TestRun { trainer: trainer.unwrap(), records: Vec::new() }.until(1);
    assert_eq!(run.progress()[0].loss, 0.5 * TestRun::of("teacher", "steps=1").progress()[0].loss);
}

#[test]
fn noise_feeds_its_share_of_words_each_as_often_as_another() {
    let run = TestRun::of("noise", "epochs=20 start=0 trace_every=1 share=0.25");
    let tokens = run.traced().concat();
    let mut counts = vec![0.0; run.trainer.model().vocabulary.size()];
    let fed = tokens.iter().filter(|token| token.accepted);
    fed.for_each(|token| counts[token.input_id as usize] += 1.0);
    let (special, words) = counts.split_at(UNKNOWN as usize + 1);
    // Each epoch has 420 words.
    let expected = 0.25 * 20.0 * 420.0 / words.len() as f64;
    assert!(special.iter().all(|&count| count == 0.0), "{special:?}");
    assert!(
        words.iter().all(|count| (count - expected).abs() < 4.0 * expected.sqrt()),
        "{words:?}"
    );
    let never = TestRun::of("noise", "steps=12 start=0 share=0");
    assert_eq!(never.weight_bits(), TestRun::of("teacher", "steps=12 start=0").weight_bits());
}
