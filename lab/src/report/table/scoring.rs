//! How text was scored, and the tables of `score`, whose systems are only files of replies.

use std::iter::once;

use serde_json::Value;

use super::{
    cells::{Cell, Table},
    notes,
};
use crate::{
    experiment::Tokenize,
    metrics::{
        self, Measure, PValues, TextScores,
        controls::Controls,
        measure::{Better, Section},
        outcome::Outcome,
    },
};

/// The facts about the references and their tokenisation that every table states.
#[derive(Debug, Clone, PartialEq)]
pub struct Scoring {
    tokenize: Tokenize,
    pub(super) signature: String,
    contexts: usize,
    pairs: usize,
    /// The run that stood in for the truth.
    truth: Option<String>,
}

impl Scoring {
    pub fn new(references: &[Vec<String>], tokenize: Tokenize, lowercase: bool) -> Self {
        let tokenize = tokenize.for_references(references);
        Self {
            tokenize,
            signature: metrics::signature(references, tokenize, lowercase),
            contexts: references.len(),
            pairs: references.iter().map(Vec::len).sum(),
            truth: None,
        }
    }

    pub(super) fn of(run: &Outcome) -> Self {
        let (tokenize, lowercase) =
            (run.experiment.decoding.tokenize, run.experiment.data.lowercase);
        let truth = run.summary.exposure.truth_run.clone();
        Self { truth, ..Self::new(&run.references(), tokenize, lowercase) }
    }

    /// Adds the keys `tokenize` and `sacrebleu_signature` to a JSON object.
    pub fn add_to(&self, object: &mut Value) {
        object["tokenize"] = self.tokenize.name().into();
        object["sacrebleu_signature"] = self.signature.as_str().into();
    }

    /// The columns of a section's table. The per-pair measures join those of the replies if some
    /// context has several references.
    pub(super) fn measures(&self, section: Section) -> impl Iterator<Item = &'static Measure> {
        let per_pair = section == Section::Replies && self.pairs > self.contexts;
        (Measure::ALL.iter())
            .filter(move |it| it.section == section || per_pair && it.section == Section::PerPair)
    }

    /// What a section's table says about how it was scored.
    pub(super) fn note(&self, section: Section) -> String {
        let Self { contexts, pairs, signature, tokenize, truth } = self;
        let test_set = format!("Scored on {contexts} test contexts with {pairs} references");
        let tokenized = format!("{test_set}, under tokenisation {}.", tokenize.name());
        match section {
            Section::Exposure => truth
                .as_ref()
                .map(|run| format!("G and R are measured against {run}."))
                .unwrap_or_default(),
            Section::WrongWords => {
                "The less a wrong word moves the next prediction, the more often a model recovers from one."
                    .into()
            }
            Section::Replies => format!("{tokenized} sacreBLEU's signature: {signature}"),
            _ => tokenized,
        }
    }
}

/// The two tables of `score`: the paper's measures, and the rest. `p_values[i]` tests system i + 1
/// against the first.
pub fn systems(
    names: &[String],
    scores: &[TextScores],
    p_values: &[PValues],
    controls: &Controls,
    scoring: &Scoring,
) -> [Table; 2] {
    [Section::Results, Section::Replies].map(|section| {
        let loops = Measure::find("loops").filter(|_| section == Section::Replies);
        let applies = |it: &&Measure| scores.iter().any(|scores| it.of_text(scores).is_some());
        let measures: Vec<&Measure> =
            scoring.measures(section).chain(loops).filter(applies).collect();
        let row = |(name, scores): (&String, &TextScores)| -> Vec<Cell> {
            let cells = measures.iter().map(|it| Cell::number(it.of_text(scores), it.places));
            once(name.as_str().into()).chain(cells).collect()
        };
        let header = once("system").chain(measures.iter().map(|measure| measure.name));
        let tests = names.iter().skip(1).map(String::as_str).zip(p_values);
        let tests = notes::p_values(
            names.first().map_or("", String::as_str),
            notes::OVER_CONTEXTS,
            tests,
            &measures,
        );
        let notes = once(scoring.note(section)).chain(tests).chain([notes::legend(&measures)]);
        let mut table = Table::new(header, names.iter().zip(scores).map(row)).with_notes(notes);
        table.better = once(Better::Neither).chain(measures.iter().map(|it| it.better)).collect();
        super::controls::append(&mut table, controls, &measures, None);
        table
    })
}
