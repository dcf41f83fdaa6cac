//! Last, best and averaged weights.

use serde_json::Value;

use crate::rig::*;

/// The validation pairs contradict the training pairs, so perplexity soon only rises.
fn overfitting() -> (Scratch, &'static str) {
    let scratch = Scratch::new();
    scratch.write("odd.tsv", "red cat\tThe pen is blue.\nblue pen\tThe cat is red.\n");
    let train = "train --data pairs.tsv --valid odd.tsv --test odd.tsv --preset micro --device cpu \
                 --steps 160 --set validations=16 --set label_smoothing=0";
    (scratch, train)
}

fn validations(scratch: &Scratch, run: &str) -> Vec<(u64, f64)> {
    let log = scratch.text(&format!("{run}/metrics.jsonl"));
    let records = log.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    let validations = records.filter(|record| record["event"] == "validation");
    validations.map(|it| (it["step"].as_u64().unwrap(), number(&it["ppl"]))).collect()
}

fn lowest(validations: &[(u64, f64)]) -> (u64, f64) {
    *validations.iter().min_by(|a, b| a.1.total_cmp(&b.1)).unwrap()
}

#[test]
fn the_best_is_never_from_before_the_sampler_was_on_unless_asked() {
    let (scratch, train) = overfitting();
    let result = scratch.json(&format!("{train} --sampler adapbridge --set select=best --out run"));
    let all = validations(&scratch, "run");
    // α reaches half its peak at n = 40 of 64, which is step 100.
    let (step, ppl) = lowest(&all[10..]);
    assert!(lowest(&all).0 <= 100, "{all:?}");
    assert_eq!((&result["weights"], number(&result["ppl"])), (&format!("step {step}").into(), ppl));

    let mut kept = vec![step, 140, 150, 160];
    kept.dedup();
    let kept: Vec<_> = kept.iter().map(|step| format!("step-{step}.safetensors")).collect();
    assert_eq!(scratch.names("run/checkpoints"), kept);
    let evaluate =
        |flags| number(&scratch.json(&format!("evaluate run --device cpu {flags}"))["ppl"]);
    assert_eq!(
        ["", "--checkpoint best", "--checkpoint 150", "--checkpoint last"].map(evaluate),
        [ppl, ppl, all[14].1, all[15].1]
    );
    scratch.refuses("generate run --device cpu --checkpoint 20", &["step 20", "140, 150, 160"]);

    for (out, flags) in
        [("asked", "--sampler adapbridge --set best_from=start"), ("teacher", "--sampler teacher")]
    {
        let result = scratch.json(&format!("{train} --set select=best {flags} --out {out}"));
        assert_eq!(number(&result["ppl"]), lowest(&validations(&scratch, out)).1);
    }
}

#[test]
fn patience_counts_from_when_the_sampler_is_on() {
    let (scratch, train) = overfitting();
    for (out, uncounted) in [("teacher", 0), ("adapbridge", 10)] {
        let result = scratch.json(&format!("{train} --set patience=2 --sampler {out} --out {out}"));
        let all = validations(&scratch, out);
        let stop = lowest(&all[uncounted..]).0 + 20;
        assert_eq!((result["steps"].as_u64(), all.last().unwrap().0), (Some(stop), stop));
        assert!(stop < 160);
    }
}

#[test]
fn the_average_is_the_mean_of_the_kept_checkpoints() {
    let (scratch, train) = overfitting();
    let floats = |file: &str| scratch.floats(file);
    let result = scratch.json(&format!("{train} --set select=average --set keep=2 --out run"));
    let [first, second] =
        [150, 160].map(|it| floats(&format!("run/checkpoints/step-{it}.safetensors")));
    let mean: Vec<f32> = first.iter().zip(&second).map(|(a, b)| (a + b) / 2.0).collect();
    assert!(first != second && floats("run/model.safetensors") == mean);

    scratch.run(&format!("{train} --set keep=2 --out plain")).success();
    let averaged = scratch.json("evaluate plain --checkpoint average --device cpu");
    assert_eq!((&averaged["ppl"], &averaged["weights"]), (&result["ppl"], &result["weights"]));
}
