//! What a race can be won on.

use std::cmp::Ordering;

use serde::{Deserialize, Serialize};

use adapbridge_lab::{event::Record, metrics::outcome::Summary, report::chart};

/// Each is stored under its key in `--json`.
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

impl Measure {
    pub const ALL: [Self; 8] = [
        Self::Recovery,
        Self::ValidSampled,
        Self::ValidGreedy,
        Self::Regret,
        Self::ErrorOnGold,
        Self::Ppl,
        Self::AhBleu2,
        Self::Dist2,
    ];

    /// As a column's heading.
    pub fn name(self) -> &'static str {
        match self {
            Self::ValidSampled => "Valid sampled",
            Self::ValidGreedy => "Valid greedy",
            Self::Regret => "R",
            Self::ErrorOnGold => "G",
            Self::Ppl => "PPL",
            other => other.label(),
        }
    }

    pub fn label(self) -> &'static str {
        match self {
            Self::Recovery => "Recovery",
            Self::ValidSampled => "Valid sampled replies",
            Self::ValidGreedy => "Valid greedy replies",
            Self::Regret => "R, the error on its own prefixes",
            Self::ErrorOnGold => "G, the error on gold prefixes",
            Self::Ppl => "Perplexity",
            Self::AhBleu2 => "AH-BLEU-2",
            Self::Dist2 => "Distinct-2",
        }
    }

    /// The others are errors, of which less is better.
    pub fn is_percentage(self) -> bool {
        !matches!(self, Self::Regret | Self::ErrorOnGold | Self::Ppl)
    }

    /// Orders two scores, the better first.
    pub fn rank(self, one: f64, other: f64) -> Ordering {
        if self.is_percentage() { other.total_cmp(&one) } else { one.total_cmp(&other) }
    }

    pub fn show(self, value: f64) -> String {
        match self {
            Self::ErrorOnGold => format!("{value:.4}"),
            Self::Regret | Self::Ppl => format!("{value:.3}"),
            _ => format!("{value:.1}%"),
        }
    }

    /// `None` for a grammar's measure of a run on other data.
    pub fn of(self, summary: &Summary) -> Option<f64> {
        let grammar = summary.exposure.grammar;
        Some(match self {
            Self::Recovery => grammar?.recovery,
            Self::ValidSampled => grammar?.valid_sampled,
            Self::ValidGreedy => grammar?.valid_greedy,
            Self::Regret => grammar?.regret,
            Self::ErrorOnGold => grammar?.error_on_gold,
            Self::Ppl => summary.ppl,
            Self::AhBleu2 => summary.text.ah_bleu2,
            Self::Dist2 => summary.text.dist2,
        })
    }

    /// The same measure during training, if validations take it.
    pub fn charted(self) -> Option<chart::Curve> {
        Some(match self {
            Self::Recovery => chart::Curve::Recovery,
            Self::ValidSampled => chart::Curve::ValidSampled,
            Self::ValidGreedy => chart::Curve::ValidGreedy,
            Self::Regret => chart::Curve::Regret,
            Self::ErrorOnGold => chart::Curve::ErrorOnGold,
            Self::Ppl => chart::Curve::Perplexity,
            Self::AhBleu2 | Self::Dist2 => return None,
        })
    }

    /// The step and the value of each validation so far.
    pub fn curve(self, records: &[Record]) -> Vec<(u64, f64)> {
        records.iter().filter_map(|record| self.charted()?.of(&record.event)).collect()
    }
}
