//! Relevance, loops and the controls, on replies whose scores are known.

use adapbridge_lab::{
    experiment::Tokenize::Space,
    metrics::{
        Scorer,
        controls::{ConstantChooser, Controls, TestSet},
        score, sentence_bleu,
    },
    random::Key,
    table,
};

use crate::fixtures::{assert_close, outcome, strings};

/// Six words out of twenty, of which the first two follow from `topic`.
fn sentence(topic: u32, draw: u32) -> String {
    let word = |at: u32| Key(if at < 2 { topic } else { topic ^ (draw + 1) << 16 }).with(at).0 % 20;
    (0..6).map(|at| format!("w{}", word(at))).collect::<Vec<_>>().join(" ")
}

fn test_set(contexts: u32) -> (Vec<String>, Vec<Vec<String>>) {
    (0..contexts).map(|it| (sentence(it, 0), vec![sentence(it, 1), sentence(it, 2)])).unzip()
}

/// Relevance against every other context.
fn slow_relevance(replies: &[String], references: &[Vec<String>]) -> f64 {
    let words =
        |text: &String| text.split(' ').map(|it| Key(0).with_text(it).0).collect::<Vec<_>>();
    let replies: Vec<_> = replies.iter().map(words).collect();
    let references: Vec<Vec<_>> =
        references.iter().map(|it| it.iter().map(words).collect()).collect();
    let (count, mut sum) = (replies.len() as f64, 0.0);
    for (own, reply) in replies.iter().enumerate() {
        for (context, references) in references.iter().enumerate() {
            let best = references.iter().map(|it| sentence_bleu(reply, it, 2)).fold(0.0, f64::max);
            sum += if context == own { best } else { -best / (count - 1.0) };
        }
    }
    100.0 * sum / count
}

#[test]
fn relevance_is_exact_on_a_small_test_set_and_within_a_tenth_on_a_large_one() {
    for (contexts, tolerance) in [(2, 1e-9), (60, 1e-9), (500, 0.1)] {
        let (replies, references) = test_set(contexts);
        let (found, slow) = (
            score(&replies, &references, Space).relevance.unwrap(),
            slow_relevance(&replies, &references),
        );
        assert!(slow > 10.0 && (found - slow).abs() < tolerance, "{found} is not {slow}");
    }
}

#[test]
fn a_constant_reply_and_shuffled_replies_have_no_relevance() {
    let (mut replies, references) = test_set(500);
    assert_close(score(&vec![replies[0].clone(); 500], &references, Space).relevance.unwrap(), 0.0);
    replies.rotate_left(1);
    let shuffled = score(&replies, &references, Space);
    assert!(
        shuffled.ah_bleu2 > 5.0
            && shuffled.relevance.unwrap().abs() < shuffled.relevance_margin.unwrap()
    );
}

#[test]
fn loops_are_the_4_grams_that_a_reply_has_already_had() {
    // The first has five 4-grams of two kinds, and the second has one.
    let texts = strings(&["a b a b a b a b", "a b a b"]);
    let references = [texts.clone(), strings(&["x"])];
    assert_eq!(score(&texts, &references, Space).loops, Some(50.0));
    assert_eq!(Scorer::new(&references, Space).loops_in_references(), 50.0);
}

#[test]
fn each_control_is_scored_as_a_system_with_its_replies_would_be() {
    let references =
        [["a b c", "a b c"], ["a b d", "a b d"], ["x y", "x y"]].map(|it| strings(&it));
    let last_turns = strings(&["q", "q", "x y"]);
    let of_a_model = strings(&["a b z", "a b z", "k"]);
    let constant = ConstantChooser::on_test(&references).choose(of_a_model.iter(), Space);
    assert!(["a b c", "a b d"].contains(&&*constant.reply), "{constant:?}");
    let replies = vec![constant.reply.clone(); 3];
    assert_close(constant.chosen_for, score(&replies, &references, Space).ah_bleu2);

    let test = TestSet { references: &references, last_turns: &last_turns };
    let controls = Controls::new(&mut Scorer::new(&references, Space), test, constant, Space);
    let scores: Vec<_> = controls.named().map(|(_, it)| it.text).collect();
    assert_eq!(
        scores[..2],
        [score(&replies, &references, Space), score(&last_turns, &references, Space)]
    );
    assert_close(scores[2].ah_bleu2, 100.0);

    let mut runs = [outcome("teacher", 1, 9.0, "no"), outcome("noise", 1, 8.0, "no")];
    runs[1].summary.controls = controls;
    let table = table::results(&runs);
    let names: Vec<_> = table.text_rows().into_iter().map(|row| row[0].clone()).collect();
    assert_eq!(names, ["teacher", "noise", "constant", "echo", "people"]);
    assert!(table.all_notes().concat().contains("No model beats it on BLEU-2"));
    // The controls' scores are higher, and only the models compete.
    assert_eq!(table.best_rows()[..3], [vec![], vec![1], vec![]]);
    assert!(
        table.to_string().contains("*8.00") && table.to_markdown().contains("| PPL ↓ | BLEU-2 ↑ |")
    );
}

#[test]
fn a_model_that_ignores_its_context_or_has_a_handful_of_replies_is_named() {
    let warnings = |reply: fn(u32) -> String| {
        let (mut run, references) = (outcome("teacher", 1, 9.0, ""), test_set(100).1);
        let first = run.samples[0].clone();
        run.samples.resize(100, first);
        for ((sample, references), context) in run.samples.iter_mut().zip(&references).zip(0..) {
            (sample.references, sample.reply) = (references.clone(), reply(context));
        }
        run.summary.text = Scorer::new(&references, Space).score(&run.replies());
        let said = table::summary_json(&run)["warnings"].to_string();
        ["ignore its context", "handful"].map(|it| said.contains(it))
    };
    assert_eq!(warnings(|it| sentence(it, 0)), [false, false]);
    assert_eq!(warnings(|it| sentence(it + 1, 0)), [true, false]);
    assert_eq!(warnings(|it| sentence(1000 + it % 3, 0)), [true, true]);
}
