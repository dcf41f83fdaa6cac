use adapbridge_shaders::{
    Embedding, Linear, Norm, Precision::F32, Sublayer, dense, embed, layer_norm, token,
};
use burn::tensor::{Device, Tensor, activation::relu};
use proptest::prelude::*;

use crate::rig::*;

fn plain_norm(x: Tensor<2>, norm: &Norm, twins: &Twins) -> Tensor<2> {
    let centred = x.clone() - x.mean_dim(1);
    let deviation = (centred.clone().square().mean_dim(1) + 1e-5).sqrt();
    centred / deviation * twins.get(&norm.gain) + twins.get(&norm.bias)
}

fn plain_dense(x: Tensor<2>, layer: &Linear, twins: &Twins) -> Tensor<2> {
    x.matmul(twins.get(&layer.weight)) + twins.get(&layer.bias)
}

/// Between the layers stands a ReLU, or else an operation of Burn's own.
fn check_sublayer([rows, width, inner]: [usize; 3], rate: f64, has_norm: bool, has_relu: bool) {
    compare(
        &[[rows, width]],
        |layout| {
            let layers = [
                Linear::new(layout, "up", width, inner),
                Linear::new(layout, "down", inner, width),
            ];
            (has_norm.then(|| Norm::new(layout, "norm", width)), layers)
        },
        |(norm, layers), inputs, device| {
            let dropout = dropout(rate, rows, device);
            let sublayer = Sublayer { norm: norm.as_ref(), layers, dropout, precision: F32 };
            match has_relu {
                true => sublayer.feed_forward(&inputs[0]),
                false => sublayer.around(&inputs[0], |x| x.clone() * 0.5),
            }
        },
        |(norm, [up, down]), inputs, twins| {
            let x = norm.iter().fold(inputs[0].clone(), |x, norm| plain_norm(x, norm, twins));
            let x = plain_dense(x, up, twins);
            let x = plain_dense(if has_relu { relu(x) } else { x * 0.5 }, down, twins);
            x * dropout_mask(rate, [rows, width]) + inputs[0].clone()
        },
    );
}

#[test]
fn every_size_of_tile_matches_in_a_wide_sublayer_and_in_a_narrow_one() {
    for workgroups in [1, 8, 40, 1000] {
        cut_for(workgroups);
        check_sublayer([277, 260, 268], 0.1, true, false);
        check_sublayer([277, 100, 268], 0.1, true, false);
    }
}

#[test]
fn skipping_a_relus_zeros_changes_nothing() {
    for rows in [1, 67, 210] {
        check_sublayer([rows, 128, 196], 0.1, false, true);
    }
}

#[test]
fn the_parts_of_many_gradients_are_all_added_even_for_a_layer_that_is_used_twice() {
    cut_for(1000);
    let order = || (0..40).chain([3, 3]);
    compare(
        &[[600, 4]],
        |layout| (0..40).map(|n| Linear::new(layout, &n.to_string(), 4, 4)).collect::<Vec<_>>(),
        |layers, inputs, _| {
            order().fold(inputs[0].clone(), |sum, n| sum + dense(&inputs[0], &layers[n], F32))
        },
        |layers, inputs, twins| {
            order().fold(inputs[0].clone(), |sum, n| {
                sum + plain_dense(inputs[0].clone(), &layers[n], twins)
            })
        },
    );
}

proptest! {
    #![proptest_config(cases(8))]

    #[test]
    fn sublayers_match(
        rows in prop_oneof![1..8usize, 30..600usize],
        quads in [1..40usize, 1..40usize],
        rate in prop::sample::select(vec![0.0, 0.3]),
        workgroups in prop::sample::select(vec![1, 16, 256]),
        has_norm: bool,
        has_relu: bool,
    ) {
        cut_for(workgroups);
        check_sublayer([rows, 4 * quads[0], 4 * quads[1]], rate, has_norm, has_relu);
    }

    #[test]
    fn layer_norm_matches(rows in prop_oneof![1..8usize, 30..330usize], quads in 1..40usize) {
        compare(
            &[[rows, 4 * quads]],
            |layout| Norm::new(layout, "norm", 4 * quads),
            |norm, inputs, _| layer_norm(&inputs[0], norm),
            |norm, inputs, twins| plain_norm(inputs[0].clone(), norm, twins),
        );
    }

    #[test]
    fn embedding_matches(
        tokens in prop_oneof![prop::collection::vec(0..11u32, 1..40), prop::collection::vec(0..600u32, 2100)],
        quads in prop_oneof![1..8usize, Just(70)],
        rate in prop::sample::select(vec![0.0, 0.3]),
    ) {
        let (rows, width) = (tokens.len(), 4 * quads);
        let positions: Vec<u32> = (0..rows as u32).map(|row| row % 7).collect();
        compare(
            &[],
            table(*tokens.iter().max().unwrap() as usize + 1, width),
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
