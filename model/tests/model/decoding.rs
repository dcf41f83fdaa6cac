use adapbridge_lab::random::Key;
use adapbridge_model::{
    Device,
    batch::Packed,
    search::{Hypothesis, Query, Search},
    token::{END, UNKNOWN},
    transformer::{Pass, Transformer},
};

use crate::rig::*;

const CONTEXTS: [&[u32]; 3] = [&[4, 5, 4], &[5], &[3, 4, 5, 5, 4]];

fn search(
    model: &Transformer,
    search: Search,
    (shortest, longest): (usize, usize),
) -> Vec<Vec<Hypothesis>> {
    let memory = model.encode(&Packed::contexts(CONTEXTS), Pass::default());
    let queries = [0, 1, 2].map(|context| Query {
        context,
        key: Key(context as u32),
        shortest,
        longest: longest + context,
    });
    block_on(search.run(model, &memory, &queries)).unwrap()
}

/// A reply's score from one uncached pass.
fn score(model: &Transformer, context: &[u32], words: &[u32], length_penalty: f64) -> f64 {
    let logs = log_probabilities(model, &[encoded(context, &[words])]);
    let sum: f32 = logs
        .iter()
        .zip(words.iter().chain(&[END]))
        .map(|(logs, &token)| logs[token as usize])
        .sum();
    f64::from(sum) / (logs.len() as f64).powf(length_penalty)
}

#[test]
fn cached_decoding_equals_uncached_on_each_device() {
    let settings = "decoder_layers=2 init=uniform norm=post";
    let uncached = untrained(settings, 40, &Device::flex());
    for device in [Device::flex(), gpu()] {
        let model = untrained(settings, 40, &device);
        let greedy = search(&model, Search { beam: 1, length_penalty: 1.0, noise: 0.0 }, (17, 18));
        let beams = search(&model, Search { beam: 3, length_penalty: 1.0, noise: 0.0 }, (17, 18));
        for ((context, greedy), beam) in CONTEXTS.into_iter().zip(greedy).zip(beams) {
            let words = &greedy[0].words;
            for (logs, &word) in
                log_probabilities(&uncached, &[encoded(context, &[words])]).iter().zip(&words[..17])
            {
                assert_eq!(
                    (UNKNOWN..40).max_by(|&a, &b| logs[a as usize].total_cmp(&logs[b as usize])),
                    Some(word)
                );
            }
            assert_eq!(beam.len(), 3);
            for found in beam {
                assert!((found.score - score(&uncached, context, &found.words, 1.0)).abs() < 1e-4);
            }
        }
    }
}

#[test]
fn a_beam_wider_than_the_vocabulary_equals_exhaustive_search() {
    let model = untrained("", 6, &Device::flex());
    for length_penalty in [0.0, 1.0] {
        let found = search(&model, Search { beam: 200, length_penalty, noise: 0.0 }, (1, 2));
        for (index, found) in found.iter().enumerate() {
            let (mut all, mut longest) = (Vec::new(), vec![Vec::new()]);
            for _ in 0..2 + index {
                longest = longest
                    .iter()
                    .flat_map(|words| (UNKNOWN..6).map(move |word| [&words[..], &[word]].concat()))
                    .collect();
                all.extend(longest.iter().map(|words| {
                    (score(&model, CONTEXTS[index], words, length_penalty), words.clone())
                }));
            }
            all.sort_by(|a, b| b.0.total_cmp(&a.0));
            assert_eq!((found.len(), &found[0].words), (all.len(), &all[0].1));
            assert!(
                found
                    .iter()
                    .zip(&all)
                    .all(|(found, (score, _))| (found.score - score).abs() < 1e-4)
            );
        }
    }
}

#[test]
fn a_reply_does_not_depend_on_the_group_that_it_is_decoded_in() {
    let model = untrained("init=uniform", 40, &Device::flex());
    let beam = Search { beam: 4, length_penalty: 1.0, noise: 0.0 };
    let alone = search(&model, beam, (2, 3));
    let memory = model.encode(&Packed::contexts(CONTEXTS), Pass::default());
    let query = |n: usize| Query { context: n % 3, key: Key(0), shortest: 2, longest: 3 + n % 3 };
    let queries: Vec<Query> = (0..700).map(query).collect();
    let found = block_on(beam.run(&model, &memory, &queries)).unwrap();
    assert_eq!(found.len(), queries.len());
    for (found, query) in found.iter().zip(&queries) {
        assert_eq!(found[0].words, alone[query.context][0].words);
    }
}
