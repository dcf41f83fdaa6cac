use adapbridge_shaders::{
    Embedding, Linear, Norm, Positions, Precision::F32, Rotation, Smooth, Sublayer, activate,
    dense, embed, layer_norm, token,
};
use burn::tensor::{
    Device, Tensor,
    activation::{gelu, relu, silu},
};
use proptest::prelude::*;

use crate::rig::*;

fn plain_norm(x: Tensor<2>, norm: &Norm, twins: &Twins) -> Tensor<2> {
    let centred = if norm.bias.is_some() { x.clone() - x.mean_dim(1) } else { x };
    let deviation = (centred.clone().square().mean_dim(1) + norm.epsilon).sqrt();
    norm.bias.iter().fold(centred / deviation * twins.get(&norm.gain), |x, it| x + twins.get(it))
}

fn plain_dense(x: Tensor<2>, layer: &Linear, twins: &Twins) -> Tensor<2> {
    layer.bias.iter().fold(x.matmul(twins.get(&layer.weight)), |x, it| x + twins.get(it))
}

fn plain_activation(x: Tensor<2>, kind: Smooth) -> Tensor<2> {
    let half = x.dims()[1] / 2;
    match kind {
        Smooth::Gelu => gelu(x),
        Smooth::GeluTanh => {
            let cubic = x.clone() + x.clone().square() * x.clone() * 0.044_715;
            x * ((cubic * (2.0 / std::f32::consts::PI).sqrt()).tanh() + 1.0) * 0.5
        }
        Smooth::Swiglu => silu(x.clone().narrow(1, 0, half)) * x.narrow(1, half, half),
    }
}

/// The wider ones are products of a few rows with a large matrix, in both of their ways.
#[test]
fn a_sublayer_with_rms_norm_no_biases_and_each_smooth_activation_matches() {
    let kinds = [Smooth::Gelu, Smooth::GeluTanh, Smooth::Swiglu, Smooth::Gelu];
    let sizes = [[70, 12, 20], [1, 516, 520], [3, 520, 260], [9, 516, 516]];
    for (kind, [rows, width, inner]) in kinds.into_iter().zip(sizes) {
        compare(
            &[[rows, width]],
            |layout| {
                let up = Linear::without_bias(layout, "up", width, inner * kind.inputs());
                let norm = Norm { epsilon: 0.1, ..Norm::rms(layout, "norm", width) };
                (norm, [up, Linear::without_bias(layout, "down", inner, width)])
            },
            |(norm, layers), inputs, _| {
                let sublayer = Sublayer { norm: Some(norm), layers, dropout: None, precision: F32 };
                sublayer.around(&inputs[0], |x| activate(x, kind))
            },
            |(norm, [up, down]), inputs, twins| {
                let x = plain_dense(plain_norm(inputs[0].clone(), norm, twins), up, twins);
                plain_dense(plain_activation(x, kind), down, twins) + inputs[0].clone()
            },
        );
    }
}

#[test]
fn rotary_positions_and_shared_keys_match() {
    let (positions, size) = ([0, 1, 2, 700, 5], 12);
    let turns = |of: fn(f32) -> f32| {
        let angle =
            |at: usize| positions[at / size] as f32 / 50f32.powf((at % (size / 2)) as f32 / 6.0);
        token::floats((0..5 * size).map(angle).map(of).collect(), [5, size], &Device::flex())
    };
    for [heads, key_heads] in [[2, 2], [6, 2], [3, 1]] {
        compare(
            &[[5, (heads + 2 * key_heads) * size]],
            |_| (),
            |(), inputs, device| {
                Rotation::new(&positions, 50.0, [heads, key_heads, size], device).apply(&inputs[0])
            },
            |(), inputs, _| {
                let head = |n: usize| inputs[0].clone().narrow(1, n * size, size);
                let turned = |x: Tensor<2>| {
                    let halves = x.clone().chunk(2, 1);
                    let swapped = Tensor::cat(vec![-halves[1].clone(), halves[0].clone()], 1);
                    x * turns(f32::cos) + swapped * turns(f32::sin)
                };
                let shared = |first| (0..heads).map(move |n| head(first + n * key_heads / heads));
                let turned = (0..heads).map(head).chain(shared(heads)).map(turned);
                Tensor::cat(turned.chain(shared(heads + key_heads)).collect(), 1)
            },
        );
    }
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
        encoding in 0..3usize,
    ) {
        let (rows, width) = (tokens.len(), 4 * quads);
        let positions: Vec<u32> = (0..rows as u32).map(|row| row % 7).collect();
        compare(
            &[],
            |layout| (table(*tokens.iter().max().unwrap() as usize + 1, width)(layout), layout.table("places", [7, width])),
            |(table, learned), _, device| {
                let (tokens, positions) = (token::ids(&tokens, device), token::ids(&positions, device));
                let encodings = [Positions::Fixed(matrix("sinusoids", [7, width], device)), Positions::Learned(learned.clone())];
                let positions = encodings.get(encoding).map(|it| (it.clone(), positions));
                embed(Embedding { table: table.clone(), scale: 3.0, tokens, positions, dropout: dropout(rate, rows, device) }, true)
            },
            |(table, learned), _, twins| {
                let cpu = Device::flex();
                let words = twins.get(table).select(0, token::ids(&tokens, &cpu)) * 3.0;
                let encodings = [matrix("sinusoids", [7, width], &cpu), twins.get(learned)];
                let places = encodings.get(encoding).map(|it| it.clone().select(0, token::ids(&positions, &cpu)));
                places.into_iter().fold(words, |words, it| words + it) * dropout_mask(rate, [rows, width])
            },
        );
    }
}
