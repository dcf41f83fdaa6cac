//! What `compare` leaves for a paper.

use adapbridge_app_shared::rating::RatingFile;

use crate::rig::*;

const COMPARE: &str = "compare --samplers teacher,noise --seeds 2 --steps 45 --out all";

#[test]
fn every_table_holds_the_figures_that_score_gives_for_the_saved_replies() {
    let scratch = Scratch::new();
    // A context with a second reference, which leaves the others' lines empty in its file.
    scratch.write("pairs.tsv", scratch.text("pairs.tsv") + "red cat\tMy cat is red.\n");
    let compared = scratch.json(&format!("{COMPARE} {SMALL}"));
    let references = "--ref all/replies/reference-1.txt all/replies/reference-2.txt";
    let [first, second] = [1, 2].map(|seed| {
        let replies = format!("all/replies/noise-seed{seed}.txt");
        number(&scratch.json(&format!("score --hyp {replies} {references}"))["bleu2"])
    });
    // With two seeds the standard error is half their distance, and Student's t is 12.706.
    let (mean, margin) = (f64::midpoint(first, second), 12.706205 * (first - second).abs() / 2.0);
    assert!(margin > 0.0 && (number(&compared["samplers"]["noise"]["bleu2"]) - mean).abs() < 1e-9);
    for (file, figure) in [
        ("results.txt", format!(" {mean:.2} ")),
        ("results.md", format!("| {mean:.2} ± {margin:.2} |")),
        ("results.tex", format!("& {mean:.2} $\\pm$ {margin:.2} &")),
        ("results.csv", format!(",{mean:.6},")),
        ("report.html", format!(">{mean:.2} <small>± {margin:.2}<")),
    ] {
        let text = scratch.text(&format!("all/{file}"));
        assert!(text.contains(&figure) && text.contains("nrefs:var"), "{figure} in {text}");
    }
}

#[test]
fn the_rating_file_holds_each_systems_own_reply_and_a_reference() {
    let scratch = Scratch::new();
    scratch.run(&format!("{COMPARE} {SMALL} --rate-contexts 5")).success();
    let sheet = RatingFile::from_json(scratch.text("all/rating.json").as_bytes()).unwrap().sheet;
    assert_eq!((&*sheet.title, sheet.items.len()), ("pairs.tsv", 5));
    assert_eq!(sheet.systems, ["ground truth", "teacher", "noise"]);
    let [contexts, systems @ ..] = ["contexts", "reference-1", "teacher-seed1", "noise-seed1"]
        .map(|name| scratch.text(&format!("all/replies/{name}.txt")));
    for (item, reply) in sheet.replies() {
        let line = contexts.lines().position(|text| text == sheet.items[item].context).unwrap();
        for &system in &reply.systems {
            assert_eq!(systems[system].lines().nth(line), Some(&*reply.text));
        }
    }
}
