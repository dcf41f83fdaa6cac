//! What holds for every objective, with every sampler, and for `rarity`.

use adapbridge_lab::{random::Purpose, schedule::Time};
use adapbridge_model::{
    Device, ModelError, Trainer,
    batch::Batch,
    dataset::Dataset,
    objective::{Loss, Objective, Step, TrainingTruth},
    sampler::{Mix, Probe, Registry},
    token,
    transformer::{DECODER, ENCODER, Pass, Transformer},
};
use adapbridge_shaders::{Precision, Quantity, backpropagate};
use serde::{Deserialize, Serialize};

use crate::rig::*;

/// What `objective` makes of a gold `batch`. A spread of 1 leaves its advantages as they are.
pub fn loss_of(
    objective: &impl Objective,
    (model, dataset): (&Transformer, &Dataset),
    batch: &Batch,
    truth: Option<&TrainingTruth>,
    settings: &str,
) -> Loss {
    let memory = model.encode(&batch.contexts, Pass::default());
    let probe = Probe::new(model, batch, &memory, &dataset.frequencies);
    let (mix, experiment) = (&Mix::gold(batch), &experiment("teacher", settings));
    let (time, usual_spread) = (Time { done: 0.0, epoch: 0.0 }, Some(1.0));
    let step = Step { batch, mix, time, model: &probe, experiment, dataset, truth, usual_spread };
    block_on(objective.loss(&step)).unwrap()
}

/// The sum of `loss` under `model`. Its gradient is added to the model's.
pub fn learn(model: &Transformer, batch: &Batch, loss: &Loss) -> f64 {
    let pass = model.learning(&batch.context_row_keys(Purpose::Dropout), ENCODER);
    let (memory, pass) =
        (model.encode(&batch.contexts, pass), model.learning(&loss.dropout_keys, DECODER));
    let hidden = model.decode(loss.inputs.clone(), &loss.rows, &loss.context_of, &memory, pass);
    let (losses, _) = backpropagate(hidden, &model.embedding, &loss.targets, 1.0, Precision::F32);
    block_on(token::read_floats(losses)).unwrap().into_iter().map(f64::from).sum()
}

pub fn flat(model: &Transformer, quantity: Quantity) -> Vec<f32> {
    let mut all = Vec::new();
    block_on(model.parameters.read(quantity, |_, values| all.extend(values))).unwrap();
    all
}

/// A copy of `model` that is moved `by` times `direction`, and has no gradient yet.
pub fn moved(model: &Transformer, direction: &[f32], by: f32) -> Transformer {
    let copy = Transformer::new(&model.shape, model.embedding.shape[0], model.device());
    let mut values = flat(model, Quantity::Value).into_iter().zip(direction);
    copy.parameters.load(Quantity::Value, |_, out| {
        out.iter_mut().zip(&mut values).for_each(|(out, (value, step))| *out = value + by * step);
    });
    copy
}

pub fn length(vector: &[f32]) -> f32 {
    vector.iter().map(|it| it * it).sum::<f32>().sqrt()
}

/// Asserts that `loss` rises along its own gradient as steeply as that gradient says.
#[track_caller]
pub fn assert_agrees_with_finite_differences(model: &Transformer, batch: &Batch, loss: &Loss) {
    let model = moved(model, &flat(model, Quantity::Value), 0.0);
    learn(&model, batch, loss);
    let gradient = flat(&model, Quantity::Gradient);
    let (claimed, step) = (length(&gradient), 2e-3);
    let at = |by: f32| learn(&moved(&model, &gradient, by / claimed), batch, loss) as f32;
    let measured = (at(step) - at(-step)) / (2.0 * step);
    assert!(
        claimed > 0.1 && (measured / claimed - 1.0).abs() < 0.02,
        "{claimed}, measured {measured}"
    );
}

#[test]
fn every_sampler_changes_what_every_objective_learns() {
    let registry = Registry::standard();
    let names = registry.samplers().into_iter().map(|it| it.defaults.name);
    let (objectives, samplers): (Vec<_>, Vec<_>) = names.partition(|it| registry.has_objective(it));
    assert_eq!(objectives, ["reward", "distil"]);
    for objective in &objectives {
        let alone = TestRun::of(objective, "steps=12").weight_bits();
        for sampler in &samplers {
            let own = if sampler == "confidence" { "sure=0.05" } else { "" };
            let both = TestRun::of(&format!("{sampler}+{objective}"), &format!("steps=12 {own}"));
            assert_eq!(both.weight_bits() == alone, sampler == "teacher", "{sampler}+{objective}");
        }
    }
}

#[test]
fn a_method_has_one_sampler_and_one_objective_at_most() {
    let registry = Registry::standard();
    for name in ["noise+slips", "reward+distil", "noise+reward+reward"] {
        let error = registry.validate(&registry.defaults(name).unwrap()).unwrap_err();
        assert!(error.to_string().contains("one sampler and one objective"), "{error}");
    }
}

const METHODS: [(&str, &str); 5] = [
    ("noise+reward", "rarity=0.3"),
    ("distil", "own_replies=0.3 truth_replies=0.3 rarity=0.3"),
    ("confidence", "sure=0.05 surest=0.1"),
    ("decoding-steps", "schedule=constant p=0"),
    ("parallel", "schedule=constant"),
];

#[test]
fn each_resumes_bit_for_bit_and_is_teacher_forcing_before_the_start() {
    for (method, own) in METHODS {
        let settings = format!("steps=16 start=0.25 log_every=5 {own}");
        let new = |state| {
            TestRun::new(&experiment(method, &settings), &dialogue(), state, &Device::flex())
        };
        let teacher =
            TestRun::new(&experiment("teacher", "steps=16"), &dialogue(), None, &Device::flex());
        let mut first = new(None).until(4);
        assert_eq!(first.weight_bits(), teacher.until(4).weight_bits(), "{method}");

        first = first.until(8);
        let state = first.state();
        let (rest, unbroken) = (new(Some(&state)).until(16), TestRun::of(method, &settings));
        assert_eq!(rest.weight_bits(), unbroken.weight_bits(), "{method}");
        assert_eq!([first.records, rest.records].concat(), unbroken.records, "{method}");
    }
}

#[test]
fn each_makes_the_same_updates_on_wgpu_and_in_passes_of_any_size() {
    let decoders = [("reward", "architecture=decoder"), ("distil", "architecture=decoder")];
    for (method, own) in METHODS.into_iter().chain(decoders) {
        let common = "steps=4 start=0 log_every=1 adam_epsilon=0.001";
        let experiment = experiment(method, &format!("{common} {own}"));
        let start = |device| TestRun::new(&experiment, &dialogue(), None, &device);
        let (usual, mut split) = (start(Device::flex()).until(4), start(Device::flex()));
        split.trainer.limit_rows(4);
        for other in [split.until(4), start(gpu()).until(4)] {
            other.assert_like(&usual);
            for (ours, theirs) in other.progress().iter().zip(usual.progress()) {
                assert_eq!(ours.reward.is_some(), method.ends_with("reward"));
                assert!((ours.reward.unwrap_or(0.0) - theirs.reward.unwrap_or(0.0)).abs() < 1e-4);
            }
        }
    }
}

#[test]
fn rarity_divides_a_words_odds_by_its_frequency_to_that_power_under_any_method() {
    let pairs: Pairs =
        (0..128).map(|n| ("say".into(), ["b", "a", "a", "a"][n % 4].into())).collect();
    let common =
        "steps=400 start=0 dropout=0 label_smoothing=0 batch_tokens=256 replies_together=128";
    let methods = [
        ("teacher", "", 0.0),
        ("teacher", "", 0.5),
        ("noise", "", 1.0),
        ("distil", "own_replies=0", 0.5),
    ];
    for (method, own, rarity) in methods {
        let experiment = experiment(method, &format!("{common} {own} rarity={rarity}"));
        let (data, registry, cpu) =
            (dataset(&pairs, &experiment), Registry::standard(), Device::flex());
        let mut trainer = Trainer::new(&experiment, data, &registry, None, &cpu, || 0.0).unwrap();
        trainer.learn_from(truth(&pairs, common, &cpu)).unwrap();
        let run = TestRun { trainer, records: Vec::new() }.until(400);
        let model = run.trainer.model();
        let ids = model.vocabulary.encode(&["say", "a", "b"]).unwrap();
        let first = &log_probabilities(&model.transformer, &[encoded(&ids[0], &[&ids[1]])])[0];
        let odds = (first[ids[1][0] as usize] - first[ids[2][0] as usize]).exp();
        assert!((odds / 3f32.powf(1.0 - rarity) - 1.0).abs() < 0.05, "{method} {rarity}: {odds}");
    }
}

/// An objective from outside the model crate, which is the usual loss.
#[derive(Default, Serialize, Deserialize)]
struct Usual {}

impl Objective for Usual {
    const NAME: &'static str = "usual";
    const ABOUT: &'static str = "The usual loss.";

    async fn loss(&self, step: &Step<'_>) -> Result<Loss, ModelError> {
        Ok(step.loss_of(step.gold_replies().await?))
    }
}

#[test]
fn another_crates_objective_of_the_gold_replies_is_the_usual_loss_bit_for_bit() {
    let (registry, settings) =
        (Registry::standard().with_objective::<Usual>(), "steps=8 rarity=0.3");
    let experiment = experiment_in(&registry, "noise+usual", settings);
    let data = dataset(&dialogue(), &experiment);
    let trainer =
        Trainer::new(&experiment, data, &registry, None, &Device::flex(), || 0.0).unwrap();
    let run = TestRun { trainer, records: Vec::new() }.until(8);
    assert_eq!(run.weight_bits(), TestRun::of("noise", settings).weight_bits());
}
