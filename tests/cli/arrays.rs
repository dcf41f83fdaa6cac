//! Sweeps, and several processes in one comparison.

use std::process::Stdio;

use crate::rig::*;

#[test]
fn processes_that_start_together_fill_one_comparison_with_the_runs_that_one_would_make() {
    let scratch = Scratch::new();
    let compare = format!("compare {SMALL} --steps 300 --set validations=2");
    // The last two ask for the same runs.
    let start = |seed| {
        let mut task = scratch.command(&format!("{compare} --seed {seed} --out together"));
        task.env("RAYON_NUM_THREADS", "1")
            .stdout(Stdio::null())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap()
    };
    let said = [1, 2, 3, 3].map(start).map(ends).map(|(status, message)| {
        assert_eq!(status, Some(0), "{message}");
        message
    });
    assert_eq!(said.concat().matches("scoring the test set").count(), 6, "{said:?}");

    let alone = scratch.json(&format!("{compare} --seeds 3 --out alone"));
    for run in scratch.names("alone").iter().filter(|name| name.contains("-seed")) {
        assert_eq!(
            scratch.weights(&format!("together/{run}")),
            scratch.weights(&format!("alone/{run}"))
        );
    }
    let tables = scratch.text("together/results.md");
    assert!(tables.contains("Means of 3 seeds"), "{tables}");
    assert_eq!(
        scratch.json("compare --out together --device cpu")["conclusion"],
        alone["conclusion"]
    );
}

#[test]
fn a_sweep_trains_each_value_plots_it_and_can_be_widened() {
    let scratch = Scratch::new();
    let sweep = |values| format!("compare {SMALL} --steps 8 --sweep beta={values} --out sweep");
    scratch.run(&sweep("0.5,0.9")).success();
    let widened = scratch.json(&sweep("0.1,0.5"));
    let names: Vec<_> = widened["samplers"].as_object().unwrap().keys().cloned().collect();
    assert_eq!(
        names.join(" "),
        "teacher adapbridge-beta-0_5 adapbridge-beta-0_9 adapbridge-beta-0_1"
    );
    assert_eq!(
        scratch.experiment("sweep/adapbridge-beta-0_1-seed1").sampler.settings["beta"],
        0.1.into()
    );
    assert!(scratch.text("sweep/results.csv").lines().next().unwrap().contains(",sampler.beta,"));
    assert_eq!(
        scratch.names("sweep/plots").iter().filter(|it| it.ends_with("_by_beta.svg")).count(),
        2
    );

    scratch.refuses(&format!("compare {SMALL} --sweep betta=1,0.5"), &["betta", "beta"]);
    scratch.refuses(&format!("compare {SMALL} --sweep beta=1"), &["two values"]);
}
