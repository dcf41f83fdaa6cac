//! The tables of `score`, whose systems are only files of replies.

use std::iter::once;

use serde_json::Value;

use super::{
    MISSING, Table,
    columns::{Column, MORE, PAPER, PER_PAIR},
    notes,
};
use crate::{
    experiment::Tokenize,
    metrics::{self, PValues, TextScores},
};

/// How text was scored, which every table states.
#[derive(Debug, Clone, PartialEq)]
pub struct Scoring {
    pub(super) tokenize: Tokenize,
    pub(super) signature: String,
    pub(super) contexts: usize,
    pub(super) pairs: usize,
}

impl Scoring {
    pub fn new(references: &[Vec<String>], tokenize: Tokenize, lowercase: bool) -> Self {
        Self {
            tokenize,
            signature: metrics::signature(references, lowercase),
            contexts: references.len(),
            pairs: references.iter().map(Vec::len).sum(),
        }
    }

    /// Adds its keys to a JSON object.
    pub fn add_to(&self, object: &mut Value) {
        object["tokenize"] = self.tokenize.name().into();
        object["sacrebleu_signature"] = self.signature.as_str().into();
    }

    /// The text measures that Table 3 lacks.
    pub(super) fn more_columns(&self) -> impl Iterator<Item = &'static Column<TextScores>> + use<> {
        MORE.iter().chain(if self.pairs > self.contexts { &PER_PAIR[..] } else { &[] })
    }
}

/// Any systems' scores: the paper's, and the rest. `p_values[i]` tests system i + 1 against the
/// first.
pub fn systems(
    names: &[String],
    scores: &[TextScores],
    p_values: &[PValues],
    scoring: &Scoring,
) -> [Table; 2] {
    let table = |mut columns: Vec<&Column<TextScores>>, mut notes: Vec<String>| {
        columns.retain(|column| scores.iter().any(|scores| (column.value)(scores).is_some()));
        let header: Vec<String> =
            once("system").chain(columns.iter().map(|c| c.name)).map(String::from).collect();
        let row = |(name, scores): (&String, &TextScores)| {
            let cell = |column: &&Column<TextScores>| {
                (column.value)(scores).map_or(MISSING.into(), |x| format!("{x:.*}", column.places))
            };
            once(name.clone()).chain(columns.iter().map(cell)).collect()
        };
        let tests = names.iter().skip(1).map(String::as_str).zip(p_values.iter().copied());
        notes.extend(notes::tests(names.first().map_or("", String::as_str), tests, &header));
        Table { rows: names.iter().zip(scores).map(row).collect(), header, notes }
    };
    [
        table(PAPER.iter().collect(), vec![format!("Percentages. {}", notes::scored(scoring))]),
        table(scoring.more_columns().collect(), notes::more(scoring)),
    ]
}
