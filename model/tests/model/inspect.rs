//! Questions to a model.

use adapbridge_lab::metrics::question::{Answer, Coin, Inspection, PairChoice, Question, Trial};
use adapbridge_model::{Device, token};
use adapbridge_shaders::Quantity;

use crate::rig::{Run, block_on, dialogue, encoded, experiment, gpu, log_probabilities};

const MIXING: &str = "steps=30 start=0 trace_every=1 dropout=0.3";

fn begun(sampler: &str, settings: &str, device: &Device, steps: u64) -> Run {
    Run::new(&experiment(sampler, settings), &dialogue(), None, device).until(steps)
}

fn inspect(run: &mut Run, pair: PairChoice, trial: Option<Trial>) -> Inspection {
    block_on(run.trainer.inspect(&pair, trial.as_ref())).unwrap()
}

fn ask(run: &mut Run, question: Question) -> Answer {
    block_on(run.trainer.answer(&question)).unwrap()
}

fn typed(reply: &str) -> PairChoice {
    PairChoice::Typed { context: "cat red 0".into(), reply: reply.into() }
}

fn ids(run: &Run, text: &str) -> Vec<u32> {
    run.trainer.model().vocabulary.encode(&[text]).unwrap().concat()
}

/// From the embedding itself, in f64.
fn cosines(run: &Run) -> impl Fn(u32, u32) -> f64 + use<> {
    let model = &run.trainer.model().transformer;
    let table = block_on(token::read_floats(model.embedding.tensor::<2>(Quantity::Value))).unwrap();
    let rows: Vec<Vec<f32>> = table.chunks(model.shape.width).map(Vec::from).collect();
    move |a, b| {
        let dot = |a: u32, b: u32| -> f64 {
            rows[a as usize].iter().zip(&rows[b as usize]).map(|(x, y)| f64::from(x * y)).sum()
        };
        dot(a, b) / (dot(a, a) * dot(b, b)).sqrt()
    }
}

#[test]
fn upcoming_pairs_show_what_the_next_step_then_feeds() {
    for (sampler, own) in [
        ("adapbridge", "alpha=0.6 beta=0.2"),
        ("word-oracle", "schedule=constant noise=1"),
        ("sentence-oracle", "schedule=constant"),
    ] {
        let mut run = begun(sampler, &format!("{MIXING} {own}"), &Device::flex(), 8);
        let count = inspect(&mut run, PairChoice::Upcoming(0), None).place.unwrap().1;
        let foretold = (0..count).map(|pair| inspect(&mut run, PairChoice::Upcoming(pair), None));
        let foretold: Vec<Vec<_>> = foretold
            .filter(|pair| pair.words.iter().any(|word| word.accepted))
            .map(|pair| pair.words.iter().map(|w| (w.fed().to_owned(), w.accepted)).collect())
            .collect();

        run.records.clear();
        let run = run.until(9);
        let vocabulary = &run.trainer.model().vocabulary;
        let fed: Vec<Vec<_>> = (run.traced().iter())
            .filter(|tokens| tokens.iter().any(|token| token.accepted))
            .map(|all| {
                all.iter().map(|t| (vocabulary.piece(t.input_id).into(), t.accepted)).collect()
            })
            .collect();
        assert!(fed.len() > 2);
        assert_eq!(foretold, fed, "{sampler}");
    }
}

#[test]
fn questions_leave_the_run_as_it_was() {
    let settings = format!("{MIXING} alpha=1 beta=0.2");
    let mut asked = begun("adapbridge", &settings, &Device::flex(), 5);
    for pair in [PairChoice::Upcoming(3), PairChoice::Training(1000), typed("the hat")] {
        inspect(&mut asked, pair, None);
    }
    let unasked = begun("adapbridge", &settings, &Device::flex(), 12);
    assert_eq!(asked.until(12).weight_bits(), unasked.weight_bits());
}

#[test]
fn the_matrix_holds_the_embedding_s_cosines_and_the_mask_follows_its_maxima() {
    for (device, steps) in [(Device::flex(), 6), (gpu(), 1)] {
        let mut run = begun("teacher", "steps=30", &device, steps);
        let settings = ["alpha=1", "beta=0.25", "noise=3"].map(String::from).into();
        let trial = Trial { sampler: "adapbridge".into(), settings, draw: 2 };
        let shown = inspect(&mut run, typed("the dog is blue . red car hat"), Some(trial));
        assert!(matches!(shown.coin, Coin::Sentence(_)));

        let (cosine, gold) = (cosines(&run), ids(&run, &shown.reply));
        for word in &shown.words {
            let predicted = ids(&run, &word.predicted)[0];
            for (&shown, &gold) in word.cosines.iter().zip(&gold) {
                assert!((f64::from(shown) - cosine(predicted, gold)).abs() < 1e-4);
            }
            assert_eq!(word.cosines.len(), gold.len());
            assert_eq!(word.best, word.cosines.iter().copied().fold(-1.0, f32::max));
            assert_eq!([word.accepted, word.passes], [word.best > 0.25; 2]);
        }
        assert!(shown.words.iter().any(|word| word.changed()));
    }
}

#[test]
fn forecasts_are_the_model_s_probabilities_on_gold_and_on_fed_inputs() {
    let mut run = begun("teacher", "steps=30", &Device::flex(), 20);
    let settings = ["schedule=constant", "p=0", "noise=3"].map(String::from).into();
    let trial = Trial { sampler: "word-oracle".into(), settings, draw: 0 };
    let shown = inspect(&mut run, typed("the cat is red ."), Some(trial));
    let fed = shown.words.iter().map(|word| word.fed()).collect::<Vec<_>>().join(" ");
    assert_ne!(ids(&run, &fed), ids(&run, &shown.reply));

    let labels = [ids(&run, &shown.reply), vec![token::END]].concat();
    for (inputs, forecasts) in [(&shown.reply, &shown.on_gold), (&fed, &shown.on_fed)] {
        let pair = encoded(&ids(&run, "cat red 0"), &[&ids(&run, inputs)]);
        let logs = log_probabilities(&run.trainer.model().transformer, &[pair]);
        assert_eq!(forecasts.len(), labels.len());
        for ((forecast, logs), &label) in forecasts.iter().zip(logs).zip(&labels) {
            assert!((forecast.label - logs[label as usize].exp()).abs() < 1e-4);
            let top = logs[token::END as usize..].iter().copied().fold(f32::MIN, f32::max);
            assert!((forecast.likeliest[0].1 - top.exp()).abs() < 1e-4);
        }
    }
}

#[test]
fn the_nearest_words_are_those_of_highest_cosine() {
    let mut run = begun("teacher", "steps=30", &Device::flex(), 10);
    let Answer::Nearest(nearest) = ask(&mut run, Question::Nearest { token: "red".into() }) else {
        panic!("another kind of answer")
    };
    let (cosine, red) = (cosines(&run), ids(&run, "red")[0]);
    let vocabulary = &run.trainer.model().vocabulary;
    let mut others: Vec<u32> = (token::FIRST_WORD..vocabulary.size() as u32).collect();
    others.retain(|&id| id != red);
    others.sort_by(|&a, &b| cosine(red, b).total_cmp(&cosine(red, a)));
    let expected: Vec<&str> = others.iter().take(8).map(|&id| vocabulary.piece(id)).collect();
    assert_eq!(nearest.iter().map(|(word, _)| word).collect::<Vec<_>>(), expected);
    assert_eq!(ask(&mut run, Question::Nearest { token: "x".into() }), Answer::Nearest(vec![]));
}

#[test]
fn a_prefix_of_the_model_s_own_reply_is_continued_with_the_rest_of_it() {
    let mut run = begun("teacher", "steps=60", &Device::flex(), 60);
    let mut rests = |prefixes: Vec<String>| match ask(
        &mut run,
        Question::Continue { context: "cat red 0".into(), prefixes },
    ) {
        Answer::Continued(rests) => rests,
        other => panic!("{other:?}"),
    };
    let whole = rests(vec![String::new()]).remove(0);
    assert!(whole.len() > 1);
    let found = rests((0..=whole.len()).map(|count| whole[..count].join(" ")).collect());
    assert_eq!(found, (0..=whole.len()).map(|count| &whole[count..]).collect::<Vec<_>>());
}

#[test]
fn an_empty_or_huge_typed_reply_and_a_bad_trial_are_errors() {
    let mut run = begun("teacher", "steps=2", &Device::flex(), 2);
    let bad = Trial { sampler: "adapbridge".into(), settings: vec!["alpha=7".into()], draw: 0 };
    for (reply, trial, cause) in [
        (" ".into(), None, "between 1 and 256"),
        ("cat ".repeat(257), None, "between 1 and 256"),
        ("cat".into(), Some(bad), "alpha"),
    ] {
        let error = block_on(run.trainer.inspect(&typed(&reply), trial.as_ref())).unwrap_err();
        assert!(error.to_string().contains(cause), "{error}");
    }
}
