use adapbridge_lab::metrics::sentence_bleu;
use adapbridge_model::{
    Device,
    batch::{Batch, Unit},
    dataset::Encoded,
    objective::Reward,
    token::{END, UNKNOWN},
    transformer::Transformer,
};
use adapbridge_shaders::Quantity;

use crate::{objectives::*, rig::*};

fn reward(settings: &str) -> Reward {
    experiment("reward", settings).sampler.settings.try_into().unwrap()
}

/// Two contexts, each with a reply or two in the same two words.
fn toy() -> Pairs {
    [("x", "a b"), ("x", "b"), ("y", "a a"), ("y", "b a")]
        .map(|(context, reply)| (context.into(), reply.into()))
        .into()
}

const TOY: &str = "max_length=2 dropout=0 label_smoothing=0";

fn best_bleu(words: &[u32], references: &[Vec<u32>]) -> f64 {
    references.iter().map(|it| sentence_bleu(words, it, 2)).fold(0.0, f64::max)
}

/// The expected reward for `dialogue`, over every reply of one or two words.
fn expected_reward(model: &Transformer, dialogue: &Encoded) -> f64 {
    let (words, mut total) = (UNKNOWN..model.embedding.shape[0] as u32, 0.0);
    for first in words.clone() {
        let logs = log_probabilities(model, &[encoded(&dialogue.context, &[&[first]])]);
        let chance =
            |second: u32| f64::from(logs[0][first as usize] + logs[1][second as usize]).exp();
        total += chance(END) * best_bleu(&[first], &dialogue.replies);
        for second in words.clone() {
            total += chance(second) * best_bleu(&[first, second], &dialogue.replies);
        }
    }
    total
}

#[test]
fn its_mean_gradient_is_that_of_the_exact_expected_reward() {
    const UPDATES: u64 = 300;
    // Sampling leaves out a few special tokens, to which this model has learned to give nearly nothing.
    let run = TestRun::new(
        &experiment("teacher", &format!("{TOY} steps=150")),
        &toy(),
        None,
        &Device::flex(),
    )
    .until(150);
    let (trained, dataset) = (&run.trainer.model().transformer, run.trainer.dataset());
    let model = moved(trained, &flat(trained, Quantity::Value), 0.0);
    // The model says each of two replies half of the time, and only one of them is rewarded in full.
    let dialogue =
        Encoded { replies: dataset.train[0].replies[..1].into(), ..dataset.train[0].clone() };
    let objective = reward("samples=64 reply_temperature=1 generic=0 soft=0 gold=0");
    for update in 0..UPDATES {
        let batch = Batch::new(&[Unit::new(&dialogue, vec![0])], 1, update, model.device());
        learn(&model, &batch, &loss_of(&objective, (&model, dataset), &batch, None, TOY));
    }
    let sampled: Vec<f32> =
        flat(&model, Quantity::Gradient).iter().map(|it| -it / UPDATES as f32).collect();

    // The slope is compared along the sampled gradient, and along each of three parts of it.
    for part in [None, Some(0), Some(1), Some(2)] {
        let keep = |(index, &slope): (usize, &f32)| {
            if part.is_none_or(|it| 3 * index / sampled.len() == it) { slope } else { 0.0 }
        };
        let direction: Vec<f32> = sampled.iter().enumerate().map(keep).collect();
        let (claimed, step) = (length(&direction), 5e-3);
        let at =
            |by: f32| expected_reward(&moved(&model, &direction, by / claimed), &dialogue) as f32;
        let exact = (at(step) - at(-step)) / (2.0 * step);
        assert!(
            exact > 0.01 && (claimed / exact - 1.0).abs() < 0.05,
            "{part:?}: {claimed}, exactly {exact}"
        );
    }
}

#[test]
fn its_loss_agrees_with_finite_differences() {
    let run = TestRun::of("teacher", "steps=10");
    let (model, dataset) = (&run.trainer.model().transformer, run.trainer.dataset());
    let batch = batch(&dataset.train[..3], model.device());
    let loss = loss_of(&reward(""), (model, dataset), &batch, None, "");
    assert_eq!(loss.replies.len(), 3 * (2 + 8));
    assert_agrees_with_finite_differences(model, &batch, &loss);
}

#[test]
fn a_reply_earns_its_score_less_that_against_other_contexts() {
    let run = TestRun::new(
        &experiment("teacher", &format!("{TOY} steps=5")),
        &toy(),
        None,
        &Device::flex(),
    )
    .until(5);
    let (model, dataset) = (&run.trainer.model().transformer, run.trainer.dataset());
    let table = flat(model, Quantity::Value);
    let cosine = |a: u32, b: u32| {
        let [a, b] =
            [a, b].map(|id| &table[id as usize * model.shape.width..][..model.shape.width]);
        f64::from(a.iter().zip(b).map(|(a, b)| a * b).sum::<f32>() / (length(a) * length(b)))
    };
    let score = |words: &[u32], dialogue: &Encoded| {
        let best = |&gold: &u32| {
            words
                .iter()
                .filter(|&&it| it != UNKNOWN)
                .map(|&it| cosine(gold, it))
                .fold(0.0, f64::max)
        };
        let first = &dialogue.replies[0];
        best_bleu(words, &dialogue.replies)
            + 0.5 * first.iter().map(best).sum::<f64>() / first.len() as f64
    };

    let batch = batch(&dataset.train[..1], model.device());
    let objective = reward("samples=16 reply_temperature=3 generic=2 soft=0.5");
    let replies = loss_of(&objective, (model, dataset), &batch, None, TOY).replies;
    let own: Vec<_> = replies.iter().filter_map(|it| Some((it, it.earned?))).collect();
    let total: f64 = own.iter().map(|(_, earned)| earned.reward).sum();
    assert_eq!(own.len(), 16);
    for (reply, earned) in &own {
        let words = &reply.inputs[1..];
        let expected = score(words, &dataset.train[0]) - 2.0 * score(words, &dataset.train[1]);
        assert!((earned.reward - expected).abs() < 1e-5, "{words:?}: {earned:?}, not {expected}");
        let weight = (expected - (total - expected) / 15.0) * 2.0 / 16.0;
        assert!((f64::from(reply.weights[0]) - weight).abs() < 1e-5);
    }
}

#[test]
fn repeats_cost_a_reply_the_share_of_its_4_grams_that_it_has_had_before() {
    const LONG: &str = "max_length=30 dropout=0";
    let run = TestRun::new(&experiment("teacher", LONG), &toy(), None, &Device::flex());
    let (model, dataset) = (&run.trainer.model().transformer, run.trainer.dataset());
    let batch = batch(&dataset.train[..2], model.device());
    let earned = |settings: &str| {
        let objective = reward(&format!("samples=32 reply_temperature=0.5 {settings}"));
        let replies = loss_of(&objective, (model, dataset), &batch, None, LONG).replies;
        Vec::from_iter(replies.into_iter().filter_map(|it| Some((it.earned?.reward, it.inputs))))
    };
    let mut looping = 0;
    for ((plain, words), (less, _)) in earned("").into_iter().zip(earned("repeats=2")) {
        let grams: Vec<_> = words[1..].windows(4).collect();
        let repeated = (0..grams.len()).filter(|&at| grams[..at].contains(&grams[at])).count();
        assert!((plain - less - 2.0 * repeated as f64 / grams.len().max(1) as f64).abs() < 1e-9);
        looping += usize::from(repeated > 0);
    }
    assert!(looping > 0);
}

#[test]
fn the_log_shows_the_usual_loss_and_a_reward_that_training_raises() {
    let progress = TestRun::of("reward", "steps=120 start=0 log_every=20").progress();
    let usual = TestRun::of("teacher", "steps=1").progress()[0].loss;
    assert!((progress[0].loss - usual).abs() < 1e-5, "{}, not {usual}", progress[0].loss);
    // With no gold, only the reward can teach.
    let alone =
        TestRun::of("reward", "steps=200 start=0.05 log_every=20 gold=0 reply_temperature=1")
            .progress();
    let rewards: Vec<f64> = alone.iter().filter_map(|it| it.reward).collect();
    assert!(rewards[rewards.len() - 1] > rewards[0] + 0.1, "{rewards:?}");
}
