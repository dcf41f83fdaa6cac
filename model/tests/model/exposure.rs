//! Each measure against a slow version, which decodes with no cache and plain tensor code.

use std::sync::Arc;

use adapbridge_lab::{
    corpus::grammar::{self, Context, Grammar},
    experiment::{Experiment, parse_assignment},
    metrics::exposure::{GrammarScores, LONGEST_SAMPLE, SWAPPED, TextKind},
    random::{Key, Purpose},
};
use adapbridge_model::{
    Device, Model, Trainer, Truth,
    checkpoint::Checkpoint,
    dataset::{Dataset, Encoded},
    sampler::Registry,
    token::{END, FIRST_WORD, UNKNOWN},
};

use crate::rig::*;

fn on_grammar(settings: &str, device: &Device) -> Trainer {
    let (source, registry) = (["grammar".to_owned()], Registry::standard());
    let mut experiment = Experiment::new(&source, Some("micro")).unwrap();
    for setting in format!("validations=0 {settings}").split(' ') {
        let (key, value) = parse_assignment(setting).unwrap();
        experiment.set(&key, value).unwrap();
    }
    let dataset = Arc::new(Dataset::new(grammar::splits(&source).unwrap(), &experiment).unwrap());
    let trainer = Trainer::new(&experiment, dataset, &registry, None, device, || 0.0).unwrap();
    TestRun { trainer, records: Vec::new() }.until(u64::MAX).trainer
}

/// The next token's log-probabilities after each prefix of `words`.
fn logs(model: &Model, context: &[u32], words: &[u32]) -> Vec<Vec<f32>> {
    log_probabilities(&model.transformer, &[encoded(context, &[words])])
}

/// The likeliest of the tokens that can be generated: the words, and the end token.
fn likeliest(logs: &[f32], may_end: bool) -> u32 {
    let tokens =
        (END..logs.len() as u32).filter(|&token| token != UNKNOWN && (may_end || token != END));
    tokens.max_by(|&a, &b| logs[a as usize].total_cmp(&logs[b as usize])).unwrap()
}

fn greedy(model: &Model, context: &[u32], start: &[u32], longest: usize) -> Vec<u32> {
    let mut words = start.to_vec();
    while words.len() < longest {
        match likeliest(&logs(model, context, &words)[words.len()], !words.is_empty()) {
            END => break,
            word => words.push(word),
        }
    }
    words
}

fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

fn percent(passed: bool) -> f64 {
    if passed { 100.0 } else { 0.0 }
}

fn to_array(scores: GrammarScores) -> [f64; 5] {
    let GrammarScores { error_on_gold, regret, recovery, valid_greedy, valid_sampled } = scores;
    [error_on_gold, regret, recovery, valid_greedy, valid_sampled]
}

fn divergence(p: &[f32], q: &[f32]) -> f64 {
    p.iter().zip(q).map(|(p, q)| f64::from(p.exp() * (p - q))).sum()
}

fn as_truth(run: &TestRun) -> Truth {
    let (own, mut bytes) = (run.trainer.model(), Vec::new());
    block_on(run.trainer.save_validated(&mut bytes)).unwrap();
    let model = Checkpoint::parse(&bytes).unwrap().model(own.vocabulary.clone(), &Device::flex());
    Truth { model: model.unwrap(), name: "other".into(), run: String::new() }
}

#[test]
fn g_and_r_against_another_model_are_those_of_slow_decoding_and_0_against_itself() {
    let [weak, strong] =
        ["steps=12 max_length=8", "steps=80 max_length=8"].map(|it| TestRun::of("teacher", it));
    let (model, test, truth) =
        (weak.trainer.model(), &weak.trainer.dataset().test, as_truth(&strong));
    let on_greedy_text_by = |writer: &Model| {
        let errors = |it: &Encoded| {
            let words = greedy(writer, &it.context, &[], 8);
            let [p, q] = [&truth.model, model].map(|reader| logs(reader, &it.context, &words));
            p.iter().zip(&q).map(|(p, q)| divergence(p, q)).collect::<Vec<_>>()
        };
        mean(&test.encoded.iter().flat_map(errors).collect::<Vec<_>>())
    };
    let found = block_on(model.exposure(test, Some(&truth))).unwrap();
    let slow = [&truth.model, model].map(on_greedy_text_by);
    for (found, slow) in found.errors.on(TextKind::Greedy).into_iter().zip(slow) {
        assert!(slow > 0.1 && (found.unwrap() - slow).abs() < 1e-4, "{found:?} is not {slow}");
    }
    // Before the first word there is no prefix to differ in.
    let first = found.by_position[0].errors;
    assert!(first.regret > Some(0.01) && first.regret == first.error_on_gold, "{first:?}");

    let own = block_on(model.exposure(test, Some(&as_truth(&weak)))).unwrap().errors;
    assert_eq!([own.on(TextKind::Sampled), own.on(TextKind::Greedy)], [[Some(0.0); 2]; 2]);
}

#[test]
fn the_effect_of_a_wrong_word_is_that_of_two_plain_passes() {
    let run = TestRun::of("teacher", "steps=40");
    let (model, test) = (run.trainer.model(), &run.trainer.dataset().test);
    let pairs =
        test.encoded.iter().flat_map(|it| it.replies.iter().map(|reply| (&it.context, reply)));
    let (words, mut slow) = (model.vocabulary.size() as u32 - FIRST_WORD, [vec![], vec![]]);
    for ((context, reply), draw) in pairs.zip(0..) {
        let key = Key::new(0, Purpose::Exposure).with(4).with(draw);
        let (place, mut wrong) = (key.with(0).0 as usize % reply.len().div_ceil(2), reply.clone());
        wrong[place] = FIRST_WORD + key.with(1).0 % words;
        let [p, q] = [reply, &wrong].map(|it| logs(model, context, it));
        for (values, distance) in slow.iter_mut().zip([1, 2]) {
            values.push(divergence(&p[place + distance], &q[place + distance]));
        }
    }
    let found = block_on(model.exposure(test, None)).unwrap();
    for (slow, distance) in slow.iter().zip([1, 2]) {
        assert!((found.after_a_wrong_word(distance).unwrap() - mean(slow)).abs() < 1e-4);
    }
    assert!(mean(&slow[0]) > 0.1 && found.after_a_wrong_word(8).is_none() && found.truth.is_none());
}

/// KL(truth ‖ model) of the next token, after each prefix of `words`.
fn errors(model: &Model, context: Context, words: &[&str]) -> Vec<f64> {
    let logs = logs(model, &ids(model, &grammar::words(context.text)), &ids(model, words));
    let error = |(at, logs): (usize, &Vec<f32>)| -> f64 {
        let truth = context.truth(&words[..at]).next().into_iter();
        truth.map(|(word, p)| p * (p.ln() - f64::from(logs[id(model, word) as usize]))).sum()
    };
    logs.iter().enumerate().take(LONGEST_SAMPLE).map(error).collect()
}

fn id(model: &Model, word: &str) -> u32 {
    let mut words = UNKNOWN..model.vocabulary.size() as u32;
    words.find(|&id| model.vocabulary.piece(id) == word).unwrap_or(END)
}

fn ids(model: &Model, words: &[&str]) -> Vec<u32> {
    words.iter().map(|word| id(model, word)).collect()
}

#[test]
fn a_grammars_scores_are_those_of_their_definitions() {
    let trainer = on_grammar("steps=400", &Device::flex());
    let model = trainer.model();
    let words = |ids: &[u32]| ids.iter().map(|&id| model.vocabulary.piece(id)).collect::<Vec<_>>();
    // The draws of a validation: 4 true replies and 8 samples for each context.
    let key = |part| Key::new(model.experiment.seed, Purpose::Exposure).with(part);
    let vocabulary: Vec<_> = grammar::vocabulary().collect();
    let [mut on_gold, mut on_own, mut recovered, mut valid, mut sampled] =
        [const { Vec::new() }; 5];
    for (context, number) in Grammar::DIALOGUE.contexts().zip(0..) {
        let read = ids(model, &grammar::words(context.text));
        valid.push(percent(context.allows(&words(&greedy(model, &read, &[], LONGEST_SAMPLE)))));
        for (reply, draw) in context.draw(4, key(0)).zip(4 * number..) {
            on_gold.extend(errors(model, context, &reply));
            let mut start = reply[..=SWAPPED].to_vec();
            start[SWAPPED] = grammar::pick(&vocabulary, key(1).with(draw));
            let rest = words(&greedy(model, &read, &ids(model, &start), LONGEST_SAMPLE));
            let mended = |word| [&rest[..SWAPPED], &[word], &rest[SWAPPED + 1..]].concat();
            recovered.push(percent(vocabulary.iter().any(|&word| context.allows(&mended(word)))));
        }
        let keys: Vec<Key> = (0..8).map(|draw| key(2).with(8 * number + draw)).collect();
        let starts = [(&read[..], &[][..]); 8];
        for reply in
            block_on(model.continue_prefixes(&starts, Some(&keys), LONGEST_SAMPLE)).unwrap()
        {
            on_own.extend(errors(model, context, &words(&reply)));
            sampled.push(percent(context.allows(&words(&reply))));
        }
    }
    let found = to_array(block_on(model.grammar_scores()).unwrap().unwrap());
    let slow = [on_gold, on_own, recovered, valid, sampled].map(|values| mean(&values));
    for (found, slow) in found.into_iter().zip(slow) {
        assert!(slow > 0.0 && (found - slow).abs() < 1e-4, "{found} against {slow}");
    }
}

#[test]
fn sampled_continuations_follow_the_models_distribution() {
    let run = TestRun::of("teacher", "steps=15");
    let (model, dialogue) = (run.trainer.model(), &run.trainer.dataset().test.encoded[0]);
    let start = (&dialogue.context[..], &dialogue.replies[0][..1]);
    let keys: Vec<Key> = (0..4000).map(|draw| Key::new(1, Purpose::Exposure).with(draw)).collect();
    let replies = block_on(model.continue_prefixes(&[start; 4000], Some(&keys), 2)).unwrap();
    assert!(replies.iter().all(|reply| reply.starts_with(start.1)));
    let mut chances: Vec<f32> =
        logs(model, start.0, start.1)[1].iter().map(|log| log.exp()).collect();
    chances[UNKNOWN as usize] = 0.0;
    let sayable: f32 = chances[END as usize..].iter().sum();
    for token in END..chances.len() as u32 {
        let count = replies.iter().filter(|reply| *reply.get(1).unwrap_or(&END) == token).count();
        let expected = 4000.0 * chances[token as usize] / sayable;
        assert!(
            (count as f32 - expected).abs() < 4.0 * expected.sqrt() + 1.0,
            "{count}, {expected}"
        );
    }
}

#[test]
fn a_teacher_forced_model_errs_several_times_as_much_on_its_own_prefixes() {
    let trainer = on_grammar("steps=1200", &Device::flex());
    let exposure = block_on(trainer.model().exposure(&trainer.dataset().test, None)).unwrap();
    let scores = exposure.grammar().unwrap();
    assert!(
        scores.error_on_gold < 0.05 && scores.regret > 5.0 * scores.error_on_gold,
        "{scores:?}"
    );
    assert!(scores.valid_greedy > 80.0 && scores.recovery < 15.0, "{scores:?}");
    // Before the first word there is no prefix to differ in, and from there errors pile up.
    let gap = |at: usize| exposure.by_position[at].errors.gap(TextKind::Sampled).unwrap();
    assert!(gap(0).abs() < 1e-6 && gap(14) > gap(4), "{:?}", exposure.by_position);
}

#[test]
fn wgpu_measures_what_the_cpu_does() {
    let [on_cpu, on_gpu] = [Device::flex(), gpu()].map(|device| {
        let trainer = on_grammar("steps=2", &device);
        to_array(block_on(trainer.model().grammar_scores()).unwrap().unwrap())
    });
    assert!(on_cpu.iter().zip(on_gpu).all(|(a, b)| (a - b).abs() < 0.01), "{on_cpu:?} {on_gpu:?}");
}

#[test]
fn a_grammar_in_other_tokens_has_no_truth_to_be_marked_against() {
    let trainer = on_grammar("steps=1 tokenizer=char max_length=128", &Device::flex());
    assert_eq!(block_on(trainer.model().grammar_scores()).unwrap(), None);
}
