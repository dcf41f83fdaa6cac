use adapbridge_shaders::{
    Embedding, Linear, Norm, Precision::F32, dense, embed, layer_norm, token,
};
use burn::tensor::{Device, activation::relu};
use proptest::prelude::*;

use crate::rig::*;

fn check_dense(rows: usize, sizes: &[usize], rate: f64, residual: bool) {
    let out = [rows, sizes[sizes.len() - 1]];
    compare(
        &[[rows, sizes[0]], out][..1 + usize::from(residual)],
        |layout| {
            let layer = |(n, size): (usize, &[usize])| {
                Linear::new(layout, &format!("layer {n}"), size[0], size[1])
            };
            sizes.windows(2).enumerate().map(layer).collect::<Vec<_>>()
        },
        |layers, inputs, device| {
            dense(&inputs[0], layers, dropout(rate, rows, device), inputs.get(1), F32)
        },
        |layers, inputs, twins| {
            let mut x = inputs[0].clone();
            for (index, layer) in layers.iter().enumerate() {
                x = if index > 0 { relu(x) } else { x }.matmul(twins.get(&layer.weight))
                    + twins.get(&layer.bias);
            }
            inputs[1..]
                .iter()
                .fold(x * dropout_mask(rate, out), |sum, residual| sum + residual.clone())
        },
    );
}

#[test]
fn wide_dense_layers_take_the_large_tiles() {
    check_dense(150, &[260, 516], 0.1, true);
}

#[test]
fn skipping_a_relus_zeros_changes_nothing() {
    for rows in [1, 67, 210] {
        check_dense(rows, &[128, 196, 256], 0.1, true);
    }
}

proptest! {
    #![proptest_config(cases(8))]

    #[test]
    fn dense_layers_match(
        rows in prop_oneof![1..8usize, 30..330usize],
        quads in prop::collection::vec(1..40usize, 2..4),
        rate in prop::sample::select(vec![0.0, 0.3]),
        residual: bool,
    ) {
        check_dense(rows, &quads.iter().map(|quads| 4 * quads).collect::<Vec<_>>(), rate, residual);
    }

    #[test]
    fn layer_norm_matches(rows in prop_oneof![1..8usize, 30..330usize], quads in 1..40usize) {
        compare(
            &[[rows, 4 * quads]],
            |layout| Norm::new(layout, "norm", 4 * quads),
            |norm, inputs, _| layer_norm(&inputs[0], norm),
            |norm, inputs, twins| {
                let centred = inputs[0].clone() - inputs[0].clone().mean_dim(1);
                let deviation = (centred.clone().square().mean_dim(1) + 1e-5).sqrt();
                centred / deviation * twins.get(&norm.gain) + twins.get(&norm.bias)
            },
        );
    }

    #[test]
    fn embedding_matches(
        tokens in prop_oneof![prop::collection::vec(0..11u32, 1..40), prop::collection::vec(0..11u32, 2100)],
        quads in prop_oneof![1..8usize, Just(70)],
        rate in prop::sample::select(vec![0.0, 0.3]),
    ) {
        let (rows, width) = (tokens.len(), 4 * quads);
        let positions: Vec<u32> = (0..rows as u32).map(|row| row % 7).collect();
        compare(
            &[],
            table(11, width),
            |table, _, device| {
                let (tokens, positions) = (token::ids(&tokens, device), token::ids(&positions, device));
                let (sinusoids, dropout) = (matrix("sinusoids", [7, width], device), dropout(rate, rows, device));
                embed(Embedding { table: table.clone(), sinusoids, tokens, positions, dropout }, true)
            },
            |table, _, twins| {
                let cpu = Device::flex();
                let words = twins.get(table).select(0, token::ids(&tokens, &cpu)) * (width as f32).sqrt();
                let places = matrix("sinusoids", [7, width], &cpu).select(0, token::ids(&positions, &cpu));
                (words + places) * dropout_mask(rate, [rows, width])
            },
        );
    }
}
