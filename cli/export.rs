//! The files that a comparison leaves for a paper.

use adapbridge_lab::{
    metrics::outcome::{Outcome, Sample},
    report::rating::{self, Sheet},
    table::{Comparison, Table, same_test_set},
};

const TEXT: &str = "results.txt";
const MARKDOWN: &str = "results.md";
const LATEX: &str = "results.tex";
const CSV: &str = "results.csv";
const REPLIES: &str = "replies";

/// Each file's path within the comparison's folder, and its text.
pub fn files(outcomes: &[Outcome], rating_contexts: usize) -> Vec<(String, String)> {
    let Some(first) = outcomes.first() else { return Vec::new() };
    let comparison = Comparison::new(outcomes);
    let tables = comparison.all();
    let each = |show: fn(&str, &Table) -> String| {
        tables.iter().map(|(title, table)| show(title, table)).collect::<Vec<_>>().join("\n")
    };
    let packages = "% Needs \\usepackage{booktabs,graphicx}.\n";
    let mut files = vec![
        (TEXT.into(), each(|title, table| format!("{title}\n\n{table}\n"))),
        (MARKDOWN.into(), each(|title, table| format!("## {title}\n\n{}", table.to_markdown()))),
        (LATEX.into(), packages.to_owned() + &each(|title, table| table.to_latex(title))),
        (CSV.into(), comparison.spreadsheet().to_csv()),
    ];
    // Without a test context there is nothing to rate, and no file.
    let sheet = Sheet::new(outcomes, rating_contexts, first.experiment.seed);
    files.extend(sheet.map(|sheet| (rating::FILE.into(), sheet.to_json())));

    files.extend(test_set(first, ""));
    for run in outcomes {
        let name = format!("{}-seed{}", run.name, run.experiment.seed);
        files.push(lines(run, &name, |sample| &sample.reply));
        // A variant that lower-cases, say, has references of its own.
        if !same_test_set(run, first) {
            files.extend(test_set(run, &format!("{name}.")));
        }
    }
    files
}

/// The contexts, and as many files of references as any context has, padded with empty lines.
fn test_set(run: &Outcome, prefix: &str) -> Vec<(String, String)> {
    let most = run.samples.iter().map(|sample| sample.references.len()).max().unwrap_or(0);
    let references = (0..most).map(|index| {
        lines(run, &format!("{prefix}reference-{}", index + 1), |sample| {
            sample.references.get(index).map_or("", String::as_str)
        })
    });
    references.chain([lines(run, &format!("{prefix}contexts"), |sample| &sample.context)]).collect()
}

/// A line for each test context. A line break inside a text would misalign the files.
fn lines(run: &Outcome, name: &str, text: impl Fn(&Sample) -> &str) -> (String, String) {
    let line = |sample| text(sample).replace(['\n', '\r'], " ") + "\n";
    (format!("{REPLIES}/{name}.txt"), run.samples.iter().map(line).collect())
}
