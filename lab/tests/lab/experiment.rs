use adapbridge_lab::experiment::{
    Experiment, ExperimentError, Preset, SETTINGS, Type, Value, parse_assignment, shipped::Shipped,
};
use proptest::prelude::*;

use crate::fixtures::{experiment, quick, strings};

fn with(assignments: &[&str]) -> Result<Experiment, ExperimentError> {
    let mut experiment = experiment();
    experiment.sampler.settings.insert("alpha".into(), "schedule".into());
    for assignment in assignments {
        let (key, value) = parse_assignment(assignment)?;
        experiment.set(&key, value)?;
    }
    experiment.validate().map(|()| experiment)
}

#[test]
fn every_preset_on_every_corpus_is_valid_and_survives_toml() {
    for data in Shipped::ALL.map(|shipped| shipped.name).into_iter().chain(["own.tsv"]) {
        for preset in Preset::ALL {
            let experiment = Experiment::new(&strings(&[data]), Some(preset.name)).unwrap();
            assert_eq!(Experiment::from_toml(&experiment.to_toml()), Ok(experiment));
        }
    }
}

#[test]
fn a_setting_goes_by_its_short_or_its_full_name() {
    let changed = with(&["dropout = 0", "model.heads=2", "lowercase=false", "alpha=0.5"]).unwrap();
    assert_eq!((changed.model.dropout, changed.model.heads), (0.0, 2));
    assert!(!changed.data.lowercase);
    assert_eq!(changed.sampler.settings["alpha"], Value::Float(0.5));
}

#[test]
fn the_unit_of_length_given_last_wins() {
    let length = |e: Experiment| (e.training.steps, e.training.epochs);
    assert_eq!(with(&["steps=9", "epochs=2"]).map(length), Ok((0, 2)));
    assert_eq!(with(&["epochs=2", "steps=9"]).map(length), Ok((9, 0)));
}

#[test]
fn a_bad_setting_is_named() {
    for assignment in [
        "dropuot=0.1",
        "dropout",
        "dropout=1.5",
        "dropout=nan",
        "tokenizer=morse",
        "heads=3",
        "heads=0",
        "width=1000000000",
        "steps=0",
        "steps=-1",
        "width=wide",
        "dropout=some",
        "columns=[1.5, 2]",
        "stop=0.1",
        "columns=[0, 1]",
        "learning_rate=inf",
    ] {
        let message = with(&[assignment]).unwrap_err().to_string();
        let key = assignment.split('=').next().unwrap();
        assert!(message.contains(&format!("`{key}`")), "{assignment}: {message}");
        let names_a_type =
            ["usize", "u32", "u64", "f64", "variant"].iter().any(|it| message.contains(it));
        assert!(!names_a_type, "{message}");
    }
}

#[test]
fn a_failed_change_leaves_the_experiment_as_it_was() {
    let mut changed = experiment();
    assert!(changed.set("width", "wide".into()).is_err());
    assert_eq!(changed, experiment());
}

#[test]
fn a_file_with_an_unknown_key_or_a_later_format_is_refused() {
    let toml = experiment().to_toml();
    let unknown = Experiment::from_toml(&toml.replace("[model]", "[model]\ndepth = 3"));
    assert!(unknown.unwrap_err().to_string().contains("depth"));
    let later = Experiment::from_toml(&toml.replace("format = 3", "format = 4\nnovelty = 1"));
    assert_eq!(later, Err(ExperimentError::Format(4)));
}

#[test]
fn an_unknown_preset_lists_the_known_ones() {
    let message = Preset::named("huge").unwrap_err().to_string();
    assert!(message.contains("huge") && message.contains("micro, tiny"), "{message}");
}

proptest! {
    #![proptest_config(quick())]

    #[test]
    fn whatever_is_accepted_survives_toml(
        setting in any::<prop::sample::Index>(),
        value in "[0-9]{1,3}|0\\.[0-9]{1,17}|-1|true|[a-z\"\\\\]{1,4}|\\[[0-9]?\\]|9{19}",
    ) {
        let settings = experiment().settings();
        if let Ok(changed) = with(&[&format!("{}={value}", setting.get(&settings).0)]) {
            prop_assert_eq!(Experiment::from_toml(&changed.to_toml()), Ok(changed));
        }
    }
}

#[test]
fn the_schema_has_every_setting_and_knows_which_names_each_takes() {
    let paths = experiment().settings().into_iter().map(|(path, _)| path);
    let paths: Vec<_> =
        paths.filter(|path| !["format", "sampler.name"].contains(&&**path)).collect();
    assert_eq!(paths, SETTINGS.iter().map(|setting| setting.path).collect::<Vec<_>>());
    for setting in SETTINGS {
        match (setting.values, experiment().get(setting.path).unwrap()) {
            (Type::OneOf(names), Value::String(_)) => {
                for name in names {
                    // Some names need one of the first two settings.
                    let named = format!("{}='{name}'", setting.path);
                    with(&["architecture=decoder", "pretrained=owner/model", &named]).unwrap();
                }
            }
            (Type::Whole(..), Value::Integer(_))
            | (Type::Number(..), Value::Float(_))
            | (Type::Flag, Value::Boolean(_))
            | (Type::Text, Value::String(_))
            | (Type::List, Value::Array(_)) => {}
            other => panic!("{}: {other:?}", setting.path),
        }
    }
}
