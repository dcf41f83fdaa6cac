//! What a comparison concludes, and its sweeps.

use adapbridge_lab::{
    experiment::{SamplerChoice, Sweep, Variant},
    metrics::outcome::Outcome,
    report::{conclusion, plots},
    table,
};

use crate::fixtures::{exported, outcome};

/// A run for each seed of each sampler, with the given relevance.
fn runs(samplers: &[(&str, &[f64])]) -> Vec<Outcome> {
    let mut runs = Vec::new();
    for (name, values) in samplers {
        for (&relevance, seed) in values.iter().zip(1..) {
            let mut run = outcome(name, seed, 9.0, "no");
            run.summary.text.relevance = Some(relevance);
            runs.push(run);
        }
    }
    runs
}

#[test]
fn a_steady_gap_is_found_though_the_seeds_differ_more_than_the_samplers() {
    let runs = runs(&[("teacher", &[1.0, 5.0, 3.0]), ("noise", &[2.1, 5.9, 4.0])]);
    let expected = "On relevance, noise did better than teacher, with 4.00 against 3.00; over 3 paired seeds \
        the gap is 1.00 ± 0.25, which is unlikely to be chance (p = 0.003). On Distinct-2, teacher and noise were level at 4.00.";
    assert_eq!(conclusion(&runs), expected);
    let shown: String = table::all(&runs).iter().map(|(_, table)| table.to_string()).collect();
    assert!(shown.contains("paired t test") && !shown.contains("over contexts"), "{shown}");
    for file in ["txt", "md", "tex", "csv"]
        .map(|it| format!("results.{it}"))
        .iter()
        .chain([&"report.html".into()])
    {
        let text = exported(&runs, file);
        assert!(
            text.contains("noise did better than teacher") && text.contains("greedy decoding"),
            "{file}"
        );
    }
}

#[test]
fn a_loss_an_unsteady_gap_and_a_single_seed_are_each_said_to_be_so() {
    let says = |samplers: &[(&str, &[f64])], parts: &[&str]| {
        let said = conclusion(&runs(samplers));
        assert!(parts.iter().all(|part| said.contains(part)), "{said}");
    };
    says(
        &[("teacher", &[4.0, 4.0]), ("noise", &[1.0, 4.5])],
        &["teacher did better than noise", "could be chance"],
    );
    says(
        &[("teacher", &[1.0]), ("noise", &[2.0])],
        &["within the test set's noise", "With one seed"],
    );
    says(
        &[("teacher", &[1.0, 1.0]), ("a", &[2.0, 2.1]), ("b", &[0.0, 0.0])],
        &["a did best", "could be chance (p = 0.061, allowing for 2 rivals)"],
    );
    assert_eq!(conclusion(&runs(&[("teacher", &[1.0, 2.0])])), "");
}

#[test]
fn a_sweep_makes_a_variant_for_each_value_of_those_that_have_the_setting() {
    let registered = [
        SamplerChoice::teacher(),
        SamplerChoice { name: "noise".into(), settings: "share = 0.1".parse().unwrap() },
    ];
    let swept = |sweep: &str| -> Vec<String> {
        let variants = sweep
            .parse::<Sweep>()
            .unwrap()
            .apply(&Variant::list("teacher,noise").unwrap(), &registered);
        variants.unwrap().iter().map(Variant::to_string).collect()
    };
    assert_eq!(
        swept("share=0.1,0.25"),
        ["teacher", "noise-share-0_1=noise share=0.1", "noise-share-0_25=noise share=0.25"]
    );
    assert_eq!(swept("width=8,16").len(), 4);
    assert_eq!(swept("noise.width=8,16")[..2], ["teacher", "noise-width-8=noise width=8"]);
    assert!("share=0.1".parse::<Sweep>().is_err());
}

#[test]
fn a_swept_setting_gets_a_plot_and_a_column() {
    let mut runs = runs(&[("teacher", &[3.0]), ("high", &[2.0]), ("low", &[5.0])]);
    for (run, share) in runs[1..].iter_mut().zip([0.25, 0.1]) {
        run.experiment.sampler = SamplerChoice {
            name: "noise".into(),
            settings: format!("share = {share}").parse().unwrap(),
        };
    }
    let plot = &plots(&runs)[0];
    assert_eq!(plot.file, "relevance_by_share");
    assert!(
        plot.svg.contains("teacher from 3 to 3 at share 0.25. noise from 5 to 2 at share 0.25."),
        "{}",
        plot.svg
    );
    let csv = exported(&runs, "results.csv");
    let mut reader = csv::Reader::from_reader(csv.as_bytes());
    let column = reader.headers().unwrap().iter().position(|it| it == "sampler.share").unwrap();
    let values: Vec<_> = reader.records().map(|row| row.unwrap()[column].to_owned()).collect();
    assert_eq!(values, ["", "0.25", "0.1"]);
}
