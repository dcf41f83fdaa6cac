//! Links, and the runs that they describe.

use adapbridge_app_shared::{
    link::{LaterLink, Link, PlanError, Setup, View, memory_needed},
    protocol::{Trial, after_trial},
};
use adapbridge_lab::experiment::{DeviceReport, Experiment, SamplerChoice, SamplerInfo, Table};
use proptest::prelude::*;

fn registered() -> Vec<SamplerInfo> {
    let info = |name: &str, settings: &str| SamplerInfo {
        about: String::new(),
        defaults: SamplerChoice { name: name.into(), settings: settings.parse::<Table>().unwrap() },
    };
    vec![info("teacher", ""), info("adapbridge", "gamma = 0.9\nalpha = 'schedule'")]
}

#[test]
fn format_1_links_keep_their_meaning() {
    let stored: Vec<&str> = include_str!("../../../../tests/stored/links-1.txt").lines().collect();
    let links: Vec<Link> = stored.iter().map(|hash| Link::parse(hash).unwrap()).collect();

    let first = Setup::from_pairs(&links[0].experiment).0.runs(&registered(), &[]).unwrap();
    assert_eq!([&first[0].name, &first[1].name], ["teacher", "adapbridge"]);
    let Experiment { data, model, training, sampler, seed, .. } = &first[1].experiment;
    assert_eq!((&*data.train[0], model.width, training.steps, *seed), ("booking", 64, 200, 1));
    assert_eq!(sampler.describe(), "gamma=0.9 alpha=1");

    assert_eq!(links[1].question.as_deref(), Some("Which γ wins & why?"));
    assert_eq!(links[1].hide, ["preset", "kept"]);
    assert!(links[1].corpus.as_ref().unwrap().starts_with("hello\thi there\nbye\t"));
    let setup = Setup::from_pairs(&links[1].experiment).0;
    let own = ["pasted.tsv".into()];
    assert_eq!(setup.plan(&registered(), &own).unwrap().seeds, 2);
    let runs = setup.runs(&registered(), &own).unwrap();
    let named: Vec<_> = runs.iter().map(|run| (&*run.name, run.experiment.seed)).collect();
    assert_eq!(named, [("teacher", 3), ("loose", 3)]);
    assert_eq!(runs[1].experiment.sampler.describe(), "gamma=0.5 alpha=schedule");
    assert_eq!(setup.plan(&registered(), &[]), Err(PlanError::NoCorpus));

    assert_eq!((links[2].key("step"), links[2].key("alpha")), (Some("3"), Some("0.5")));
    assert!(links[2].experiment.is_empty());
    // The defaults that are now fitted to a visitor's corpus are written out.
    let spelt_out = stored[1].replace("?data", "?max_length=128&warmup=20&literal=true&data");
    assert_eq!([links[1].to_hash(), links[2].to_hash()], [&*spelt_out, stored[2]]);
}

#[test]
fn a_link_has_version_2_only_where_version_1_meant_something_else() {
    for hash in include_str!("../../../../tests/stored/links-2.txt").lines() {
        let link = Link::parse(hash).unwrap();
        assert_eq!(link.to_hash(), hash);
        assert_ne!(Link::parse(&hash.replace("v=2", "v=1")).unwrap(), link);
    }
    let old =
        Link::parse("#/compare?samplers=teacher,slips&temperature=2&select=best&v=1").unwrap();
    let settings =
        "test_size=0\nbest_from=sampler\nteacher.temperature=2\nslips.temperature=2\nselect=best\n";
    assert_eq!(old.setup().0.more, settings);
}

#[test]
fn an_unknown_view_is_learn_unless_it_has_an_experiment() {
    let view = |hash| Link::parse(hash).unwrap().view;
    assert_eq!(["", "#", "#/nowhere", "#/nowhere?step=2"].map(view), [View::Learn; 4]);
    assert_eq!(["#?steps=5", "#/nowhere?data=chat", "#/Compare/"].map(view), [View::Compare; 3]);
    assert_eq!(Link::parse("#/rate?v=3"), Err(LaterLink("3".into())));
}

#[test]
fn a_corpus_brings_its_defaults_whatever_the_order_of_the_keys() {
    let steps = |query| Setup::from_query(query).unwrap().steps;
    assert_eq!([steps("data=chat"), steps("steps=1000&data=chat")], ["1500", "1000"]);
    let [one, other] = ["device=cpu&stop=0.5", "stop=0.5&data=booking"].map(Setup::from_query);
    assert!(one.unwrap().same_runs(&other.unwrap()));
    assert!(!Setup::default().same_runs(&Setup::from_query("seed=2").unwrap()));
}

#[test]
fn a_bad_setup_is_named() {
    for (query, message) in [
        ("seeds=0", "`seeds`"),
        ("seeds=many", "`seeds`"),
        ("samplers=", "at least one sampler"),
        ("samplers=oracle", "unknown sampler `oracle`"),
        ("test=['chat']", "cannot set"),
        ("step=3", "`step`"),
    ] {
        let link = Link::parse(&format!("#/compare?{query}")).unwrap();
        let error = Setup::from_pairs(&link.experiment).0.runs(&registered(), &[]).unwrap_err();
        assert!(error.to_string().contains(message), "{query}: {error}");
    }
}

#[test]
fn the_base_model_needs_room_for_its_fifty_million_weights_seven_times() {
    let base = Experiment::new(&["booking".into()], Some("base")).unwrap();
    assert!((1_400_000_000..3_000_000_000).contains(&memory_needed(&base)));
}

#[test]
fn a_gpu_is_taken_only_if_it_is_faster_and_agrees() {
    let takes_gpu = |loss: f64, accepted: f64, seconds: f64| {
        let gpu = DeviceReport { gpu: true, name: "gpu".into(), reason: String::new() };
        let cpu = Trial { losses: vec![6.0, 5.0], accepted: vec![40.0], seconds: 0.02 };
        after_trial(
            gpu,
            &Trial { losses: vec![6.0, loss], accepted: vec![accepted], seconds },
            &cpu,
        )
        .gpu
    };
    assert!(takes_gpu(5.0001, 40.2, 0.01));
    assert!(!takes_gpu(5.0, 40.0, 0.03) && !takes_gpu(5.0, 0.0, 0.01));
    assert!(!takes_gpu(5.1, 40.0, 0.01) && !takes_gpu(f64::NAN, 40.0, 0.01));
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        ..ProptestConfig::with_cases(200)
    })]

    #[test]
    fn any_text_survives_a_link(view in 0..4_usize, key in "step|alpha", text in "x[ -~é酒\n\t]{0,30}(%2C|%3D)?") {
        let link = Link {
            view: View::ALL[view],
            keys: vec![(key, text.clone())],
            experiment: vec![("stop".into(), text.clone())],
            question: Some(text.clone()),
            hide: vec!["nav".into(), "text".into()],
            corpus: Some(text),
        };
        prop_assert_eq!(Link::parse(&link.to_hash()), Ok(link));
    }
}

#[test]
fn steps_among_the_further_settings_keep_their_place_in_a_shared_link() {
    let setup = Setup { more: "epochs=2\nsteps=5".into(), ..Setup::default() };
    let shared = Setup::from_query(&setup.to_query()).unwrap();
    assert_eq!(shared.settings().collect::<Vec<_>>(), ["epochs=2", "training.steps=5"]);
    assert!(shared.same_runs(&setup));
}

#[test]
fn a_setup_says_what_it_has_that_another_has_not() {
    let differences = |ours, theirs| {
        Setup::from_query(ours).unwrap().differences(&Setup::from_query(theirs).unwrap())
    };
    assert_eq!(
        differences("preset=micro&dropout=0&device=cpu", "stop=0.5"),
        ["preset=micro", "dropout=0", "the default stop"]
    );
    assert!(
        differences("samplers=noise,teacher&steps=+5", "samplers=teacher,noise&steps=5").is_empty()
    );
    // The first of a sampler's variants is the baseline, and a later line overrides an earlier one.
    assert_eq!(differences("samplers=a=noise,b=noise", "samplers=b=noise,a=noise").len(), 1);
    assert_eq!(differences("epochs=2&training.steps=5", "training.steps=5&epochs=2").len(), 1);

    let seeded = Setup { more: "seed=5".into(), ..Setup::default() };
    assert!(seeded.same_runs(&Setup::from_query(&seeded.to_query()).unwrap()));
}

#[test]
fn a_files_format_is_taken_out_under_its_short_and_its_full_names() {
    let mut setup = Setup::from_query("encoding=gbk&dropout=0&data.columns=[2,1]").unwrap();
    assert_eq!(setup.take_settings(&Setup::FILE_FORMAT), "encoding=gbk\ndata.columns=[2,1]\n");
    assert_eq!(setup.more, "dropout=0\n");
}

#[test]
fn a_link_of_version_1_keeps_its_grammar_model_and_gives_rarity_to_slips_alone() {
    let setup = |query: &str| Link::parse(&format!("#/compare?{query}")).unwrap().setup().0;
    let old = setup("data=grammar&samplers=teacher,slips&rarity=0.4&v=1");
    assert_eq!((&*old.preset, &*old.more), ("micro", "slips.rarity=0.4\n"));
    let new = setup("data=grammar&rarity=0.4&v=2");
    assert_eq!((&*new.preset, &*new.more), ("tiny", "rarity=0.4\n"));
    assert_eq!(new.samplers, ["teacher", "adapbridge"]);
    assert_eq!(setup("").samplers, ["teacher", "adapbridge", "reward"]);
}
