//! What each table's columns show.

use crate::metrics::{TextScores, outcome::Summary};

pub(super) struct Column<T> {
    pub name: &'static str,
    /// Decimal places.
    pub places: usize,
    /// `None` where it does not apply.
    pub value: fn(&T) -> Option<f64>,
}

const fn column<T>(name: &'static str, places: usize, value: fn(&T) -> Option<f64>) -> Column<T> {
    Column { name, places, value }
}

pub(super) const PERPLEXITY: [Column<Summary>; 1] = [column("PPL", 2, |run| Some(run.ppl))];

/// With perplexity, the paper's Table 3.
pub(super) const PAPER: [Column<TextScores>; 5] = [
    column("BLEU-2", 2, |text| Some(text.bleu2)),
    column("BLEU-4", 2, |text| Some(text.bleu4)),
    column("Distinct-1", 2, |text| Some(text.dist1)),
    column("Distinct-2", 2, |text| Some(text.dist2)),
    column("AH-BLEU-2", 2, |text| Some(text.ah_bleu2)),
];

pub(super) const TRAINING: [Column<Summary>; 4] = [
    column("accepted", 1, |run| Some(run.rates.accepted)),
    column("changed", 1, |run| Some(run.rates.changed)),
    column("new", 1, |run| Some(run.rates.new)),
    column("tokens/s", 0, |run| Some(run.target_tokens_per_second)),
];

pub(super) const MORE: [Column<TextScores>; 5] = [
    column("sacreBLEU", 2, |text| Some(text.sacrebleu)),
    column("top 10", 1, |text| Some(text.top10)),
    column("repeats", 1, |text| Some(text.repeats)),
    column("length", 1, |text| Some(text.reply_length)),
    column("BERT cosine", 3, |text| text.similarity),
];

/// These differ from the usual ones only where a context has several references.
pub(super) const PER_PAIR: [Column<TextScores>; 3] = [
    column("Distinct-1 per pair", 2, |text| Some(text.dist1_per_pair)),
    column("Distinct-2 per pair", 2, |text| Some(text.dist2_per_pair)),
    column("sacreBLEU per pair", 2, |text| Some(text.sacrebleu_per_pair)),
];

pub(super) const EXPOSURE: [Column<Summary>; 7] = [
    column("accuracy on gold", 1, |run| Some(run.exposure.accuracy_on_gold)),
    column("accuracy on own", 1, |run| Some(run.exposure.accuracy_on_own)),
    column("G", 3, |run| Some(run.exposure.grammar?.error_on_gold)),
    column("R", 3, |run| Some(run.exposure.grammar?.regret)),
    column("recovery", 1, |run| Some(run.exposure.grammar?.recovery)),
    column("valid greedy", 1, |run| Some(run.exposure.grammar?.valid_greedy)),
    column("valid sampled", 1, |run| Some(run.exposure.grammar?.valid_sampled)),
];

/// Any one column of the tables.
pub struct Figure(Source);

enum Source {
    Run(&'static Column<Summary>),
    Text(&'static Column<TextScores>),
}

impl Figure {
    /// By its heading.
    pub fn named(name: &str) -> Option<Self> {
        let mut of_run = PERPLEXITY.iter().chain(&TRAINING).chain(&EXPOSURE);
        let mut of_text = PAPER.iter().chain(&MORE).chain(&PER_PAIR);
        let source = (of_run.find(|column| column.name == name).map(Source::Run))
            .or_else(|| of_text.find(|column| column.name == name).map(Source::Text));
        source.map(Self)
    }

    pub fn of(&self, run: &Summary) -> Option<f64> {
        match self.0 {
            Source::Run(column) => (column.value)(run),
            Source::Text(column) => (column.value)(&run.text),
        }
    }

    pub fn places(&self) -> usize {
        match self.0 {
            Source::Run(column) => column.places,
            Source::Text(column) => column.places,
        }
    }
}
