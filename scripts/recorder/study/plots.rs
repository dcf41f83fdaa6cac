//! The docs' plots of the studies' scores, which are those of a comparison's report.

use std::fs;

use adapbridge_lab::{experiment::Experiment, metrics::outcome::Outcome, report};
use anyhow::{Context, Result};

use super::scores::Scores;

const FOLDER: &str = "plots";

/// Writes the plot that a comparison would call `file`, and returns the Markdown that shows it. A
/// `file` that starts with `again ` is of the second scores.
pub fn plot(seeds: &[Scores], study: &str, file: &str) -> Result<String> {
    let (is_again, file) = file.strip_prefix("again ").map_or((false, file), |file| (true, file));
    let mut outcomes = Vec::new();
    for (scores, seed) in seeds.iter().zip(0..) {
        for run in &scores.runs {
            let summary = if is_again { run.again.as_ref() } else { Some(&run.summary) };
            outcomes.push(Outcome {
                name: run.variant.name.clone(),
                experiment: Experiment { seed, ..Experiment::new(&[], None)? },
                summary: summary.context("that study has no `again`")?.clone(),
                records: Vec::new(),
                samples: Vec::new(),
            });
        }
    }
    let plot = report::plots(&outcomes).into_iter().find(|it| it.file == file);
    let plot = plot.with_context(|| format!("{study} has no plot {file}"))?;
    let path = format!("{FOLDER}/{study}-{file}.svg");
    fs::create_dir_all(format!("docs/{FOLDER}"))?;
    fs::write(format!("docs/{path}"), plot.svg + "\n")?;
    Ok(format!("<img src=\"{path}\" width=\"440\" alt=\"{}\">", plot.title))
}
