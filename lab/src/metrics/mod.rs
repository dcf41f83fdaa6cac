//! Scores of generated text, and how far to trust a difference between them.

mod bleu;
pub mod collapse;
pub mod controls;
pub mod event;
pub mod exposure;
mod interval;
pub mod measure;
mod ngrams;
mod others;
pub mod outcome;
pub mod question;
mod scores;
mod significance;
pub mod systems;
mod tally;
mod tokens;

pub use bleu::{best_bleu_in_groups, mean_bleu_against_others, sentence_bleu};
pub use interval::{Estimate, estimate, p_value_over_seeds};
pub use measure::Measure;
pub use ngrams::share_in_loops;
pub use scores::{AtTemperature, TextScores};
pub use significance::{DRAWS, PValues, p_value_of_differences, p_values};
pub use tally::Scorer;
pub use tokens::{is_cjk, tokenised_already, tokens};

use crate::experiment::Tokenize;
use tokens::{Splitter, words};

/// The release of sacreBLEU whose figures the tests compare with ours.
const SACREBLEU_VERSION: &str = "2.6.0";

/// Scores `hypotheses[i]` against all of `references[i]`. A blank reference is no reference.
pub fn score(hypotheses: &[String], references: &[Vec<String>], tokenize: Tokenize) -> TextScores {
    Scorer::new(references, tokenize).score(hypotheses)
}

/// sacreBLEU's signature for [`TextScores::sacrebleu`] on these references.
pub fn signature(references: &[Vec<String>], tokenize: Tokenize, lowercase: bool) -> String {
    let given = |texts: &Vec<String>| texts.iter().filter_map(|text| words(text).next()).count();
    let count = match references.first().map_or(0, given) {
        first if references.iter().all(|texts| given(texts) == first) => first.to_string(),
        _ => "var".into(),
    };
    let case = if lowercase { "lc" } else { "mixed" };
    let tokenizer = match Splitter::sacrebleu(references, tokenize) {
        Splitter::Zh => "zh",
        Splitter::Char => "char",
        _ => "13a",
    };
    format!(
        "nrefs:{count}|case:{case}|eff:no|tok:{tokenizer}|smooth:exp|\
         version:{SACREBLEU_VERSION}-adapbridge"
    )
}
