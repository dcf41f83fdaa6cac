//! The scores that need only replies and their references.

use serde::{Deserialize, Serialize};

/// All are percentages, except the length and the cosines. A result that 0.2.0 stored lacks the
/// optional ones.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct TextScores {
    /// NLTK's unsmoothed `corpus_bleu`, against all of a context's references.
    pub bleu2: f64,
    pub bleu4: f64,
    /// The number of different n-grams, divided by the number of generated tokens.
    pub dist1: f64,
    pub dist2: f64,
    /// The mean of each reply's best smoothed BLEU-2 against a single reference.
    pub ah_bleu2: f64,
    /// AH-BLEU-2 minus the same against other contexts' references. It takes two contexts.
    pub relevance: Option<f64>,
    /// Half the width of its 95% interval over contexts.
    pub relevance_margin: Option<f64>,
    /// BLEU as sacreBLEU computes it, with `exp` smoothing and that tool's own tokenisation, which
    /// is `zh` for Chinese and `13a` otherwise.
    pub sacrebleu: f64,
    /// The per-pair scores count a context's reply once for each of its references, as if every
    /// line of the test set had been decoded and scored by itself.
    pub dist1_per_pair: f64,
    pub dist2_per_pair: f64,
    pub sacrebleu_per_pair: f64,
    /// The share of replies that are one of the ten commonest.
    pub top10: f64,
    /// The share of replies that hold some bigram twice.
    pub repeats: f64,
    /// The share of 4-grams that had already occurred in their reply.
    pub loops: Option<f64>,
    /// The mean number of tokens in a reply.
    pub reply_length: f64,
    /// A reply's mean cosine with its references under a pretrained BERT, if one was named.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub similarity: Option<f64>,
    /// That cosine minus the same with other contexts' references.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub similarity_relevance: Option<f64>,
}

/// A point on the curve that a model's replies follow as sampling gets hotter.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct AtTemperature {
    /// 0 stands for greedy decoding.
    pub temperature: f64,
    pub relevance: f64,
    pub dist2: f64,
}
