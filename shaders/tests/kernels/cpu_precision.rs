//! The CPU's products in bf16 and in 16-bit integers, against plain loops that round in the same way.

use adapbridge_shaders::{
    Adam, Linear,
    Precision::{self, Bf16, F32, Int16},
    adam, dense, token,
};
use burn::tensor::Device;
use proptest::prelude::*;

use crate::{
    precision::{assert_near, learn},
    rig::*,
};

/// A row or a column of an operand, as `precision` sees it.
fn rounded(line: Vec<f32>, precision: Precision) -> Vec<f64> {
    let block = |block: &[f32]| -> Vec<f64> {
        let unit = block.iter().fold(0f32, |most, value| most.max(value.abs())) / 2047.0;
        let round = |value: f64| match precision {
            Int16 => (value * f64::from(1.0 / unit)).round_ties_even() * f64::from(unit),
            // A bf16 has 8 significant bits.
            Bf16 => {
                let unit = (value.abs().log2().floor() - 7.0).exp2();
                (value / unit).round_ties_even() * unit
            }
            _ => value,
        };
        block.iter().map(|&value| round(value.into())).collect()
    };
    line.chunks(512).flat_map(block).collect()
}

#[track_caller]
fn assert_rounds_as_documented([rows, inputs, outputs]: [usize; 3]) {
    let cpu = Device::flex();
    let (_parameters, layer) =
        parameters(&cpu, |it| Linear::without_bias(it, "a", inputs, outputs));
    let (x, weight) = (noise("x", rows * inputs), noise("a.weight", inputs * outputs));
    for precision in [F32, Bf16, Int16] {
        let column = |first| weight.iter().copied().skip(first).step_by(outputs).collect();
        let columns: Vec<_> = (0..outputs).map(|it| rounded(column(it), precision)).collect();
        let mut expected = Vec::new();
        for row in x.chunks(inputs).map(|row| rounded(row.to_vec(), precision)) {
            let dot = |column: &Vec<f64>| row.iter().zip(column).map(|(a, b)| a * b).sum::<f64>();
            expected.extend(columns.iter().map(|column| dot(column) as f32));
        }
        let product = || values(dense(&matrix("x", [rows, inputs], &cpu), &layer, precision));
        let first = product();
        let worst = first.iter().zip(&expected).fold(0f32, |most, (a, b)| most.max((a - b).abs()));
        // Leaving the operands as they were would be several times further off than this.
        let limit = 5e-6 * (inputs as f32).sqrt();
        assert!(worst < limit, "{precision:?} is {worst} off for {rows}, {inputs}, {outputs}");
        // The second product keeps a packed copy of the weight, and the third uses it.
        assert!(first == product() && first == product());
    }
}

#[test]
fn long_sums_and_large_weights_round_as_documented() {
    assert_rounds_as_documented([101, 1100, 44]);
    assert_rounds_as_documented([7, 520, 524]);
}

#[test]
fn gradients_are_near_those_in_f32_and_the_same_on_any_number_of_threads() {
    for sizes in [[601, 36, 132, 2303], [3, 4, 8, 5]] {
        let exact = learn(&Device::flex(), sizes, F32);
        for precision in [Bf16, Int16] {
            let [one, five] = [1, 5].map(|threads| {
                let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
                pool.install(|| learn(&Device::flex(), sizes, precision))
            });
            assert!(one == five && one != exact);
            assert_near(&one, &exact, sizes);
        }
    }
}

#[test]
fn a_value_that_is_not_finite_spoils_its_own_row_alone() {
    let cpu = Device::flex();
    let (_parameters, layer) = parameters(&cpu, |layout| Linear::new(layout, "layer", 8, 4));
    for (precision, bad) in [(Int16, f32::NAN), (Int16, f32::INFINITY), (Bf16, f32::NAN)] {
        let x = token::floats([[bad; 1].as_slice(), &[0.0; 15]].concat(), [2, 8], &cpu);
        let found = values(dense(&x, &layer, precision));
        assert!(found[..4].iter().all(|value| !value.is_finite()));
        assert_eq!(found[4..], noise("layer.bias", 4));
    }
}

#[test]
fn an_update_replaces_the_packed_weights() {
    let cpu = Device::flex();
    let after_uses = |uses: usize| {
        let (parameters, layer) = parameters(&cpu, |layout| Linear::new(layout, "layer", 8, 4));
        let x = matrix("x", [5, 8], &cpu);
        (0..uses).for_each(|_| drop(dense(&x, &layer, Int16)));
        dense(&x.clone().autodiff().require_grad(), &layer, Int16).backward();
        let (beta1, beta2, epsilon) = (0.9, 0.98, 1e-8);
        let settings =
            Adam { update: 1, rate: 0.1, beta1, beta2, epsilon, clip: 0.0, loss_scale: 1.0 };
        adam(&parameters, &settings);
        values(dense(&x, &layer, Int16))
    };
    assert_eq!(after_uses(3), after_uses(0));
}

proptest! {
    #![proptest_config(cases(12))]

    #[test]
    fn any_sizes_round_as_documented(rows in 1..120usize, inputs in 1..40usize, outputs in 1..40usize) {
        assert_rounds_as_documented([rows, 4 * inputs, 4 * outputs]);
    }
}
