//! The one table of measures. The tables of results, their notes, the p-values, the JSON and the
//! CSV are all made from [`Measure::ALL`], so a measure is added to them by adding a row here.

use self::{
    Basis::{ModelTokens, ScoringTokens, TestSet},
    Better::{Higher, Lower, Neither},
    Reader::{Summarised, Text},
};
use super::{
    exposure::TextKind::{Greedy, Sampled},
    outcome::Summary,
    scores::TextScores,
};

/// A number that a finished run reports.
#[derive(Debug)]
pub struct Measure {
    /// Its key in `--json`. A dot leads into a nested object.
    pub key: &'static str,
    /// Its column's heading.
    pub name: &'static str,
    /// What it is, in a phrase that the notes under a table put after its name.
    pub meaning: &'static str,
    pub better: Better,
    /// The decimal places that a table shows.
    pub places: usize,
    pub section: Section,
    /// What two runs must share before their values can be compared.
    pub requires: &'static [Basis],
    /// Whether a difference in it gets a p-value.
    pub tested: bool,
    read: Reader,
}

/// Which way a measure moves when a model improves.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Better {
    Higher,
    Lower,
    /// The measure describes a run and does not rank it.
    Neither,
}

/// The group of columns that a measure is shown in.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Section {
    /// The paper's Table 3, with what the sampler did and how fast.
    Results,
    /// Further measures of the replies.
    Replies,
    /// Measures that differ from the usual ones only where a context has several references.
    PerPair,
    /// The measures against a truth.
    Exposure,
    /// The measures of exposure that need no truth.
    WrongWords,
    /// The later points of the curve of a wrong word's effect. They do not rank models as recovery
    /// does, so they are plotted and exported, and are in no table.
    Plotted,
    /// Counts that say how far to trust the scores. They are columns in the spreadsheet, and
    /// warnings under the other tables.
    Caveats,
}

/// Something that a measure's value depends on, apart from how good the model is.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Basis {
    /// The test contexts and their references.
    TestSet,
    /// The tokens that the model reads and writes.
    ModelTokens,
    /// The tokens that replies are split into for scoring.
    ScoringTokens,
}

/// Where a measure's value is found. It is `None` where the measure does not apply.
#[derive(Debug)]
enum Reader {
    /// The replies and their references are enough to compute it.
    Text(fn(&TextScores) -> Option<f64>),
    /// It needs the model or the record of its training.
    Summarised(fn(&Summary) -> Option<f64>),
}

// Each row below starts from one of these, and states only how it differs.
const TEXT: Measure = Measure {
    key: "",
    name: "",
    meaning: "",
    better: Higher,
    places: 2,
    section: Section::Replies,
    requires: &[TestSet, ScoringTokens],
    tested: false,
    read: Text(|_| None),
};
const PAPER: Measure = Measure { section: Section::Results, tested: true, ..TEXT };
const PER_PAIR: Measure = Measure { section: Section::PerPair, ..TEXT };
const TRAINING: Measure =
    Measure { section: Section::Results, better: Neither, places: 1, requires: &[], ..TEXT };
const EXPOSURE: Measure =
    Measure { section: Section::Exposure, places: 1, requires: &[TestSet, ModelTokens], ..TEXT };
const ERROR: Measure = Measure { better: Lower, places: 3, ..EXPOSURE };
const WRONG_WORD: Measure = Measure { section: Section::WrongWords, better: Neither, ..ERROR };
const LATER: Measure = Measure { section: Section::Plotted, ..WRONG_WORD };
const CAVEAT: Measure =
    Measure { section: Section::Caveats, better: Lower, places: 0, requires: &[], ..TEXT };

impl Measure {
    /// Every measure, in the order of the tables' columns.
    #[rustfmt::skip]
    pub const ALL: &[Self] = &[
        Self { key: "ppl", name: "PPL", better: Lower, tested: false,
            meaning: "perplexity of the references", requires: &[TestSet, ModelTokens],
            read: Summarised(|run| Some(run.ppl)), ..PAPER },
        Self { key: "bleu2", name: "BLEU-2",
            meaning: "% overlap with the references, up to 2-grams",
            read: Text(|text| Some(text.bleu2)), ..PAPER },
        Self { key: "bleu4", name: "BLEU-4",
            meaning: "% overlap up to 4-grams",
            read: Text(|text| Some(text.bleu4)), ..PAPER },
        Self { key: "dist1", name: "Distinct-1",
            meaning: "different words per 100 tokens",
            read: Text(|text| Some(text.dist1)), ..PAPER },
        Self { key: "dist2", name: "Distinct-2",
            meaning: "different 2-grams per 100 tokens",
            read: Text(|text| Some(text.dist2)), ..PAPER },
        Self { key: "ah_bleu2", name: "AH-BLEU-2",
            meaning: "a reply's BLEU-2 against its closest reference",
            read: Text(|text| Some(text.ah_bleu2)), ..PAPER },
        Self { key: "relevance", name: "relevance",
            meaning: "AH-BLEU-2 minus the same against other contexts' references",
            read: Text(|text| text.relevance), ..PAPER },

        Self { key: "sacrebleu", name: "sacreBLEU", tested: true, requires: &[TestSet],
            meaning: "BLEU-4 as the tool of that name computes it",
            read: Text(|text| Some(text.sacrebleu)), ..TEXT },
        Self { key: "top10", name: "top 10", better: Lower, places: 1,
            meaning: "% of replies that are one of the ten commonest",
            read: Text(|text| Some(text.top10)), ..TEXT },
        Self { key: "repeats", name: "repeats", better: Lower, places: 1,
            meaning: "% of replies that hold some 2-gram twice",
            read: Text(|text| Some(text.repeats)), ..TEXT },
        Self { key: "reply_length", name: "length", better: Neither, places: 1,
            meaning: "a reply's mean number of tokens",
            read: Text(|text| Some(text.reply_length)), ..TEXT },
        Self { key: "similarity", name: "BERT cosine", places: 3, requires: &[TestSet],
            meaning: "a reply's similarity to its references under a pretrained BERT",
            read: Text(|text| text.similarity), ..TEXT },
        Self { key: "similarity_relevance", name: "BERT relevance", places: 3, requires: &[TestSet],
            meaning: "that cosine minus the same with other contexts' references",
            read: Text(|text| text.similarity_relevance), ..TEXT },

        Self { key: "dist1_per_pair", name: "Distinct-1 per pair",
            meaning: "with a reply counted once for each of its references",
            read: Text(|text| Some(text.dist1_per_pair)), ..PER_PAIR },
        Self { key: "dist2_per_pair", name: "Distinct-2 per pair",
            meaning: "the same for 2-grams",
            read: Text(|text| Some(text.dist2_per_pair)), ..PER_PAIR },
        Self { key: "sacrebleu_per_pair", name: "sacreBLEU per pair", requires: &[TestSet],
            meaning: "with each reference a line of its own (nrefs:1)",
            read: Text(|text| Some(text.sacrebleu_per_pair)), ..PER_PAIR },

        Self { key: "accepted", name: "accepted",
            meaning: "% of training's target words where the prediction was fed back",
            read: Summarised(|run| Some(run.rates.accepted)), ..TRAINING },
        Self { key: "changed", name: "changed",
            meaning: "% where the word fed back was not the gold one",
            read: Summarised(|run| Some(run.rates.changed)), ..TRAINING },
        Self { key: "new", name: "new",
            meaning: "% where it was nowhere in the reference",
            read: Summarised(|run| Some(run.rates.new)), ..TRAINING },
        Self { key: "target_tokens_per_second", name: "tokens/s", better: Higher, places: 0,
            meaning: "training speed", requires: &[ModelTokens],
            read: Summarised(|run| Some(run.target_tokens_per_second)), ..TRAINING },

        Self { key: "error_on_gold", name: "G",
            meaning: "the next word's KL divergence from the truth, in nats, on text that the truth sampled",
            read: Summarised(|run| run.exposure.errors.error_on_gold), ..ERROR },
        Self { key: "regret", name: "R",
            meaning: "the same on text that the model sampled",
            read: Summarised(|run| run.exposure.errors.regret), ..ERROR },
        Self { key: "error_on_gold_greedy", name: "G greedy",
            meaning: "the same on the truth's greedy text",
            read: Summarised(|run| run.exposure.errors.error_on_gold_greedy), ..ERROR },
        Self { key: "regret_greedy", name: "R greedy",
            meaning: "the same on the model's",
            read: Summarised(|run| run.exposure.errors.regret_greedy), ..ERROR },
        Self { key: "exposure_bias", name: "R-G", better: Neither,
            meaning: "the exposure bias under sampling, which is also small in a model that is bad everywhere",
            read: Summarised(|run| run.exposure.errors.gap(Sampled)), ..ERROR },
        Self { key: "exposure_bias_greedy", name: "R-G greedy", better: Neither,
            meaning: "the same under greedy decoding",
            read: Summarised(|run| run.exposure.errors.gap(Greedy)), ..ERROR },
        Self { key: "recovery", name: "recovery", requires: &[TestSet],
            meaning: "% of replies that end validly after one wrong word",
            read: Summarised(|run| run.exposure.recovery), ..EXPOSURE },
        Self { key: "valid_greedy", name: "valid greedy", requires: &[TestSet],
            meaning: "% of greedy replies that the grammar allows",
            read: Summarised(|run| run.exposure.valid_greedy), ..EXPOSURE },
        Self { key: "valid_sampled", name: "valid sampled", requires: &[TestSet],
            meaning: "% of sampled replies that the grammar allows",
            read: Summarised(|run| run.exposure.valid_sampled), ..EXPOSURE },

        Self { key: "wrong_word.1", name: "after 1",
            meaning: "how far one random word in a reference moves the model's next prediction, as a KL divergence in nats",
            read: Summarised(|run| run.exposure.after_a_wrong_word(1)), ..WRONG_WORD },
        Self { key: "wrong_word.2", name: "after 2",
            meaning: "the same 2 words on",
            read: Summarised(|run| run.exposure.after_a_wrong_word(2)), ..LATER },
        Self { key: "wrong_word.4", name: "after 4",
            meaning: "4 words on",
            read: Summarised(|run| run.exposure.after_a_wrong_word(4)), ..LATER },
        Self { key: "wrong_word.8", name: "after 8",
            meaning: "8 words on",
            read: Summarised(|run| run.exposure.after_a_wrong_word(8)), ..LATER },
        Self { key: "wrong_word.16", name: "after 16",
            meaning: "16 words on",
            read: Summarised(|run| run.exposure.after_a_wrong_word(16)), ..LATER },
        Self { key: "loops", name: "loops", better: Lower, places: 1, section: Section::WrongWords,
            meaning: "% of the replies' 4-grams that had already occurred in their reply",
            read: Text(|text| text.loops), ..TEXT },
        Self { key: "loops_in_references", name: "human loops", better: Neither, places: 1, section: Section::WrongWords,
            meaning: "the same in the references",
            read: Summarised(|run| run.exposure.loops_in_references), ..TEXT },

        Self { key: "data.test_contexts_in_training", name: "test contexts in training",
            meaning: "test contexts that were also trained on",
            read: Summarised(|run| Some(run.data.test_contexts_in_training? as f64)), ..CAVEAT },
        Self { key: "data.unknown_tokens", name: "unknown tokens", places: 1,
            meaning: "% of the test set's tokens that the tokeniser does not know",
            read: Summarised(|run| Some(run.data.unknown_tokens)), ..CAVEAT },
        Self { key: "data.dropped_pairs", name: "dropped pairs",
            meaning: "training pairs that were left out as too long",
            read: Summarised(|run| Some(run.data.dropped_pairs as f64)), ..CAVEAT },
        Self { key: "replies_at_limit", name: "replies at limit",
            meaning: "replies that were cut at max_length",
            read: Summarised(|run| Some(run.replies_at_limit as f64)), ..CAVEAT },
    ];

    /// The measure with this JSON key or this heading.
    pub fn find(key_or_name: &str) -> Option<&'static Self> {
        Self::ALL.iter().find(|measure| [measure.key, measure.name].contains(&key_or_name))
    }

    /// The measures whose differences get a p-value.
    pub fn with_p_values() -> impl Iterator<Item = &'static Self> {
        Self::ALL.iter().filter(|measure| measure.tested)
    }

    /// A run's value, or `None` where the measure does not apply to it.
    pub fn of(&self, run: &Summary) -> Option<f64> {
        match self.read {
            Text(read) => read(&run.text),
            Summarised(read) => read(run),
        }
    }

    /// The value for a file of replies, or `None` if the measure needs more than text.
    pub fn of_text(&self, text: &TextScores) -> Option<f64> {
        match self.read {
            Text(read) => read(text),
            Summarised(_) => None,
        }
    }
}
