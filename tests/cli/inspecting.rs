//! One pair's two passes.

use crate::rig::*;

#[test]
fn inspect_shows_what_is_predicted_and_what_is_fed() {
    let scratch = Scratch::trained(200);
    let fed = |sampler: &str| {
        let mut command = scratch.command("inspect run --device cpu");
        command.args(["--context", "red cat", "--reply", "The dog is red.", "--sampler", sampler]);
        let shown = String::from_utf8(command.output().unwrap().stdout).unwrap();
        let row = shown.lines().map(|line| line.split_whitespace().collect::<Vec<_>>());
        let row = row.into_iter().find(|row| row.first().is_some_and(|it| it.ends_with("dog")));
        let row = row.unwrap_or_else(|| panic!("{shown}"));
        assert!(row[1].ends_with("cat"), "{shown}");
        row[3].to_owned()
    };
    assert!(fed("adapbridge alpha=1 beta=-1").ends_with("cat"));
    assert!(fed("adapbridge alpha=1 beta=0.999").ends_with("dog"));

    let own = scratch.json("inspect run --pair 2 --device cpu");
    assert!(scratch.text("pairs.tsv").contains(own["context"].as_str().unwrap()), "{own}");
    scratch.refuses("inspect nowhere", &["no run in nowhere"]);
    scratch.write("pairs.tsv", "other\tdata\n");
    scratch.refuses("inspect run --device cpu", &["data has changed"]);
    assert!(fed("adapbridge alpha=1 beta=-1").ends_with("cat"), "a typed pair needs no corpus");
}

#[test]
fn inspect_says_what_each_sampler_did_and_names_unknown_words() {
    let scratch = Scratch::trained(20);
    let shown = |sampler: &str| {
        let mut command = scratch.command("inspect run --device cpu");
        command.args(["--context", "red cat", "--reply", "The 猫 is red.", "--sampler", sampler]);
        let shown = String::from_utf8(command.output().unwrap().stdout).unwrap();
        shown.split_whitespace().collect::<Vec<_>>().join(" ")
    };
    let noise = shown("noise share=1");
    assert!(noise.contains("uniformly random word") && !noise.contains("cosine"), "{noise}");
    assert!(noise.contains("The vocabulary lacks “猫”"), "{noise}");
    let slips = shown("slips share=1 fade=1");
    assert!(slips.contains("at its own position alone") && !slips.contains("-1.000"), "{slips}");
    assert!(slips.contains("Only candidates that are not close are fed"), "{slips}");
    assert!(shown("sentence-oracle schedule=constant p=0").contains("beam search"));
    scratch.refuses("inspect run --device cpu --context cat --reply=", &["reply has 0 tokens"]);
}
