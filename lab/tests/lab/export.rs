use std::collections::BTreeMap;

use adapbridge_lab::report;
use proptest::prelude::*;

use crate::fixtures::{outcome, quick};

/// The files of one run whose first test contexts have these numbers of references.
fn files(counts: &[usize]) -> BTreeMap<String, String> {
    let mut run = outcome("teacher", 1, 20.0, "no");
    for (sample, &count) in run.samples.iter_mut().zip(counts) {
        sample.references = (0..count).map(|index| format!("reference {index}")).collect();
    }
    report::files(&[run], 5).into_iter().collect()
}

#[test]
fn ordinary_data_gets_a_line_for_each_context_and_a_file_for_each_reference() {
    let files = files(&[2]);
    let paths: Vec<&str> = files.keys().map(String::as_str).collect();
    assert_eq!(
        paths.join(" "),
        "rating.json replies/contexts.txt replies/reference-1.txt replies/reference-2.txt \
         replies/teacher-seed1.txt report.html results.csv results.md results.tex results.txt"
    );
    assert_eq!(files["replies/reference-2.txt"], format!("reference 1{}", "\n".repeat(20)));
    assert_eq!(files["replies/teacher-seed1.txt"], "no\n".repeat(20));
}

#[test]
fn a_context_with_very_many_references_makes_no_more_files_and_only_its_own_text() {
    let (some, many) = (files(&[100]), files(&[10_000]));
    assert_eq!(some.len(), many.len());
    let bytes = |files: &BTreeMap<_, String>| files.values().map(String::len).sum::<usize>();
    assert!(bytes(&many) - bytes(&some) < 10_000 * "reference 9999\n".len());
}

proptest! {
    #![proptest_config(quick())]

    #[test]
    fn every_reference_is_on_a_line_of_its_context(counts in prop::collection::vec(1..350_usize, 3)) {
        let files = files(&counts);
        let contexts: Vec<&str> = files["replies/contexts.txt"].lines().collect();
        let mut found = Vec::new();
        for (path, text) in files.iter().filter(|(path, _)| path.starts_with("replies/")) {
            prop_assert_eq!(text.lines().count(), contexts.len());
            let lines = contexts.iter().zip(text.lines()).filter(|_| path.contains("reference-"));
            found.extend(lines.map(|(context, line)| format!("{context}: {line}")));
        }
        found.retain(|line| line.contains("reference"));
        let mut expected = Vec::new();
        for (context, &count) in counts.iter().enumerate() {
            expected.extend((0..count).map(|index| format!("context {context}: reference {index}")));
        }
        found.sort();
        expected.sort();
        prop_assert_eq!(found, expected);
    }
}
