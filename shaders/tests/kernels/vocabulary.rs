//! The two operations on the vocabulary projection.

use adapbridge_shaders::{
    Allowed, Choice, Expected, Logits, Pick, Precision, Targets, backpropagate, choose,
    cross_entropy,
    random::{hash, uniform},
    rank,
    token::{self, END, NONE, UNKNOWN},
};
use burn::tensor::{Device, activation::log_softmax};
use futures::executor::block_on;
use proptest::prelude::*;

use crate::rig::*;

fn check_loss(rows: usize, vocabulary: usize, width: usize, smoothing: f32) {
    let labels: Vec<u32> = (0..rows as u32).map(|row| hash(1, row) % vocabulary as u32).collect();
    for device in devices() {
        let (parameters, table) = parameters(&device, table(vocabulary, width));
        let weights = token::floats(noise("weights", rows), [rows], &device);
        let targets = Targets::labels(token::ids(&labels, &device), weights, smoothing);
        let hidden = leaves(&[[rows, width]], &device).remove(0);
        let measured = values(cross_entropy(&hidden, &table, &targets));
        let (losses, gradients) =
            backpropagate(hidden.clone(), &table, &targets, 0.25, Precision::F32);

        let (cpu, twins) = (Device::flex(), Twins::of(&parameters));
        let twin = leaves(&[[rows, width]], &cpu).remove(0);
        let logs = log_softmax(twin.clone().matmul(twins.get(&table).transpose()), 1);
        let of_label = logs.clone().gather(1, token::ids(&labels, &cpu).reshape([rows, 1]));
        let expected = -(of_label * (1.0 - smoothing) + logs.mean_dim(1) * smoothing)
            * matrix("weights", [rows, 1], &cpu);
        assert_close("losses", &values(losses), &values(expected.clone()));
        assert_close("losses without a gradient", &measured, &values(expected.clone()));
        twins.assert_gradients(
            expected * 0.25,
            &parameters,
            &[(twin, values(hidden.grad(&gradients).unwrap()))],
        );
    }
}

/// The target's logits are `given`, or else projected from a narrower model's hidden states.
fn check_divergence(rows: usize, vocabulary: usize, width: usize, given: bool, reverse: bool) {
    let cpu = Device::flex();
    let their_logits = matrix("theirs", [rows, 4], &cpu)
        .matmul(matrix("their table", [vocabulary, 4], &cpu).transpose());
    let target = log_softmax(their_logits.clone() + matrix("bias", [1, vocabulary], &cpu), 1);
    for device in devices() {
        let (_kept, theirs) = parameters(&device, |layout| {
            layout.add([("their table".into(), vec![vocabulary, 4])])[0].clone()
        });
        let logits = match given {
            true => Logits::Given(values(their_logits.clone())),
            false => Logits::Projected {
                hidden: matrix("theirs", [rows, 4], &device).into(),
                table: theirs,
            },
        };
        let targets = Targets {
            expected: Expected::Distributions { logits, bias: noise("bias", vocabulary), reverse },
            weights: token::floats(noise("weights", rows), [rows], &device),
        };
        let (parameters, table) = parameters(&device, table(vocabulary, width));
        let hidden = leaves(&[[rows, width]], &device).remove(0);
        let (losses, gradients) =
            backpropagate(hidden.clone(), &table, &targets, 0.25, Precision::F32);

        let (twins, twin) = (Twins::of(&parameters), leaves(&[[rows, width]], &cpu).remove(0));
        let model = log_softmax(twin.clone().matmul(twins.get(&table).transpose()), 1);
        let (p, q) = if reverse { (model, target.clone()) } else { (target.clone(), model) };
        let expected = (p.clone().exp() * (p - q)).sum_dim(1) * matrix("weights", [rows, 1], &cpu);
        assert_close("divergences", &values(losses), &values(expected.clone()));
        let of_hidden = values(hidden.grad(&gradients).unwrap());
        twins.assert_gradients(expected * 0.25, &parameters, &[(twin, of_hidden)]);
    }
}

#[test]
fn divergences_match_in_both_directions_and_over_several_slabs() {
    for (given, reverse) in [(true, false), (true, true), (false, false), (false, true)] {
        check_divergence(37, 7, 8, given, reverse);
        check_divergence(610, 301, 12, given, reverse);
    }
    check_divergence(842, 20_001, 4, false, false);
}

#[test]
fn logits_too_large_for_one_slab_give_the_same_loss() {
    check_loss(842, 20_001, 4, 0.1);
}

#[test]
fn a_sum_over_a_very_large_vocabulary_is_whole() {
    check_loss(9, 100_001, 8, 0.1);
}

proptest! {
    #![proptest_config(cases(8))]

    #[test]
    fn cross_entropy_matches(
        rows in prop_oneof![1..8usize, 30..500usize],
        vocabulary in prop_oneof![5..12usize, 250..350usize],
        quads in 1..10usize,
        smoothing in prop::sample::select(vec![0.0, 0.1]),
    ) {
        check_loss(rows, vocabulary, 4 * quads, smoothing);
    }

    #[test]
    fn choose_takes_the_best_allowed_tokens(
        rows in 1..80usize,
        vocabulary in prop_oneof![5..12usize, 250..350usize],
        best in 1..7usize,
        noise in prop::sample::select(vec![0.0, 0.5]),
        banned in prop::sample::select(vec![NONE, UNKNOWN]),
    ) {
        let (width, cpu) = (12, Device::flex());
        let kinds = [Allowed::Words, Allowed::WordsAndEnd, Allowed::Only(END), Allowed::Only(UNKNOWN)];
        let pick = |row: usize| Pick { row, slot: row + 1, key: hash(5, row as u32), allowed: kinds[row % 4] };
        let picks: Vec<Pick> = (0..rows).filter(|row| row % 5 != 4).map(pick).collect();
        let gumbel = |index: usize| -(-uniform(hash(pick(index / vocabulary).key, (index % vocabulary) as u32)).ln()).ln();
        let gumbel = token::floats((0..rows * vocabulary).map(gumbel).collect(), [rows, vocabulary], &cpu);
        let logits = matrix("hidden", [rows, width], &cpu).matmul(matrix("table", [vocabulary, width], &cpu).transpose());
        let logs = values(log_softmax(logits + gumbel * noise, 1));

        let mut expected = vec![NONE; (rows + 1) * best];
        for pick in &picks {
            let mut allowed: Vec<u32> = match pick.allowed {
                Allowed::Words => (END + 1..vocabulary as u32).filter(|&it| it != banned).collect(),
                Allowed::WordsAndEnd => (END..vocabulary as u32).filter(|&it| it != banned).collect(),
                Allowed::Only(token) => vec![token],
            };
            allowed.sort_by(|&a, &b| logs[pick.row * vocabulary + b as usize].total_cmp(&logs[pick.row * vocabulary + a as usize]));
            expected[pick.slot * best..][..best].iter_mut().zip(allowed).for_each(|(slot, token)| *slot = token);
        }
        for device in devices() {
            let (_parameters, table) = parameters(&device, table(vocabulary, width));
            let choice = Choice { slots: rows + 1, noise, banned, ..Choice::greedy(&picks) };
            let hidden = matrix("hidden", [rows, width], &device);
            let first: Vec<u32> = expected.iter().step_by(best).copied().collect();
            prop_assert_eq!(integers(choose(&hidden, &table, &choice)), first);
            let (tokens, scores): (Vec<_>, Vec<_>) = block_on(rank(&hidden, &table, &choice, best)).unwrap().into_iter().unzip();
            prop_assert_eq!(&tokens, &expected);
            for (at, score) in scores.into_iter().enumerate().filter(|(at, _)| expected[*at] != NONE) {
                prop_assert!((score - logs[(at / best - 1) * vocabulary + expected[at] as usize]).abs() < 5e-3);
            }
        }
    }
}

#[test]
fn noise_of_scale_one_samples_from_the_softmax() {
    let (draws, cpu) = (20_000, Device::flex());
    let (_parameters, table) = parameters(&cpu, table(7, 4));
    let hidden = matrix("hidden", [1, 4], &cpu) * 2.0;
    let picks: Vec<_> = (0..draws)
        .map(|slot| Pick { row: 0, slot, key: hash(9, slot as u32), allowed: Allowed::WordsAndEnd })
        .collect();
    let tokens =
        integers(choose(&hidden, &table, &Choice { noise: 1.0, ..Choice::greedy(&picks) }));
    let logits =
        hidden.matmul(matrix("table", [7, 4], &cpu).transpose()).narrow(1, END as usize, 5);
    for (token, probability) in (END..).zip(values(log_softmax(logits, 1).exp())) {
        let share = tokens.iter().filter(|&&drawn| drawn == token).count() as f32 / draws as f32;
        assert!(
            (share - probability).abs() < 0.012,
            "token {token}: {share}, expected {probability}"
        );
    }
}
