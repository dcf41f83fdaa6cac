//! Questions to a model.

use adapbridge_lab::{
    metrics::question::{Answer, Inspection, PairChoice, Question, SamplerOverride},
    report::inspection::{cosine_digits, decision, rule, summary, table},
    schedule::Time,
};
use adapbridge_model::{
    Device, ModelError, Scope, Trainer,
    batch::Batch,
    sampler::{Coin, Feeds, Mix, Origin, Probe, Registry, Sampler, Trace},
    token,
};
use adapbridge_shaders::Quantity;
use serde::{Deserialize, Serialize};

use crate::rig::{
    TestRun, block_on, dataset, dialogue, encoded, experiment, gpu, log_probabilities,
};

const MIXING: &str = "steps=30 start=0 trace_every=1 dropout=0.3";

fn begun(sampler: &str, settings: &str, device: &Device, steps: u64) -> TestRun {
    TestRun::new(&experiment(sampler, settings), &dialogue(), None, device).until(steps)
}

fn inspect(run: &mut TestRun, pair: PairChoice, sampler: Option<SamplerOverride>) -> Inspection {
    block_on(run.trainer.inspect(&pair, sampler.as_ref())).unwrap()
}

fn ask(run: &mut TestRun, question: Question) -> Answer {
    block_on(run.trainer.answer(&question)).unwrap()
}

fn tried(name: &str, settings: &str) -> SamplerOverride {
    let settings = settings.split_whitespace().map(String::from).collect();
    SamplerOverride { name: name.into(), settings, draw: 0 }
}

fn typed(reply: &str) -> PairChoice {
    PairChoice::Typed { context: "cat red 0".into(), reply: reply.into() }
}

fn ids(run: &TestRun, text: &str) -> Vec<u32> {
    run.trainer.model().vocabulary.encode(&[text]).unwrap().concat()
}

/// From the embedding itself, in f64.
fn cosines(run: &TestRun) -> impl Fn(u32, u32) -> f64 + use<> {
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
        ("noise", "share=0.5"),
        ("slips", "share=0.6 beta=0.2"),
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
        let sampler =
            SamplerOverride { draw: 2, ..tried("adapbridge", "alpha=1 beta=0.25 noise=3") };
        let shown = inspect(&mut run, typed("the dog is blue . red car hat"), Some(sampler));
        assert!(matches!(shown.coin, Coin::Sentence(_)));

        let (cosine, gold) = (cosines(&run), ids(&run, &shown.reply));
        for word in &shown.words {
            let predicted = ids(&run, &word.predicted)[0];
            for (&shown, &gold) in word.cosines.iter().zip(&gold) {
                assert!((f64::from(shown.unwrap()) - cosine(predicted, gold)).abs() < 1e-4);
            }
            assert_eq!(word.cosines.len(), gold.len());
            assert_eq!(word.best, word.cosines.iter().flatten().copied().reduce(f32::max));
            assert_eq!([word.accepted, word.passes], [word.best > Some(0.25); 2]);
        }
        assert!(shown.words.iter().any(|word| word.changed()));
    }
}

#[test]
fn distributions_are_the_model_s_probabilities_on_gold_and_on_fed_inputs() {
    let mut run = begun("teacher", "steps=30", &Device::flex(), 20);
    let sampler = tried("word-oracle", "schedule=constant p=0 noise=3");
    let shown = inspect(&mut run, typed("the cat is red ."), Some(sampler));
    let fed = shown.words.iter().map(|word| word.fed()).collect::<Vec<_>>().join(" ");
    assert_ne!(ids(&run, &fed), ids(&run, &shown.reply));

    let labels = [ids(&run, &shown.reply), vec![token::END]].concat();
    for (inputs, distributions) in [(&shown.reply, &shown.on_gold), (&fed, &shown.on_fed)] {
        let pair = encoded(&ids(&run, "cat red 0"), &[&ids(&run, inputs)]);
        let logs = log_probabilities(&run.trainer.model().transformer, &[pair]);
        assert_eq!(distributions.len(), labels.len());
        for ((next, logs), &label) in distributions.iter().zip(logs).zip(&labels) {
            assert!((next.label - logs[label as usize].exp()).abs() < 1e-4);
            let top = logs[token::END as usize..].iter().copied().fold(f32::MIN, f32::max);
            assert!((next.likeliest[0].1 - top.exp()).abs() < 1e-4);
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
fn an_empty_or_huge_typed_reply_and_a_bad_sampler_are_errors() {
    let mut run = begun("teacher", "steps=2", &Device::flex(), 2);
    let bad = tried("adapbridge", "alpha=7");
    for (reply, sampler, cause) in [
        (" ".into(), None, "1 to 256"),
        ("cat ".repeat(257), None, "1 to 256"),
        ("cat".into(), Some(bad), "alpha"),
    ] {
        let error = block_on(run.trainer.inspect(&typed(&reply), sampler.as_ref())).unwrap_err();
        assert!(error.to_string().contains(cause), "{error}");
    }
}

const LONG_REPLY: &str = "the dog is blue . red car hat the cat is green . black hat white dog";

#[test]
fn each_sampler_says_where_its_candidates_came_from_and_whether_it_compared_them() {
    let mut run = begun("teacher", "steps=30", &Device::flex(), 20);
    let sample = |temperature| Origin::Sample { temperature };
    for (name, settings, origins, feeds) in [
        ("teacher", "", vec![], None),
        ("scheduled", "schedule=constant", vec![Origin::Argmax], None),
        ("word-oracle", "schedule=constant noise=2", vec![sample(2.0)], None),
        ("sentence-oracle", "schedule=constant", vec![Origin::Beam], None),
        ("noise", "share=0.5", vec![Origin::Random], None),
        ("adapbridge", "alpha=1", vec![Origin::Argmax], Some(Feeds::Close)),
        ("adapbridge", "alpha=0", vec![], Some(Feeds::Close)),
        ("slips", "share=0.8 fade=1", vec![Origin::Random, sample(3.0)], Some(Feeds::Far)),
        ("slips", "share=0.8 fade=1 own=0", vec![Origin::Random], Some(Feeds::Far)),
    ] {
        let shown = inspect(&mut run, typed(LONG_REPLY), Some(tried(name, settings)));
        let found: Vec<Origin> = shown.words.iter().filter_map(|word| word.origin).collect();
        assert!(found.iter().all(|origin| origins.contains(origin)), "{name}: {found:?}");
        assert!(origins.iter().all(|origin| found.contains(origin)), "{name}: {found:?}");
        assert_eq!(shown.similarity_test.as_ref().map(|test| test.feeds), feeds.map(Some));
        for word in &shown.words {
            assert_eq!(word.compared.is_some(), feeds.and(word.origin).is_some(), "{name}");
            if word.compared.is_some() {
                assert_eq!(word.accepted, word.passes == (feeds == Some(Feeds::Close)), "{name}");
            }
        }
        let has_cosines = table(&shown).to_string().contains("best cosine  ");
        assert_eq!(has_cosines, feeds.is_some() && !origins.is_empty(), "{name} {settings}");
    }
}

#[test]
fn a_candidate_s_best_cosine_is_over_the_words_that_it_was_compared_with() {
    let mut run = begun("teacher", "steps=30", &Device::flex(), 10);
    let gold = ids(&run, LONG_REPLY);
    type Compared = fn(usize, usize) -> std::ops::Range<usize>;
    let scopes: [(_, _, Compared); 4] = [
        ("adapbridge", "alpha=1 noise=3", |_, length| 0..length),
        ("adapbridge", "alpha=1 noise=3 scope=prefix", |at, _| 0..at + 1),
        ("adapbridge", "alpha=1 noise=3 scope=aligned", |at, _| at..at + 1),
        ("slips", "share=1 fade=1", |at, _| at..at + 1),
    ];
    for (name, settings, scope) in scopes {
        let shown = inspect(&mut run, typed(LONG_REPLY), Some(tried(name, settings)));
        let cosine = cosines(&run);
        for (at, word) in shown.words.iter().enumerate() {
            let (scope, candidate) = (scope(at, gold.len()), ids(&run, &word.predicted)[0]);
            assert_eq!(word.compared, Some(scope.clone()));
            assert_eq!(word.identical, gold[scope.clone()].contains(&candidate));
            let best = gold[scope].iter().map(|&id| cosine(candidate, id)).fold(-1.0, f64::max);
            assert!((f64::from(word.best.unwrap()) - best).abs() < 1e-4, "{settings}: {word:?}");
        }
    }
}

#[test]
fn no_verdict_contradicts_the_numbers_beside_it() {
    let mut run = begun("teacher", "steps=30", &Device::flex(), 10);
    let mut under = |beta: f32| {
        let settings = format!("alpha=1 noise=1 scope=aligned beta={beta}");
        inspect(&mut run, typed(LONG_REPLY), Some(tried("adapbridge", &settings)))
    };
    let strictest = under(1.0);
    let same = strictest.words.iter().position(|word| word.accepted).unwrap();
    assert!(decision(&strictest, same).unwrap().contains("close at any β"));
    assert!(rule(&strictest).unwrap().contains("if it is the same word"));

    let other = strictest.words.iter().position(|word| !word.accepted).unwrap();
    let best = strictest.words[other].best.unwrap();
    let barely = under(best - 2e-6);
    let digits = cosine_digits(&barely);
    assert!(barely.words[other].accepted);
    assert_ne!(format!("{best:.digits$}"), format!("{:.digits$}", best - 2e-6));
}

#[test]
fn a_sampled_candidate_is_given_with_its_probability_and_its_reason() {
    let mut run = begun("teacher", "steps=30", &Device::flex(), 20);
    let sampler = tried("word-oracle", "schedule=constant p=0 noise=3");
    let shown = inspect(&mut run, typed("the cat is red ."), Some(sampler));
    let pair = encoded(&ids(&run, "cat red 0"), &[&ids(&run, &shown.reply)]);
    let logs = log_probabilities(&run.trainer.model().transformer, &[pair]);
    for (word, logs) in shown.words.iter().zip(logs) {
        let expected = logs[ids(&run, &word.predicted)[0] as usize].exp();
        assert!((word.probability - expected).abs() < 1e-4, "{word:?}");
    }
    assert!(
        decision(&shown, 0).unwrap().contains("temperature 3, so it need not be the likeliest")
    );
}

#[test]
fn unknown_words_are_named_and_have_no_cosine() {
    let mut run = begun("teacher", "steps=30", &Device::flex(), 10);
    let pair = PairChoice::Typed { context: "cat okapi".into(), reply: "the zebra. zebra".into() };
    let shown = inspect(&mut run, pair, Some(tried("adapbridge", "alpha=1 scope=aligned")));
    assert!(shown.notes[0].contains("lacks “okapi”, “zebra”, so"), "{:?}", shown.notes);
    let known = [true, false, true, false];
    assert!(shown.words.iter().map(|word| word.best.is_some()).eq(known));
    assert!(shown.words.iter().all(|word| word.cosines.iter().map(Option::is_some).eq(known)));
    assert!(inspect(&mut run, typed("the cat"), None).notes.is_empty());
}

#[test]
fn a_step_before_the_sampler_starts_says_when_it_will() {
    let mut run = begun("adapbridge", "steps=20 start=0.5", &Device::flex(), 2);
    let shown = inspect(&mut run, PairChoice::Upcoming(0), None);
    assert_eq!((shown.coin, &shown.similarity_test), (Coin::None, &None));
    assert!(shown.notes[0].contains("updates 11 to 20"), "{:?}", shown.notes);
}

#[test]
fn a_finished_run_answers_with_the_weights_that_were_scored() {
    let mut run = TestRun::of("teacher", "steps=40 validations=4 select=average");
    let shown = inspect(&mut run, typed("the cat"), None);
    let pair = encoded(&ids(&run, "cat red 0"), &[&ids(&run, "the cat")]);
    let logs = log_probabilities(&run.trainer.model().transformer, &[pair]);
    let expected = logs[0][ids(&run, "the")[0] as usize].exp();
    assert!((shown.on_gold[0].label - expected).abs() < 1e-5);
    assert!(shown.notes[0].contains("the mean of"), "{:?}", shown.notes);
}

/// A sampler from outside the model crate that explains nothing. It feeds the model's samples that
/// the mask finds close, or with `labels` each row's label, for which it gives no trace.
#[derive(Default, Serialize, Deserialize)]
struct Silent {
    labels: bool,
}

impl Sampler for Silent {
    const NAME: &'static str = "silent";
    const ABOUT: &'static str = "Explains nothing.";

    async fn mix(&self, batch: &Batch<'_>, _: Time, model: &Probe<'_>) -> Result<Mix, ModelError> {
        if self.labels {
            return Ok(Mix { inputs: batch.labels.clone(), ..Mix::gold(batch) });
        }
        let predicted = model.predict(&vec![true; batch.rows()], 4.0);
        let accepted = model.similarity_mask(&predicted, Scope::Prefix, 0.25).accepted;
        Ok(Mix::traced(batch, Trace { predicted, accepted, similarity: None }))
    }
}

#[test]
fn a_sampler_from_another_crate_is_described_by_what_it_asked_of_the_model() {
    let (registry, experiment) =
        (Registry::standard().with::<Silent>(), experiment("teacher", "steps=9"));
    let data = dataset(&dialogue(), &experiment);
    let trainer = Trainer::new(&experiment, data, &registry, None, &Device::flex(), || 0.0);
    let mut run = TestRun { trainer: trainer.unwrap(), records: Vec::new() }.until(5);

    let shown = inspect(&mut run, typed(LONG_REPLY), Some(tried("silent", "")));
    let test = shown.similarity_test.as_ref().unwrap();
    assert_eq!((shown.coin, test.threshold, test.feeds), (Coin::Unstated, 0.25, None));
    for (at, word) in shown.words.iter().enumerate() {
        assert_eq!(word.origin, Some(Origin::Sample { temperature: 4.0 }));
        assert_eq!((word.compared.clone(), word.accepted), (Some(0..at + 1), word.passes));
    }

    let shown = inspect(&mut run, typed("the cat is"), Some(tried("silent", "labels=true")));
    assert!(shown.words.iter().map(|word| word.fed()).eq(["cat", "is", "‹end›"]));
    assert_eq!(
        summary(&shown),
        "Candidates replace 3 of 3 inputs (3 of the sampler's own choice), and 3 differ from gold."
    );
}
