//! The measures that a race can be won on, chosen from the lab's table of measures.

use std::cmp::Ordering;

use adapbridge_lab::{
    event::Record,
    metrics::{self, measure::Better, outcome::Summary},
    report::chart,
};
use serde::{Deserialize, Serialize};

/// A recording and a link name each measure by its [key](Self::key).
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Measure {
    Recovery,
    ValidSampled,
    ValidGreedy,
    Regret,
    ErrorOnGold,
    Ppl,
    AhBleu2,
    Dist2,
}

/// Each measure in the order of its variants, with its key in the lab's table, its label in the
/// lesson and the decimal places that tell a race's runs apart.
const RACED: [(Measure, &str, &str, usize); 8] = [
    (Measure::Recovery, "recovery", "Recovery", 1),
    (Measure::ValidSampled, "valid_sampled", "Valid sampled replies", 1),
    (Measure::ValidGreedy, "valid_greedy", "Valid greedy replies", 1),
    (Measure::Regret, "regret", "R, the error on its own prefixes", 3),
    (Measure::ErrorOnGold, "error_on_gold", "G, the error on gold prefixes", 4),
    (Measure::Ppl, "ppl", "Perplexity", 3),
    (Measure::AhBleu2, "ah_bleu2", "AH-BLEU-2", 1),
    (Measure::Dist2, "dist2", "Distinct-2", 1),
];

impl Measure {
    pub fn all() -> [Self; 8] {
        RACED.map(|(measure, ..)| measure)
    }

    /// The measure's key in `--json` and in `metrics.jsonl`.
    pub fn key(self) -> &'static str {
        RACED[self as usize].1
    }

    pub fn label(self) -> &'static str {
        RACED[self as usize].2
    }

    /// The measure's row of the lab's table.
    pub fn definition(self) -> &'static metrics::Measure {
        metrics::Measure::find(self.key()).expect("each raced measure is in the table")
    }

    /// In a race, the measures of which more is better are percentages, and the others are errors.
    pub fn is_percentage(self) -> bool {
        self.definition().better == Better::Higher
    }

    /// Orders two scores, the better first.
    pub fn rank(self, one: f64, other: f64) -> Ordering {
        if self.is_percentage() { other.total_cmp(&one) } else { one.total_cmp(&other) }
    }

    pub fn show(self, value: f64) -> String {
        let places = RACED[self as usize].3;
        format!("{value:.places$}{}", if self.is_percentage() { "%" } else { "" })
    }

    /// A run's final score, or `None` where the measure does not apply to its data.
    pub fn of(self, summary: &Summary) -> Option<f64> {
        self.definition().of(summary)
    }

    /// The step and the value of each validation so far, if validations take this measure.
    pub fn curve(self, records: &[Record]) -> Vec<(u64, f64)> {
        let mut validated = chart::Curve::GRAMMAR.into_iter().chain([chart::Curve::Perplexity]);
        let charted = validated.find(|charted| charted.key() == self.key());
        records.iter().filter_map(|record| charted?.of(&record.event)).collect()
    }
}
