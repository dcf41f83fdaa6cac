use adapbridge_lab::{corpus::turns, random::Key};
use adapbridge_model::{
    Device,
    batch::Packed,
    decoder::{Beam, Decoder, Sampling},
    search::{Hypothesis, Limits, Query, Search},
    token::{END, FIRST_WORD, UNKNOWN},
    transformer::{Pass, Transformer},
};

use adapbridge_shaders::Quantity;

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

/// A model whose hidden state is all ones, so that a token's logit is the sum of its embedding.
fn with_logits(logits: &[f32], device: &Device) -> Transformer {
    let shape = experiment("teacher", "norm=pre").model;
    let model = Transformer::new(&shape, logits.len(), device);
    model.parameters.load(Quantity::Value, |weight, values| match &*weight.name {
        "embedding" => {
            values.chunks_mut(shape.width).zip(logits).for_each(|(row, &it)| row[0] = it)
        }
        "decoder.norm.bias" => values.fill(1.0),
        _ => (),
    });
    model
}

#[test]
fn no_decoder_generates_a_special_token_though_a_sampler_may_predict_the_unknown_one() {
    // Padding, the start token and the unknown token are far likelier than the three words.
    let limits = Limits::default;
    let logits = [9.0, 9.0, -30.0, 9.0, 0.0, 1.0, 0.5];
    let queries = [Query { context: 0, key: Key(1), shortest: 1, longest: 4 }];
    for device in [Device::flex(), gpu()] {
        let model = with_logits(&logits, &device);
        let memory = model.encode(&Packed::contexts(CONTEXTS), Pass::default());
        let replies = |decoder: &dyn Decoder, count| -> Vec<Vec<u32>> {
            let found = block_on(decoder.decode(&model, &memory, &queries, count)).unwrap();
            found.concat().into_iter().map(|hypothesis| hypothesis.words).collect()
        };
        assert_eq!(replies(&Beam { width: 1, length_penalty: 1.0, limits: limits() }, 1), [[5; 4]]);
        let beam = replies(&Beam { width: 2, length_penalty: 1.0, limits: limits() }, 2);
        assert!(beam.len() == 2 && beam[0] == [5; 4], "{beam:?}");
        assert!(beam.concat().iter().all(|&token| token >= FIRST_WORD), "{beam:?}");

        let sampled = replies(&Sampling { temperature: 1.0, limits: limits() }, 500).concat();
        let total: f32 = logits[FIRST_WORD as usize..].iter().map(|logit| logit.exp()).sum();
        assert!(sampled.len() == 2000 && sampled.iter().all(|&token| token >= FIRST_WORD));
        for word in FIRST_WORD..7 {
            let share = sampled.iter().filter(|&&token| token == word).count() as f32 / 2000.0;
            assert!((share - logits[word as usize].exp() / total).abs() < 0.04, "{word}: {share}");
        }

        let greedy = Search { beam: 1, length_penalty: 0.0, noise: 0.0 };
        let predicted = block_on(greedy.run(&model, &memory, &queries)).unwrap();
        assert_eq!(predicted[0][0].words, [UNKNOWN; 4]);
    }
}

#[test]
fn a_context_to_reply_to_loses_its_oldest_turns_as_a_test_context_does() {
    let context = turns::join(&["a b c", "d e", "f g h"]);
    let pairs = vec![(context.clone(), "yes".into())];
    let run = TestRun::new(&experiment("teacher", "max_length=7"), &pairs, None, &Device::flex());
    let model = run.trainer.model();
    let (read, cut) = model.read(&[&context, ""]).unwrap();
    assert_eq!((model.vocabulary.decode(&read[0]), read[1].len(), cut), ("d e f g h".into(), 0, 0));
    assert_eq!(read[0], run.trainer.dataset().test.encoded[0].context);
}
