//! Products in f16, against the CPU's in f32.

use adapbridge_shaders::{
    Linear,
    Precision::{self, F16},
    Quantity, Targets, backpropagate, dense, token,
};
use burn::tensor::Device;
use proptest::prelude::*;

use crate::rig::*;

/// The losses and every gradient of a layer and the vocabulary projection after it.
pub fn learn(
    device: &Device,
    [rows, inputs, width, words]: [usize; 4],
    precision: Precision,
) -> Vec<Vec<f32>> {
    let (_parameters, (layer, table)) = parameters(device, |layout| {
        (Linear::new(layout, "layer", inputs, width), table(words, width)(layout))
    });
    let x = leaves(&[[rows, inputs]], device).remove(0);
    let hidden = dense(&x, &layer, precision);
    let labels: Vec<u32> = (0..rows).map(|row| (row * 7919 % words) as u32).collect();
    let weights = token::floats(vec![1.0; rows], [rows], device);
    let targets = Targets::labels(token::ids(&labels, device), weights, 0.1);
    let (losses, gradients) = backpropagate(hidden * 0.1, &table, &targets, 64.0, precision);
    let matrices =
        [&layer.weight, &table].map(|weight| values(weight.tensor::<2>(Quantity::Gradient)));
    let bias = values(layer.bias.as_ref().unwrap().tensor::<1>(Quantity::Gradient));
    [values(losses), values(x.grad(&gradients).unwrap()), bias]
        .into_iter()
        .chain(matrices)
        .collect()
}

#[track_caller]
fn assert_near_the_cpu(sizes: [usize; 4]) {
    let [expected, found] = devices().map(|device| learn(&device, sizes, F16));
    assert_near(&found, &expected, sizes);
}

#[track_caller]
pub fn assert_near(found: &[Vec<f32>], expected: &[Vec<f32>], sizes: [usize; 4]) {
    for (result, (found, expected)) in found.iter().zip(expected).enumerate() {
        let tolerance = 1e-2 * expected.iter().fold(0f32, |most, value| most.max(value.abs()));
        let near = found
            .iter()
            .zip(expected)
            .all(|(found, expected)| (found - expected).abs() <= tolerance);
        assert!(near, "result {result} of {sizes:?}");
    }
}

#[test]
fn long_sums_over_rows_and_over_a_vocabulary_are_cut_into_parts() {
    assert_near_the_cpu([301, 8, 12, 5]);
    assert_near_the_cpu([3, 4, 8, 16_391]);
}

#[test]
fn every_size_of_tile_is_near_the_cpu() {
    for workgroups in [1, 8, 40, 1000] {
        cut_for(workgroups);
        assert_near_the_cpu([277, 260, 132, 301]);
    }
}

proptest! {
    #![proptest_config(cases(6))]

    #[test]
    fn any_sizes_are_near_the_cpu(rows in 1..200usize, inputs in 1..20usize, width in 1..20usize, words in 5..200usize) {
        assert_near_the_cpu([rows, 4 * inputs, 4 * width, words]);
    }
}
