//! The files that a comparison leaves for a paper.

use super::{
    conclusion,
    document::{Exercise, document},
    plots,
    rating::{self, Sheet},
    table::{self, Table},
};
use crate::metrics::{
    measure::Basis,
    outcome::{Outcome, Sample},
    systems::Systems,
};

/// The most `reference-N.txt` files that are written. A context with more references goes on for
/// further lines, which `score --contexts` joins again.
const REFERENCE_FILES: usize = 100;

/// The path within a comparison's folder and the text of each file: the tables in every format, the
/// report, a sheet of `rating_contexts` contexts for human raters, and the replies.
pub fn files(outcomes: &[Outcome], rating_contexts: usize) -> Vec<(String, String)> {
    let Some(first) = outcomes.first() else { return Vec::new() };
    let systems = Systems::new(outcomes);
    let (mut tables, conclusion) = (table::of_systems(&systems), conclusion::of(&systems));
    let each = |tables: &[(&str, Table)], show: fn(&str, &Table) -> String| {
        tables.iter().map(|(title, table)| show(title, table)).collect::<Vec<_>>().join("\n")
    };
    let ending = |heading: &str, text: String| {
        if text.is_empty() { text } else { format!("\n{heading}\n\n{text}\n") }
    };
    // LaTeX may lack the script of the replies, so they are left out of its file.
    let latex = each(&tables, |title, table| table.to_latex(title))
        + &ending("% Conclusion", table::latex(&conclusion));
    tables.insert(0, (table::REPLIES_TITLE, table::side_by_side(&systems, table::REPLIES_SHOWN)));
    let text = each(&tables, |title, table| format!("{title}\n\n{table}\n"));
    let markdown = each(&tables, |title, table| format!("## {title}\n\n{}", table.to_markdown()));
    let packages = "% Needs \\usepackage{booktabs,graphicx}.\n";
    let mut files = Vec::from(
        [
            ("results.txt", text + &ending("Conclusion", table::paragraph(&conclusion))),
            ("results.md", markdown + &ending("## Conclusion", table::markdown(&conclusion))),
            ("results.tex", packages.to_owned() + &latex),
            ("results.csv", table::spreadsheet(&systems).to_csv()),
            ("report.html", document(&systems, &Exercise::default())),
        ]
        .map(|(path, text)| (path.to_owned(), text)),
    );
    files.extend(
        plots::of(&systems).into_iter().map(|it| (format!("plots/{}.svg", it.file), it.svg)),
    );
    // Without a test context there is nothing to rate, and no file.
    let sheet = Sheet::new(outcomes, rating_contexts, first.experiment.seed);
    files.extend(sheet.map(|sheet| (rating::FILE.into(), sheet.to_json())));

    files.extend(test_set(first, ""));
    for system in &systems.all {
        for run in &system.runs {
            let name = format!("{}-seed{}", system.name, run.experiment.seed);
            files.push(aligned_file(run, &name, |sample, _| &sample.reply));
            // A variant that lower-cases, say, has references of its own.
            if !system.shares(Basis::TestSet) {
                files.extend(test_set(run, &format!("{name}.")));
            }
        }
    }
    files
}

/// The contexts, and the files of references, which are padded with empty lines.
fn test_set(run: &Outcome, prefix: &str) -> Vec<(String, String)> {
    let most = run.samples.iter().map(|sample| sample.references.len()).max().unwrap_or(0);
    let references = (0..most.min(REFERENCE_FILES)).map(|file| {
        aligned_file(run, &format!("{prefix}reference-{}", file + 1), |sample, line| {
            sample.references.get(line * REFERENCE_FILES + file).map_or("", String::as_str)
        })
    });
    let contexts = aligned_file(run, &format!("{prefix}contexts"), |sample, _| &sample.context);
    references.chain([contexts]).collect()
}

/// A file in `replies/`. `text` is given a test context, and which of its lines is being written.
fn aligned_file(
    run: &Outcome,
    name: &str,
    text: impl Fn(&Sample, usize) -> &str,
) -> (String, String) {
    let mut file = String::new();
    for sample in &run.samples {
        for line in 0..sample.references.len().div_ceil(REFERENCE_FILES).max(1) {
            // A line break inside a text would misalign the files.
            file += &text(sample, line).replace(['\n', '\r'], " ");
            file.push('\n');
        }
    }
    (format!("replies/{name}.txt"), file)
}
