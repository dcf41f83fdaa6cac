use crate::rig::*;

#[test]
fn a_bad_file_is_named_with_its_fault() {
    let scratch = Scratch::new();
    scratch.bring("bad-byte.tsv uneven.src uneven.tgt");
    scratch.write("empty.tsv", "");
    scratch.write("folder/inside", "");
    scratch.refuses("train --data missing.tsv", &["cannot read", "missing.tsv"]);
    scratch.refuses("train --data bookng", &["bookng", "booking-zh"]);
    scratch.refuses("train --data empty.tsv", &["empty.tsv"]);
    scratch.refuses("train --data folder", &["folder/inside", "empty"]);
    scratch.refuses("train --data bad-byte.tsv", &["bad-byte.tsv", "line 2", "--encoding"]);
    scratch.refuses("compare --data uneven.src uneven.tgt", &["uneven.src", "uneven.tgt"]);
    scratch.refuses("train --data pairs.tsv --test missing.tsv", &["missing.tsv"]);
    scratch.refuses("train --config missing.toml", &["missing.toml"]);
    scratch.refuses("generate nowhere --device cpu", &["nowhere"]);
}

#[test]
fn a_bad_setting_is_named() {
    let scratch = Scratch::new();
    for (flags, word) in [
        ("--set dropot=0.1", "dropout"),
        ("--set dropout=1.5", "dropout"),
        ("--set dropout=nan", "dropout"),
        ("--set heads=3", "heads"),
        ("--set width=100000", "width"),
        ("--set batch_tokens=0", "batch_tokens"),
        ("--set tokenizer=syllable", "bpe"),
        ("--sampler adapbridge --set alpha=2", "alpha"),
        ("--sampler adapbridge --set beta=high", "beta"),
        ("--sampler adapbridge --set scope=everything", "all-references"),
        ("--set start=0.9 --set stop=0.5", "stop"),
        ("--set max_length=1", "max_length"),
        ("--set dropout", "key=value"),
        ("--sampler teacher --set alpha=1", "alpha"),
        ("--sampler best", "word-oracle"),
        ("--preset huge", "medium"),
        ("--device tpu", "gpu"),
        ("--steps 0", "steps"),
    ] {
        scratch.refuses(&format!("train --data pairs.tsv {flags}"), &[word]);
    }
    scratch.refuses("compare --samplers teacher,teacher", &["twice"]);
    scratch.write("later.toml", "format = 4");
    scratch.refuses("train --config later.toml", &["format 4"]);
}

#[test]
fn a_run_that_diverges_stops_and_saves_nothing_that_is_not_finite() {
    let scratch = Scratch::new();
    let samplers = ["teacher", "adapbridge", "word-oracle", "sentence-oracle"];
    let mixing = samplers.map(|name| format!("{SMALL} --steps 900 --set start=0 --sampler {name}"));
    let others = [
        format!("{SMALL} --steps 1 --set validations=0"),
        format!("{SMALL} --steps 50"),
        format!("{} --steps 900 --set batch_tokens=8", SMALL.replace("cpu", "gpu")),
    ];
    for (out, flags) in mixing.iter().chain(&others).enumerate() {
        let failure = scratch.run(&format!("train {flags} --set learning_rate=1e30 --out {out}"));
        let message = String::from_utf8_lossy(&failure.get_output().stderr).into_owned();
        assert!(message.contains("diverged at step") && message.contains("NaN"), "{message}");
        assert!(!scratch.path(&format!("{out}/model.safetensors")).exists());
        assert!(!scratch.text(&format!("{out}/metrics.jsonl")).contains("null"));
    }
    let saved = scratch.floats("4/resume.safetensors");
    assert!(!saved.is_empty() && saved.iter().all(|value| value.is_finite()));
}

#[test]
fn a_damaged_or_changed_run_is_an_error() {
    let scratch = Scratch::trained(2);
    scratch.refuses("generate run --device cpu --set width=64", &["width", "cannot change"]);
    scratch.write("pairs.tsv", "other\tdata\n");
    scratch.refuses("evaluate run --device cpu", &["data has changed", "--test"]);
    let model = std::fs::read(scratch.path("run/model.safetensors")).unwrap();
    scratch.write("run/model.safetensors", &model[..model.len() / 2]);
    scratch.refuses("generate run --device cpu", &["model.safetensors", "not a whole"]);
}
