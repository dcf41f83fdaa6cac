//! Values and helpers that several modules' tests share.

use adapbridge_lab::{
    event::{Event, Progress, Rates, Record},
    experiment::Experiment,
    metrics::{
        TextScores,
        outcome::{DataFacts, Outcome, Sample, Summary},
    },
    report,
};
use proptest::test_runner::{Config, RngSeed};

/// The same few cases on every run.
pub fn quick() -> Config {
    Config {
        cases: 64,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    }
}

#[track_caller]
pub fn assert_close(actual: f64, expected: f64) {
    assert!((actual - expected).abs() < 1e-6, "{actual} is not {expected}");
}

pub fn strings(texts: &[&str]) -> Vec<String> {
    texts.iter().map(|&text| text.into()).collect()
}

pub fn experiment() -> Experiment {
    Experiment::new(&strings(&["booking"]), None).unwrap()
}

pub fn progress(step: u64, loss: f64) -> Record {
    let progress = Progress { step, steps: 100, loss, ..Progress::default() };
    Record { seconds: 0.0, event: Event::Progress(progress) }
}

pub fn validation(step: u64, ppl: f64) -> Record {
    Record { seconds: 0.0, event: Event::Validation { step, ppl } }
}

/// A run that gives `reply` to each of 20 contexts, whose reference is "see you at noon".
pub fn outcome(sampler: &str, seed: u32, ppl: f64, reply: &str) -> Outcome {
    let mut experiment = experiment();
    (experiment.sampler.name, experiment.seed) = (sampler.into(), seed);
    let sample = |index| Sample {
        context: format!("context {index}"),
        references: strings(&["see you at noon"]),
        reply: reply.into(),
        last_turn: None,
    };
    Outcome {
        name: sampler.into(),
        experiment,
        summary: Summary {
            device: "cpu".into(),
            ranks: 1,
            steps: 100,
            target_tokens_per_second: 1234.4,
            ppl,
            text: TextScores {
                bleu2: 1.0,
                bleu4: 2.0,
                dist1: 3.0,
                dist2: 4.0,
                ah_bleu2: 5.0,
                sacrebleu: 6.0,
                top10: 100.0,
                ..TextScores::default()
            },
            rates: Rates { accepted: 7.0, changed: 8.0, new: 9.0 },
            data: DataFacts { test_contexts_in_training: Some(0), ..DataFacts::default() },
            ..Summary::default()
        },
        records: vec![progress(50, 4.0), progress(100, 3.0), validation(100, ppl)],
        samples: (0..20).map(sample).collect(),
    }
}

/// The text of one of the files that a comparison of these runs exports.
pub fn exported(outcomes: &[Outcome], path: &str) -> String {
    report::files(outcomes, 5).into_iter().find(|(name, _)| name == path).unwrap().1
}
