//! `reward`, `distil` and `rarity`, as a user meets them.

use std::fs;

use crate::rig::*;

#[test]
fn reward_fine_tunes_a_run_and_inspect_shows_what_each_sample_earned() {
    let scratch = Scratch::trained(60);
    scratch.run("train --from run --sampler noise+reward --steps 20 --set reward.samples=3 --device cpu --out tuned").success();
    assert!(scratch.text("tuned/metrics.jsonl").contains("\"reward\":"));
    assert!(scratch.text("tuned/report.html").contains("own replies earn"));

    let shown = scratch.json("inspect tuned --context cat --reply red --device cpu");
    let replies = shown["learned_from"].as_array().unwrap();
    let sources: Vec<_> =
        replies.iter().map(|it| (it["source"].as_str().unwrap(), it["reward"].is_f64())).collect();
    assert_eq!(
        sources,
        [("the corpus", false), ("the model", true), ("the model", true), ("the model", true)]
    );
    assert!(scratch.stdout("inspect tuned --device cpu", "").contains("written by"));

    let table = scratch.stdout(&format!("compare {SMALL} --samplers teacher,reward --steps 8"), "");
    assert!(
        table.split_whitespace().collect::<Vec<_>>().join(" ").contains("several times as long"),
        "{table}"
    );

    scratch.refuses(
        &format!("train {SMALL} --sampler noise+slips"),
        &["one sampler and one objective"],
    );
    scratch.refuses(&format!("train {SMALL} --sampler noise+rewrd"), &["did you mean `reward`"]);
    scratch.refuses(&format!("train {SMALL} --set samples=3"), &["belongs to reward"]);
}

#[test]
fn distil_keeps_to_its_truth_wherever_that_lies() {
    let scratch = Scratch::trained(60);
    let train = format!("train {SMALL} --sampler distil --steps 40 --set validations=2");
    scratch.refuses(&train, &["needs a truth", "--truth"]);
    scratch.refuses(&format!("{train} --set tokenizer=char --truth run"), &["another tokeniser"]);
    let result = scratch.json(&format!("{train} --truth run --out whole"));
    let plain = scratch.json(&format!("train {SMALL} --steps 1 --truth run --out plain"));
    assert!(number(&result["error_on_gold"]) < 0.5 * number(&plain["error_on_gold"]));
    assert_eq!(scratch.experiment("plain").training.truth, "");

    let compare =
        format!("compare {SMALL} --samplers teacher,distil --steps 40 --set validations=2");
    scratch.run(&format!("{compare} --truth run --out all")).success();
    assert_eq!(scratch.weights("all/distil-seed1"), scratch.weights("whole"));
    // A further seed finds the truth by itself, and is told of it again once it has moved.
    scratch.run("compare --out all --seeds 2 --device cpu").success();
    fs::rename(scratch.path("run"), scratch.path("moved")).unwrap();
    scratch.run("evaluate all --device cpu").success();
    assert!(scratch.stdout("inspect whole --truth moved --device cpu", "").contains("KL(truth"));
    scratch.refuses("compare --out all --seeds 3 --device cpu", &["take the truth from", "run"]);
    scratch.refuses("compare --out all --seeds 3 --truth plain --device cpu", &["another truth"]);
    scratch.run("compare --out all --seeds 3 --truth moved --device cpu").success();
}

#[test]
fn rarity_goes_to_every_method_or_to_the_one_that_is_named() {
    let scratch = Scratch::new();
    scratch.write("old.toml", "[slips]\nrarity = 0.2\n");
    let compare = format!("compare {SMALL} --samplers teacher,slips --steps 4");
    for (out, flags, expected) in [
        ("a", "--set rarity=0.4", [0.4, 0.4]),
        ("b", "--set slips.rarity=0.4", [0.0, 0.4]),
        ("c", "--config old.toml", [0.0, 0.2]),
    ] {
        scratch.run(&format!("{compare} {flags} --out {out}")).success();
        let of = |name| scratch.experiment(&format!("{out}/{name}-seed1")).training.rarity;
        assert_eq!(["teacher", "slips"].map(of), expected);
    }
    scratch.run(&format!("train {SMALL} --config old.toml --steps 1 --out d")).success();
}

#[test]
fn a_stored_run_of_slips_with_rarity_is_trained_again_to_the_same_perplexity() {
    let scratch = Scratch::new();
    scratch.bring_stored("study-1", "study", &[]);
    let stored = scratch.experiment("study/slips/rare-seed1");
    assert_eq!((stored.training.rarity, stored.sampler.settings.get("rarity")), (0.45, None));
    let then = number(&scratch.json("evaluate study/slips/rare-seed1 --device cpu")["ppl"]);
    let train =
        "train --config study/slips/rare-seed1/experiment.toml --data study/pairs.tsv --device cpu";
    let apart =
        |flags| (number(&scratch.json(&format!("{train} {flags}"))["ppl"]) / then - 1.0).abs();
    let (again, without) = (apart("--out again"), apart("--set rarity=0 --out without"));
    assert!(again < 5e-4 && without > 2e-3, "{again}, and without rarity {without}");
}

#[test]
fn a_stored_run_of_reward_keeps_its_method_and_the_spread_of_its_rewards() {
    let scratch = Scratch::new();
    scratch.bring_stored("reward-2", "run", &[]);
    let experiment = scratch.experiment("run");
    assert_eq!((&*experiment.sampler.name, experiment.training.rarity), ("noise+reward", 0.2));
    let shown = scratch.json("inspect run --device cpu");
    assert!(shown["notes"].to_string().contains("the usual spread"), "{shown}");
    let mut replies = shown["learned_from"].as_array().unwrap().iter();
    assert!(replies.any(|reply| reply["reward"].is_f64() && number(&reply["weight"]) < 0.0));
}
