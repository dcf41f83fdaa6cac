//! Scores of generated text, and how far to trust a difference between them.

mod bleu;
mod interval;
mod significance;
mod tally;
mod tokens;

use serde::{Deserialize, Serialize};

pub use bleu::sentence_bleu;
pub use interval::{Estimate, estimate};
pub use significance::{DRAWS, p_values, p_values_across_seeds};
pub use tokens::{is_cjk, tokens};

use crate::experiment::Tokenize;

/// Percentages.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct TextScores {
    /// NLTK's unsmoothed `corpus_bleu`, against all of a context's references.
    pub bleu2: f64,
    pub bleu4: f64,
    /// Distinct n-grams over generated tokens.
    pub dist1: f64,
    pub dist2: f64,
    /// The mean of each reply's best smoothed BLEU-2 against a single reference.
    pub ah_bleu2: f64,
    /// As that tool scores it: `exp` smoothing, and always its own `13a`, or `zh` for Chinese.
    pub sacrebleu: f64,
}

impl TextScores {
    /// What tables call the scores, in the order of [`Self::to_array`].
    pub const NAMES: [&str; 6] =
        ["BLEU-2", "BLEU-4", "Distinct-1", "Distinct-2", "AH-BLEU-2", "sacreBLEU"];

    pub fn to_array(self) -> [f64; 6] {
        [self.bleu2, self.bleu4, self.dist1, self.dist2, self.ah_bleu2, self.sacrebleu]
    }

    fn from_array([bleu2, bleu4, dist1, dist2, ah_bleu2, sacrebleu]: [f64; 6]) -> Self {
        Self { bleu2, bleu4, dist1, dist2, ah_bleu2, sacrebleu }
    }
}

/// Scores `hypotheses[i]` against all of `references[i]`. A blank reference is no reference.
pub fn score(hypotheses: &[String], references: &[Vec<String>], tokenize: Tokenize) -> TextScores {
    let mut scorer = tally::Scorer::new(references, tokenize);
    let tallies = scorer.tally(hypotheses);
    scorer.total(&tallies)
}
