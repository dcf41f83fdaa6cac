//! Scores of generated text, and how far to trust a difference between them.

mod bleu;
pub mod event;
pub mod exposure;
mod interval;
mod ngrams;
pub mod outcome;
pub mod question;
mod significance;
mod tally;
mod tokens;

use serde::{Deserialize, Serialize};

pub use bleu::sentence_bleu;
pub use interval::{Estimate, estimate};
pub use significance::{DRAWS, PValues, p_value_of_differences, p_values};
pub use tally::Scorer;
pub use tokens::{is_cjk, tokens};

use crate::experiment::Tokenize;
use tokens::{Splitter, words};

/// The release of sacreBLEU whose figures the tests compare with ours.
const SACREBLEU_VERSION: &str = "2.6.0";

/// Percentages, but for the length and the similarity.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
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
    /// With a context's reply counted once for each of its references, as if every line of the
    /// test set had been decoded and scored by itself.
    pub dist1_per_pair: f64,
    pub dist2_per_pair: f64,
    pub sacrebleu_per_pair: f64,
    /// The replies that are one of the ten commonest.
    pub top10: f64,
    /// The replies that hold some bigram twice.
    pub repeats: f64,
    /// A reply's tokens, on average.
    pub reply_length: f64,
    /// A reply's cosine with its references under a pretrained BERT, where one was named.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub similarity: Option<f64>,
}

impl TextScores {
    /// What tables call the scores that have p-values.
    pub const NAMES: [&str; 6] =
        ["BLEU-2", "BLEU-4", "Distinct-1", "Distinct-2", "AH-BLEU-2", "sacreBLEU"];

    /// In the order of [`Self::NAMES`].
    pub fn to_array(self) -> [f64; 6] {
        [self.bleu2, self.bleu4, self.dist1, self.dist2, self.ah_bleu2, self.sacrebleu]
    }
}

/// Scores `hypotheses[i]` against all of `references[i]`. A blank reference is no reference.
pub fn score(hypotheses: &[String], references: &[Vec<String>], tokenize: Tokenize) -> TextScores {
    Scorer::new(references, tokenize).score(hypotheses)
}

/// sacreBLEU's signature for [`TextScores::sacrebleu`] on these references.
pub fn signature(references: &[Vec<String>], lowercase: bool) -> String {
    let given = |texts: &Vec<String>| texts.iter().filter_map(|text| words(text).next()).count();
    let count = match references.first().map_or(0, given) {
        first if references.iter().all(|texts| given(texts) == first) => first.to_string(),
        _ => "var".into(),
    };
    let case = if lowercase { "lc" } else { "mixed" };
    let tokenizer = if Splitter::sacrebleu(references) == Splitter::Zh { "zh" } else { "13a" };
    format!(
        "nrefs:{count}|case:{case}|eff:no|tok:{tokenizer}|smooth:exp|\
         version:{SACREBLEU_VERSION}-adapbridge"
    )
}
