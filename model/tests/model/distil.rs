use std::sync::Arc;

use adapbridge_lab::{
    corpus::grammar,
    experiment::{Experiment, parse_assignment},
};
use adapbridge_model::{
    Device, Trainer,
    dataset::Dataset,
    objective::{Distil, Expected, Logits, TrainingTruth},
    sampler::Registry,
    token::{END, START},
};

use crate::{objectives::*, rig::*};

fn distil(settings: &str) -> Distil {
    experiment("distil", settings).sampler.settings.try_into().unwrap()
}

#[test]
fn its_loss_is_the_divergence_from_the_truth_and_agrees_with_finite_differences() {
    let (run, truth) =
        (TestRun::of("teacher", "steps=10"), truth(&dialogue(), "steps=40", &Device::flex()));
    let (model, dataset) = (&run.trainer.model().transformer, run.trainer.dataset());
    let (batch, source) =
        (batch(&dataset.train[..6], model.device()), TrainingTruth::model(truth.clone()));
    for divergence in ["forward", "reverse"] {
        let objective =
            distil(&format!("own_replies=0.4 truth_replies=0.3 divergence={divergence}"));
        let loss = loss_of(&objective, (model, dataset), &batch, Some(&source), "");
        for source in ["the corpus", "the model", "the truth"] {
            assert!(loss.replies.iter().any(|reply| reply.source == source), "none by {source}");
        }
        assert_agrees_with_finite_differences(model, &batch, &loss);

        let mut expected = 0.0;
        for reply in &loss.replies {
            let text = [encoded(&dataset.train[reply.context].context, &[&reply.inputs[1..]])];
            let [mut p, mut q] =
                [&truth.model.transformer, model].map(|it| log_probabilities(it, &text).concat());
            if divergence == "reverse" {
                (p, q) = (q, p);
            }
            expected += p.iter().zip(q).map(|(p, q)| f64::from(p.exp() * (p - q))).sum::<f64>();
        }
        let mut still = moved(model, &flat(model, adapbridge_shaders::Quantity::Value), 0.0);
        still.shape.dropout = 0.0;
        assert!((learn(&still, &batch, &loss) / expected - 1.0).abs() < 1e-4);
    }
}

#[test]
fn a_grammars_truth_writes_valid_replies_and_gives_their_words_a_chance() {
    let (source, registry) = (["grammar".to_owned()], Registry::standard());
    let base = Experiment::new(&source, None).unwrap();
    let experiment = base
        .for_samplers(
            &[registry.defaults("distil").unwrap()],
            &[parse_assignment("steps=1").unwrap()],
        )
        .unwrap()
        .remove(0);
    let dataset = Arc::new(Dataset::new(grammar::splits(&source).unwrap(), &experiment).unwrap());
    let trainer =
        Trainer::new(&experiment, dataset.clone(), &registry, None, &Device::flex(), || 0.0)
            .unwrap();
    let (model, dialogues) = (trainer.model(), &dataset.valid.encoded[..2]);
    let truth = TrainingTruth::grammar(model).unwrap();

    let batch = batch(dialogues, &Device::flex());
    let objective = distil("own_replies=0 truth_replies=1 random_words=0");
    let loss = loss_of(
        &objective,
        (&model.transformer, &dataset),
        &batch,
        truth.as_ref(),
        "max_length=48",
    );
    let Expected::Distributions { logits: Logits::Given(logits), .. } = &loss.targets.expected
    else {
        panic!("a grammar gives its logits")
    };
    let mut rows = logits.chunks(model.vocabulary.size());
    for reply in &loss.replies {
        let context =
            grammar::Grammar::DIALOGUE.context(&dataset.valid.text[reply.context].context).unwrap();
        let text = model.vocabulary.decode(&reply.inputs[1..]);
        assert!(reply.inputs[0] == START && context.allows(&grammar::words(&text)), "{text}");
        for (&label, row) in reply.labels.iter().zip(&mut rows) {
            assert!((row.iter().map(|it| it.exp()).sum::<f32>() - 1.0).abs() < 1e-4);
            // Four replies and three synonyms are the most that a word competes with.
            let least = if label == END { 0.999 } else { 1.0 / 12.1 };
            assert!(row[label as usize].exp() > least, "{text}");
        }
    }
}

#[test]
fn a_run_needs_a_truth_and_keeps_to_the_one_that_it_began_with() {
    let (experiment, cpu) = (experiment("distil", "steps=4 start=0"), Device::flex());
    let data = dataset(&dialogue(), &experiment);
    let mut bare =
        Trainer::new(&experiment, data, &Registry::standard(), None, &cpu, || 0.0).unwrap();
    assert!(block_on(bare.step()).unwrap_err().to_string().contains("needs a truth"));

    let state = TestRun::new(&experiment, &dialogue(), None, &cpu).until(2).state();
    let mut resumed = TestRun::new(&experiment, &dialogue(), Some(&state), &cpu);
    let error = resumed.trainer.learn_from(truth(&dialogue(), "steps=1", &cpu)).unwrap_err();
    assert!(error.to_string().contains("another truth"), "{error}");
}
