//! The example experiment, the paper's presets and completions.

use std::{collections::BTreeMap, fs};

use adapbridge_lab::experiment::{Experiment, parse_assignment};
use adapbridge_model::sampler::Registry;

use crate::rig::*;

#[test]
fn the_example_gives_every_setting_with_its_default() {
    let example = fs::read_to_string("docs/experiment.toml").unwrap();
    let defaults = Experiment::new(&["pairs.tsv".into()], None).unwrap();
    let reference = defaults.to_commented_toml();
    assert!(example.contains(&reference), "docs/experiment.toml should hold:\n{reference}");
    let mut expected = BTreeMap::from_iter(defaults.settings());
    for sampler in Registry::standard().samplers().into_iter().map(|it| it.defaults) {
        let settings = sampler.settings.into_iter();
        expected.extend(settings.map(|(key, value)| (format!("{}.{key}", sampler.name), value)));
    }
    assert_eq!(BTreeMap::from_iter(Experiment::assignments(&example).unwrap()), expected);

    let scratch = Scratch::new();
    scratch.write("experiment.toml", format!("\u{feff}{}", example.replace("w = 32.0", "w = 9.0")));
    scratch
        .run("train --config experiment.toml --sampler adapbridge --steps 1 --device cpu --out run")
        .success();
    assert!(scratch.text("run/experiment.toml").contains("w = 9.0"));
}

#[test]
fn an_unknown_name_gets_the_nearest_right_one() {
    let scratch = Scratch::new();
    scratch.write("misplaced.toml", "[training]\ndropout = 0.2\n");
    scratch.write("misspelt.toml", "[sampler]\nname = 'adapbridge'\ngama = 0.5\n");
    for (flags, meant) in [
        ("--set lerning_rate=1", "learning_rate"),
        ("--set batch_size=64", "batch_tokens"),
        ("--config misplaced.toml", "model.dropout"),
        ("--config misspelt.toml", "sampler.gamma"),
        ("--sampler word_oracle", "word-oracle"),
        ("--preset wmt", "wmt14"),
    ] {
        scratch.refuses(&format!("train {flags}"), &[&format!("did you mean `{meant}`?")]);
    }
    scratch.refuses("train --preset stc", &["--data"]);
}

#[test]
fn wmt14_brings_the_oracles_released_settings_to_samplers_added_later_too() {
    let scratch = Scratch::new();
    scratch.write("pairs.tsv", scratch.text("pairs.tsv").replace("\tThe", " now\tThe"));
    let small = "--set width=8 --set heads=1 --set feed_forward=8 --set max_length=8";
    let flags = SMALL.replace("micro", "wmt14");
    scratch
        .run(&format!("compare {flags} {small} --steps 1 --samplers word-oracle --out all"))
        .success();
    scratch.run("compare --out all --samplers sentence-oracle --device cpu").success();
    for (name, noise) in [("word-oracle", 0.8), ("sentence-oracle", 0.5)] {
        let found = scratch.text(&format!("all/{name}-seed1/experiment.toml"));
        let settings = Experiment::from_toml(&found).unwrap().sampler.settings;
        assert_eq!((&settings["mu"], &settings["noise"]), (&50.0.into(), &noise.into()));
    }
}

#[test]
#[cfg(unix)]
fn bash_completes_commands_flags_and_samplers() {
    let scratch = Scratch::new();
    scratch.write("script", scratch.stdout("completions bash", ""));
    let offered = |words: &str| {
        let line = format!(
            ". ./script; COMP_WORDS=(adapbridge {words}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1)); \
             _adapbridge adapbridge ${{COMP_WORDS[COMP_CWORD]}} ${{COMP_WORDS[COMP_CWORD - 1]}}; \
             echo ${{COMPREPLY[@]}}"
        );
        let mut bash = std::process::Command::new("bash");
        bash.current_dir(scratch.path("")).args(["-c", &line]).output().unwrap().stdout
    };
    assert_eq!(offered("gen"), b"generate\n");
    assert_eq!(offered("compare --var"), b"--variant\n");
    assert_eq!(offered("train --sampler wo"), b"word-oracle\n");
}

/// Section 4.1 of the paper, and for `wmt14` fairseq's recipe.
#[test]
fn the_papers_presets_have_its_settings() {
    let shared = "width=512 encoder_layers=6 decoder_layers=6 heads=8 feed_forward=2048 beam=5 \
        init=uniform norm=post adam_beta1=0.9 adam_beta2=0.98 adam_epsilon=1e-8 learning_rate=7e-4 \
        batch_tokens=8192 accumulation=8 warmup=4000 decay=inverse-sqrt epochs=64 span=64 start=0";
    for (preset, own) in [
        ("stc", "rules=stc tokenizer=word vocabulary=10599 valid_size=23039 test_size=20749"),
        ("reddit", "rules=reddit tokenizer=bpe vocabulary=11527 valid_size=23183 test_size=12429"),
        ("wmt14", "rules=wmt14 tokenizer=bpe vocabulary=40000 max_length=250"),
    ] {
        let found = Experiment::new(&["pairs.tsv".into()], Some(preset)).unwrap();
        for assignment in shared.split(' ').chain(own.split(' ')) {
            let (mut asked, (key, value)) = (found.clone(), parse_assignment(assignment).unwrap());
            asked.set(&key, value).unwrap();
            assert_eq!(found.difference(&asked), None, "{preset}");
        }
    }
}

#[test]
fn a_short_run_validates_less_often_unless_it_is_told_how_often() {
    let scratch = Scratch::new();
    // These have 12,000 tokens, with their end tokens.
    let pairs = (0..2000).map(|it| format!("red cat {it}\tThe cat is red.\n"));
    scratch.write("valid.tsv", pairs.collect::<String>());
    let train = "train --data pairs.tsv --valid valid.tsv --test pairs.tsv --preset micro --steps 16 \
        --set tokenizer=word --device cpu";
    assert!(
        scratch.stderr(&format!("{train} --out fitted")).contains("`training.validations` is 2")
    );
    scratch.run(&format!("{train} --set validations=8 --out told")).success();
    let validations = |run| scratch.experiment(run).training.validations;
    assert_eq!([validations("fitted"), validations("told")], [2, 8]);
}
