use std::collections::HashMap;

use adapbridge_lab::random::{Key, Purpose};
use adapbridge_model::{
    Device,
    dataset::Encoded,
    token,
    transformer::{DECODER, ENCODER, Transformer},
};
use adapbridge_shaders::{Precision, Quantity, Targets, backpropagate, random};

use crate::rig::*;

const VOCABULARY: usize = 13;
const TWO_LAYERS: &str = "encoder_layers=2 decoder_layers=2";
const DECODERS: [&str; 2] = [
    "architecture=decoder positions=learned max_positions=16 activation=gelu",
    "architecture=decoder opening=prompt positions=rotary key_heads=1 norm_kind=rms activation=swiglu \
     biases=false tie_embedding=false",
];

fn dialogues() -> Vec<Encoded> {
    vec![encoded(&[4, 5, 6], &[&[7, 8, 9, 10], &[11]]), encoded(&[12], &[&[4, 4, 6]])]
}

/// The training loss, dropout and smoothing included. It leaves its gradient in the parameters.
fn loss(model: &Transformer) -> f64 {
    let dialogues = dialogues();
    let batch = batch(&dialogues, model.device());
    let memory = model.encode(
        &batch.contexts,
        model.learning(&batch.context_row_keys(Purpose::Dropout), ENCODER),
    );
    let pass = model.learning(&batch.row_keys(Purpose::Dropout), DECODER);
    let hidden = model.decode(batch.gold.clone(), &batch.replies, &batch.context_of, &memory, pass);
    let weights = token::floats(vec![1.0; batch.rows()], [batch.rows()], model.device());
    let targets = Targets::labels(batch.labels, weights, 0.1);
    let (losses, _) = backpropagate(hidden, &model.output, &targets, 1.0, Precision::F32);
    block_on(token::read_floats(losses)).unwrap().into_iter().map(f64::from).sum()
}

fn quantity(model: &Transformer, quantity: Quantity) -> HashMap<String, Vec<f32>> {
    let mut all = HashMap::new();
    block_on(model.parameters.read(quantity, |weight, values| {
        drop(all.insert(weight.name.to_string(), values.to_vec()))
    }))
    .unwrap();
    all
}

#[test]
fn every_weights_gradient_agrees_with_finite_differences() {
    const STEP: f32 = 1e-3;
    for kind in ["norm=pre", "norm=post"].iter().chain(&DECODERS) {
        let model = untrained(
            &format!("{TWO_LAYERS} width=16 feed_forward=16 {kind}"),
            VOCABULARY,
            &Device::flex(),
        );
        loss(&model);
        let values = quantity(&model, Quantity::Value);
        for (name, gradient) in quantity(&model, Quantity::Gradient) {
            // A random direction of length about 1, in this weight alone.
            let scale = (3.0 / gradient.len() as f32).sqrt();
            let direction = |index: usize| {
                scale * (2.0 * Key(1).with_text(&name).with(index as u32).uniform() - 1.0)
            };
            let moved = |by: f32| {
                let moved = Transformer::new(&model.shape, VOCABULARY, &Device::flex());
                moved.parameters.load(Quantity::Value, |weight, out| {
                    let by = if *weight.name == name { by } else { 0.0 };
                    for (index, (out, value)) in
                        out.iter_mut().zip(&values[&*weight.name]).enumerate()
                    {
                        *out = value + by * direction(index);
                    }
                });
                loss(&moved)
            };
            let measured = (moved(STEP) - moved(-STEP)) / f64::from(2.0 * STEP);
            let claimed: f64 = gradient
                .iter()
                .enumerate()
                .map(|(index, slope)| f64::from(slope * direction(index)))
                .sum();
            assert!(
                (measured - claimed).abs() < 4e-3 + 0.02 * claimed.abs(),
                "{kind}, {name}: {claimed}, measured {measured}"
            );
        }
    }
}

fn distance(a: &[Vec<f32>], b: &[Vec<f32>]) -> f32 {
    assert_eq!(a.len(), b.len());
    a.concat().iter().zip(b.concat()).map(|(a, b)| (a - b).abs()).fold(0.0, f32::max)
}

#[test]
fn the_kernels_hash_is_the_one_that_keys_use() {
    for (key, value) in [(0, 0), (1, 7), (0x9e37_79b9, 12_345), (u32::MAX, u32::MAX)] {
        assert_eq!(random::hash(key, value), Key(key).with(value).0);
        assert_eq!(random::uniform(key), Key(key).uniform());
    }
}

#[test]
fn no_position_sees_a_later_word() {
    for kind in [""].iter().chain(&DECODERS) {
        let model = untrained(&format!("{TWO_LAYERS} {kind}"), VOCABULARY, &Device::flex());
        let [before, after] = [9, 12]
            .map(|third| log_probabilities(&model, &[encoded(&[4, 5], &[&[7, 8, third, 10]])]));
        assert_eq!(before[..3], after[..3]);
        assert!(
            distance(&before[3..4], &after[3..4]) > 0.01
                && distance(&before[4..], &after[4..]) > 1e-3
        );
    }
}

#[test]
fn no_position_sees_another_sentence_of_its_batch() {
    for kind in [""].iter().chain(&DECODERS) {
        let model = untrained(&format!("{TWO_LAYERS} {kind}"), VOCABULARY, &Device::flex());
        let mut alone = Vec::new();
        for Encoded { context, replies, .. } in dialogues() {
            alone.extend(
                replies
                    .iter()
                    .flat_map(|reply| log_probabilities(&model, &[encoded(&context, &[reply])])),
            );
        }
        assert!(distance(&log_probabilities(&model, &dialogues()), &alone) < 1e-4);
        // The check means something only if a reply does see its own context.
        assert!(distance(&alone[..1], &alone[7..8]) > 0.01);
    }
}
