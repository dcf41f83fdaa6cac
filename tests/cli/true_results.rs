//! A result is what it says it is, or there is an error.

use std::fs;

use serde_json::Value;

use crate::rig::*;

const MICRO: &str = "--preset micro --device cpu";

fn overlap(result: &Value) -> &Value {
    &result["data"]["test_contexts_in_training"]
}

/// Pairs whose contexts are the numbers in `range`.
fn numbered(range: std::ops::Range<usize>) -> String {
    range.map(|n| format!("say {n}\tIt is {}.\n", n % 7)).collect()
}

fn contexts(scratch: &Scratch, run: &str) -> Vec<String> {
    scratch.text(&format!("{run}/replies/contexts.txt")).lines().map(String::from).collect()
}

#[test]
fn train_runs_teacher_forcing_unless_the_preset_is_the_papers() {
    let scratch = Scratch::new();
    scratch.run(&format!("train {SMALL} --steps 2 --out plain")).success();
    assert!(scratch.text("plain/experiment.toml").contains("name = \"teacher\""));

    scratch.write("pairs.tsv", scratch.text("pairs.tsv").replace("\tThe", " now\tThe"));
    let small = "--set width=8 --set heads=1 --set feed_forward=8 --set max_length=8 --steps 1";
    scratch
        .run(&format!("train {} {small} --out paper", SMALL.replace("micro", "wmt14")))
        .success();
    assert!(scratch.text("paper/experiment.toml").contains("name = \"adapbridge\""));
}

#[test]
fn a_flag_means_one_setting_and_a_name_with_two_meanings_is_not_guessed() {
    let scratch = Scratch::new();
    let compare = format!("compare {SMALL} --steps 4 --samplers teacher,slips");
    scratch.run(&format!("{compare} --temperature 1 --set share=0.2 --out all")).success();
    for name in ["teacher", "slips"] {
        let experiment = scratch.experiment(&format!("all/{name}-seed1"));
        assert_eq!(experiment.decoding.temperature, 1.0);
    }
    let slips = scratch.experiment("all/slips-seed1").sampler.settings;
    assert_eq!((&slips["temperature"], &slips["share"]), (&3.0.into(), &0.2.into()));
    for flag in ["--temperature 0.5", "--set temperature=0.5"] {
        let generate = format!("generate all/slips-seed1 --device cpu {flag}");
        assert_eq!(scratch.stdout(&generate, "red cat\n").lines().count(), 1);
    }
    let both = ["`decoding.temperature`", "`slips.temperature`"];
    scratch.refuses(&format!("{compare} --set temperature=1"), &both);
}

#[test]
fn a_fork_holds_out_nothing_that_an_ancestor_trained_on() {
    let scratch = Scratch::new();
    scratch.write("all.tsv", numbered(0..600));
    scratch.write("part.tsv", numbered(0..300) + &numbered(900..960));
    scratch.write("held-out.tsv", numbered(700..720));
    let train = |flags: &str| scratch.json(&format!("train {flags} --steps 2 --device cpu"));

    // The parent's data is gone by the time of the fork, and the grandchild splits by another seed.
    train("--data all.tsv --valid held-out.tsv --test held-out.tsv --preset micro --out parent");
    let whole = train("--from parent --data all.tsv --out whole");
    assert_eq!(
        (overlap(&whole), contexts(&scratch, "whole")),
        (&0.into(), contexts(&scratch, "parent"))
    );
    fs::remove_file(scratch.path("all.tsv")).unwrap();
    let child = train("--from parent --data part.tsv --out child");
    train("--from child --set split_seed=5 --out grandchild");
    for run in ["child", "grandchild"] {
        let is_new = |context: &String| context[4..].parse::<u32>().unwrap() >= 900;
        assert!(contexts(&scratch, run).iter().all(is_new), "{run}");
    }
    assert_eq!(scratch.json("evaluate child --device cpu"), child);

    scratch.write("seen.tsv", numbered(400..410));
    assert_eq!(overlap(&scratch.json("evaluate grandchild --test seen.tsv --device cpu")), 10);
    scratch.refuses("train --from child --data seen.tsv --device cpu", &["none can be held out"]);
}

#[test]
fn test_contexts_that_were_trained_on_are_counted() {
    let scratch = Scratch::new();
    let result = scratch.json(&format!("train {SMALL} --steps 2 --out run"));
    assert_eq!(overlap(&result), 24);
    assert_eq!(overlap(&scratch.json(&format!("train --data pairs.tsv {MICRO} --steps 2"))), 0);
    for file in ["results.txt", "results.md", "results.tex", "report.html"] {
        assert!(scratch.text(&format!("run/{file}")).contains("24 of"), "{file}");
    }
}

#[test]
fn a_config_keeps_its_held_out_files_beside_other_data() {
    let scratch = Scratch::new();
    scratch.write("own/held-out.tsv", "red pen\tThe cat is red.\n");
    scratch.write("own/part.toml", "[data]\nvalid = ['held-out.tsv']\ntest = ['held-out.tsv']\n");
    scratch
        .run(&format!("train --config own/part.toml --data pairs.tsv {MICRO} --steps 2 --out run"))
        .success();
    assert_eq!(contexts(&scratch, "run"), ["red pen"]);
}

#[test]
fn weights_take_no_other_tokeniser() {
    let scratch = Scratch::trained(4);
    scratch.write("cows.tsv", scratch.text("pairs.tsv").replace("cat", "cow"));
    let fork = scratch.json("train --from run --data cows.tsv --steps 4 --device cpu --out fork");
    for name in ["model.safetensors", "tokenizer.json"] {
        fs::remove_file(scratch.path("fork").join(name)).unwrap();
    }
    assert_eq!(scratch.json("train --out fork --device cpu")["ppl"], fork["ppl"]);

    // Two tokens change places, so every shape still fits.
    let mut tokenizer: Value = serde_json::from_str(&scratch.text("run/tokenizer.json")).unwrap();
    let tokens = &mut tokenizer["model"]["vocab"];
    (tokens["k"], tokens["u"]) = (tokens["u"].clone(), tokens["k"].clone());
    scratch.write("run/tokenizer.json", tokenizer.to_string());
    fs::remove_file(scratch.path("run/model.safetensors")).unwrap();
    for command in [
        "generate run",
        "evaluate run",
        "inspect run",
        "train --out run",
        "train --from run --out new",
    ] {
        scratch.refuses(&format!("{command} --device cpu"), &["another tokeniser"]);
    }
}

#[test]
fn damaged_weights_are_an_error_with_or_without_a_checksum() {
    let scratch = Scratch::trained(2);
    scratch.bring_stored("format-1", "old", &[]);
    for file in ["run/model.safetensors", "old/model.safetensors"] {
        let whole = fs::read(scratch.path(file)).unwrap();
        let (mut zeroed, mut poisoned, end) = (whole.clone(), whole.clone(), whole.len());
        zeroed[end / 2..].fill(0);
        poisoned[end - 4..].copy_from_slice(&f32::NAN.to_le_bytes());
        for damaged in [zeroed, poisoned] {
            scratch.write(file, damaged);
            scratch.refuses(&format!("evaluate {} --device cpu", &file[..3]), &[file, "damaged"]);
        }
    }
}

#[test]
fn a_checkpoint_is_taken_for_the_step_that_it_says_it_is_of() {
    let scratch = Scratch::new();
    let train = format!("train {SMALL} --set select=average --set keep=2");
    scratch.run(&format!("{train} --steps 160 --out run")).success();
    scratch.run(&format!("{train} --steps 20 --out short")).success();
    let last = "evaluate run --checkpoint last --device cpu";
    let right = scratch.json(last);

    let older = fs::read(scratch.path("short/resume.safetensors")).unwrap();
    scratch.write("run/resume.safetensors", &older);
    assert_eq!(scratch.json(last), right);
    scratch.write("run/checkpoints/step-160.safetensors", &older);
    scratch.refuses(last, &["no whole checkpoint of step 160"]);
}

#[test]
fn text_that_the_tokeniser_does_not_know_is_counted_or_refused() {
    let scratch = Scratch::trained(2);
    scratch.write(
        "zh.tsv",
        (0..40).map(|n| format!("你好吗{n}\t我很好，谢谢。\n")).collect::<String>(),
    );
    scratch.refuses("train --from run --data zh.tsv --device cpu", &["unknown"]);
    scratch.refuses("evaluate run --test zh.tsv --device cpu", &["unknown"]);
    scratch.refuses(&format!("train --data pairs.tsv --test zh.tsv {MICRO}"), &["unknown"]);
    let refusal = scratch.run_with("generate run --device cpu", "你好\n").failure().stdout("");
    assert!(
        String::from_utf8_lossy(&refusal.get_output().stderr)
            .contains("100% of the contexts' letters")
    );

    // The reply is `The`, `cat`, `is`, `red` and a mark that no training pair has.
    scratch.write("mark.tsv", "red cat\tThe cat is red!\n");
    assert_eq!(
        scratch.json("evaluate run --test mark.tsv --device cpu")["data"]["unknown_tokens"],
        20.0
    );
}

#[test]
fn every_row_picks_its_best_weights_by_one_rule() {
    let scratch = Scratch::new();
    // The validation pairs contradict the training pairs, so the best weights are early ones.
    scratch.write("odd.tsv", "red cat\tThe pen is blue.\nblue pen\tThe cat is red.\n");
    let result = scratch.json(&format!(
        "compare --data pairs.tsv --valid odd.tsv --test odd.tsv {MICRO} --steps 160 --set start=0.5 \
         --set validations=16 --set label_smoothing=0 --set select=best"
    ));
    let [teacher, adapbridge] = ["teacher", "adapbridge"].map(|name| &result["samplers"][name]);
    assert_eq!(
        (&teacher["weights"], &teacher["ppl"]),
        (&adapbridge["weights"], &adapbridge["ppl"])
    );
    assert!(adapbridge["warnings"].to_string().contains("from before its sampler"), "{adapbridge}");
}

#[test]
fn the_defaults_learn_from_a_few_hundred_pairs() {
    let scratch = Scratch::new();
    let booking = fs::read_to_string("public/corpora/booking.tsv").unwrap();
    scratch.write(
        "few.tsv",
        booking.lines().step_by(30).map(|line| format!("{line}\n")).collect::<String>(),
    );
    let result = scratch.json("train --data few.tsv --device cpu --out run");
    let tokenizer: Value = serde_json::from_str(&scratch.text("run/tokenizer.json")).unwrap();
    // Guessing has the vocabulary's size as its perplexity.
    let guessing = tokenizer["model"]["vocab"].as_object().unwrap().len() as f64;
    assert!(number(&result["ppl"]) < guessing / 8.0, "{result}");
    assert!(4.0 * f64::from(scratch.experiment("run").training.warmup) <= number(&result["steps"]));
}

#[test]
fn the_default_length_fits_paragraphs_and_what_a_given_one_drops_is_counted() {
    let scratch = Scratch::new();
    let pair = |n: usize| {
        format!("say {n}\t{}\n", "so it goes on ".repeat(if n.is_multiple_of(4) { 2 } else { 40 }))
    };
    scratch.write("pairs.tsv", (0..40).map(pair).collect::<String>());
    let dropped = |flags| {
        scratch.json(&format!("train {SMALL} --steps 1 {flags}"))["data"]["dropped_pairs"].clone()
    };
    assert_eq!([dropped("--out run"), dropped("--set max_length=128")], [0, 30]);
    assert_eq!(scratch.experiment("run").data.max_length, 256);
}

#[test]
fn a_name_that_is_a_corpus_and_a_file_is_not_guessed() {
    let scratch = Scratch::new();
    scratch.write("either-order", scratch.text("pairs.tsv"));
    for command in
        ["train --data", "compare --data", "prepare --data", "train --data pairs.tsv --test"]
    {
        scratch.refuses(
            &format!("{command} either-order"),
            &["`./either-order`", "`shipped:either-order`"],
        );
    }
    let read = |name| scratch.json(&format!("prepare --data {name}"))["read"].clone();
    assert_eq!([read("./either-order"), read("shipped:either-order")], [24, 96]);
}

#[test]
fn generate_repeats_a_runs_replies_to_contexts_that_lost_their_oldest_turns() {
    let scratch = Scratch::new();
    let dialogue = |line: &str| {
        let (context, reply) = line.split_once('\t').unwrap();
        serde_json::json!({ "context": ["blue pen black cup green hat", context], "response": reply })
    };
    scratch.write(
        "turns.jsonl",
        scratch
            .text("pairs.tsv")
            .lines()
            .map(|it| format!("{}\n", dialogue(it)))
            .collect::<String>(),
    );
    let train = SMALL.replace("pairs.tsv", "turns.jsonl");
    scratch.run(&format!("train {train} --steps 150 --set max_length=6 --out run")).success();
    let replies =
        scratch.stdout("generate run --device cpu", &scratch.text("run/replies/contexts.txt"));
    assert_eq!(replies, scratch.text("run/replies/teacher-seed1.txt"));
}
