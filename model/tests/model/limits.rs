//! Top-k, top-p, no-repeat and MBR, against a slow decoder that has no cache and sorts every row.

use adapbridge_lab::{experiment::Decoding, metrics::sentence_bleu, random::Key};
use adapbridge_model::{
    Device,
    batch::Packed,
    decoder,
    search::Query,
    token::{END, UNKNOWN},
    transformer::{Pass, Transformer},
};

use crate::rig::*;

const CONTEXT: &[u32] = &[4, 7, 5];
const WORDS: usize = 24;
const LONGEST: usize = 9;

fn model(device: &Device) -> Transformer {
    untrained("decoder_layers=1", WORDS, device)
}

fn replies(model: &Transformer, decoding: &Decoding, count: usize) -> Vec<Vec<u32>> {
    let memory = model.encode(&Packed::contexts([CONTEXT]), Pass::default());
    let queries = [Query { context: 0, key: Key(1), shortest: 1, longest: LONGEST }];
    let found = block_on(
        decoder::from_settings(decoding, Vec::new()).decode(model, &memory, &queries, count),
    );
    found.unwrap().concat().into_iter().map(|it| it.words).collect()
}

fn repeats(words: &[u32], length: usize) -> bool {
    length > 0
        && words
            .windows(length)
            .enumerate()
            .any(|(at, run)| words[at + 1..].windows(length).any(|it| it == run))
}

/// Sample number `draw`, without the tokens under the probability `least`.
fn slow_sample(model: &Transformer, decoding: &Decoding, least: f64, draw: u32) -> Vec<u32> {
    let (temperature, mut words) = (decoding.sampling_temperature().unwrap(), Vec::new());
    while words.len() < LONGEST {
        let logs = log_probabilities(model, &[encoded(CONTEXT, &[&words])]).pop().unwrap();
        let is_allowed = |&token: &u32| match token {
            END => !words.is_empty(),
            token => {
                token != UNKNOWN && !repeats(&[&words[..], &[token]].concat(), decoding.no_repeat)
            }
        };
        let weight = |token: u32| (token, (f64::from(logs[token as usize]) / temperature).exp());
        let mut tokens: Vec<_> = (END..WORDS as u32).filter(is_allowed).map(weight).collect();
        tokens.sort_by(|a, b| b.1.total_cmp(&a.1));
        let mass = |tokens: &[(u32, f64)]| tokens.iter().map(|it| it.1).sum::<f64>();
        let total = mass(&tokens);
        tokens.truncate(if decoding.top_k > 0 { decoding.top_k } else { WORDS });
        let wanted = decoding.top_p * mass(&tokens);
        while tokens.len() > 1
            && (mass(&tokens[..tokens.len() - 1]) >= wanted
                || tokens[tokens.len() - 1].1 < least * total)
        {
            tokens.pop();
        }
        let key = Key(1).with(draw).with(words.len() as u32).with(0);
        let noisy = |it: &(u32, f64)| it.1.ln() - (-f64::from(key.with(it.0).uniform()).ln()).ln();
        match tokens.iter().max_by(|a, b| noisy(a).total_cmp(&noisy(b))).unwrap().0 {
            END => break,
            word => words.push(word),
        }
    }
    words
}

#[test]
fn each_limit_on_sampling_gives_the_slow_decoders_replies_on_each_device() {
    let (plain, cpu) =
        (Decoding { temperature: 2.0, ..Decoding::default() }, model(&Device::flex()));
    let on_gpu = model(&gpu());
    for decoding in [
        Decoding { top_k: 3, ..plain },
        Decoding { top_p: 0.6, ..plain },
        Decoding { top_p: 0.9, temperature: 0.0, ..plain },
        Decoding { no_repeat: 1, ..plain },
        Decoding { top_k: 4, top_p: 0.7, no_repeat: 2, ..plain },
    ] {
        let slow: Vec<_> = (0..8).map(|draw| slow_sample(&cpu, &decoding, 0.0, draw)).collect();
        assert_ne!(slow, replies(&cpu, &plain, 8));
        for model in [&cpu, &on_gpu] {
            assert_eq!(replies(model, &decoding, 8), slow, "{decoding:?}");
        }
    }
}

#[test]
fn greedy_decoding_and_a_beam_repeat_no_run_once_they_are_told_not_to() {
    for model in [model(&Device::flex()), model(&gpu())] {
        for beam in [1, 3] {
            let [free, limited] = [0, 2].map(|no_repeat| {
                replies(&model, &Decoding { beam, no_repeat, ..Decoding::default() }, beam)
            });
            assert!(
                repeats(&free[0], 2) && limited.iter().all(|it| !repeats(it, 2)),
                "{free:?} {limited:?}"
            );
        }
        let greedy = Decoding { no_repeat: 2, ..Decoding::default() };
        assert_eq!(
            replies(&model, &greedy, 1),
            [slow_sample(&self::model(&Device::flex()), &Decoding { top_k: 1, ..greedy }, 0.0, 0)]
        );
    }
}

#[test]
fn mbr_takes_the_sample_with_the_best_mean_bleu_against_the_others() {
    let (decoding, cpu) =
        (Decoding { mbr: 12, temperature: 2.0, ..Decoding::default() }, model(&Device::flex()));
    let samples: Vec<_> = (0..12).map(|draw| slow_sample(&cpu, &decoding, 0.02, draw)).collect();
    let merit = |own: usize| -> f64 {
        (0..12)
            .filter(|&other| other != own)
            .map(|other| sentence_bleu(&samples[own], &samples[other], 4))
            .sum()
    };
    let best = (0..12).max_by(|&a, &b| merit(a).total_cmp(&merit(b))).unwrap();
    assert_ne!(samples[best], samples[0]);
    for model in [cpu, model(&gpu())] {
        assert_eq!(replies(&model, &decoding, 1), [samples[best].clone()]);
    }
}
