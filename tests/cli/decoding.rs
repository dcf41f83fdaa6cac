use std::{collections::HashSet, io::Write, process::Stdio};

use crate::rig::*;

#[test]
fn generate_keeps_its_output_aligned_with_any_input() {
    let scratch = Scratch::trained(200);
    let input = format!("\u{feff}red cat\r\n\n  \n龍 unseen\n{}\nblue pen", "red ".repeat(300));
    for flags in ["", "--beam 4", "--beam 500 --set max_length=6"] {
        let replies = scratch.stdout(&format!("generate run --device cpu {flags}"), &input);
        let replies: Vec<&str> = replies.lines().collect();
        assert_eq!(
            replies.iter().map(|reply| reply.is_empty()).collect::<Vec<_>>(),
            [false, true, true, false, false, false]
        );
        assert_eq!((replies[0], replies[5]), ("The cat is red.", "The pen is blue."));
    }
    assert_eq!(scratch.stdout("generate run --device cpu", ""), "");
}

#[test]
fn n_best_lists_distinct_replies_and_sampling_follows_its_seed() {
    let scratch = Scratch::trained(200);
    let best = scratch.stdout("generate run --device cpu --beam 5 --n-best 3", "red cat\n");
    assert!(
        best.starts_with("The cat is red.\t")
            && best.trim_end().split('\t').collect::<HashSet<_>>().len() == 3
    );

    let sample = |seed| {
        scratch.stdout(
            &format!("generate run --device cpu --temperature 2 --seed {seed}"),
            &"red cat\n".repeat(10),
        )
    };
    assert_eq!(sample(1), sample(1));
    assert_ne!(sample(1), sample(2));
    assert!(sample(1).lines().collect::<HashSet<_>>().len() > 5);
}

#[test]
fn a_closed_pipe_ends_it_quietly() {
    let scratch = Scratch::trained(2);
    let mut command = scratch.command("generate run --device cpu");
    let mut child =
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    drop(child.stdout.take());
    child.stdin.take().unwrap().write_all(b"red cat\n").unwrap();
    assert!(child.wait().unwrap().success());
}

#[test]
fn evaluate_on_other_pairs_agrees_with_generate_and_score() {
    let scratch = Scratch::trained(200);
    scratch.write(
        "other.tsv",
        "red cat\tThe cat is pink.\nblue pen\tA pen is blue.\nred cat\tMy cat is red.\n",
    );
    scratch.write("first", "The cat is pink.\nA pen is blue.\n");
    scratch.write("second", "My cat is red.\n\n");
    scratch.write(
        "replies",
        scratch.stdout("generate run --device cpu --beam 3", "red cat\nblue pen\n"),
    );
    let evaluated = scratch.json("evaluate run --device cpu --beam 3 --test other.tsv");
    let scored = scratch.json("score --hyp replies --ref first --ref second");
    for key in ["bleu2", "bleu4", "dist1", "dist2", "ah_bleu2", "sacrebleu"] {
        assert!(evaluated[key] == scored[key] && number(&scored[key]) > 0.0, "{key}");
    }
}

#[test]
fn train_evaluate_and_generate_with_score_agree() {
    let scratch = Scratch::new();
    let english = scratch.text("pairs.tsv").replace("cup", "Cafe\u{301}");
    let chinese = ["猫", "狗", "帽子", "汽车"].map(|thing| {
        ["红", "绿", "蓝"]
            .map(|colour| format!("{colour}{thing}\t这个{thing}是{colour}色的。\n"))
            .concat()
    });
    for (run, pairs, flags, scoring) in [
        ("beam", &english, "--beam 4 --length-penalty 0.5 --set tokenizer=word", ""),
        ("lower", &english, "--set lowercase=true", "--lowercase"),
        (
            "bpe",
            &english,
            "--set tokenizer=bpe --set vocabulary=40 --tokenize space",
            "--tokenize space",
        ),
        ("sampled", &english, "--temperature 1 --seed 7 --set select=average", ""),
        ("chinese", &chinese.concat(), "--beam 2 --set tokenizer=word", ""),
    ] {
        scratch.write("pairs.tsv", pairs);
        // With some references that it never saw, a good model is neither all right nor all wrong.
        let pairs = pairs.replace("red.", "pink.").replace("是红", "是粉");
        scratch.write("test.tsv", &pairs);
        let data = SMALL.replace("--test pairs.tsv", "--test test.tsv");
        let trained = scratch.json(&format!("train {data} --steps 120 {flags} --out {run}"));
        assert_eq!(scratch.json(&format!("evaluate {run} --device cpu")), trained);
        let side = |side| -> String {
            pairs.lines().map(|line| format!("{}\n", line.split('\t').nth(side).unwrap())).collect()
        };
        scratch.write("replies", scratch.stdout(&format!("generate {run} --device cpu"), &side(0)));
        scratch.write("references", side(1));
        let scored = scratch.json(&format!("score --hyp replies --ref references {scoring}"));
        for key in ["bleu2", "bleu4", "dist1", "dist2", "ah_bleu2", "sacrebleu"] {
            assert_eq!(scored[key], trained[key], "{run}: {key}");
        }
        assert!((1.0..99.0).contains(&number(&scored["bleu2"])), "{run}: {scored}");
    }
}

#[test]
fn generate_answers_each_line_while_its_input_stays_open() {
    use std::{
        io::{BufRead, BufReader, Write},
        process::Stdio,
    };

    let scratch = Scratch::trained(200);
    let mut command = scratch.command("generate run --device cpu");
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let mut replies = BufReader::new(child.stdout.take().unwrap()).lines();
    let mut input = child.stdin.take().unwrap();
    for (sent, reply) in
        [("\n", ""), ("red cat\nblue", "The cat is red."), (" pen\n", "The pen is blue.")]
    {
        input.write_all(sent.as_bytes()).unwrap();
        assert_eq!(replies.next().unwrap().unwrap(), reply);
    }
    drop(input);
    assert!(child.wait().unwrap().success() && replies.next().is_none());
}
