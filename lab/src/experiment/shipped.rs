//! The data that ships: corpora in `public/corpora/`, and the two grammars.

use super::TokenizerKind;

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Shipped {
    pub name: &'static str,
    pub about: &'static str,
    /// A context to try first.
    pub example: &'static str,
    pub preset: &'static str,
    pub tokenizer: TokenizerKind,
    pub steps: u64,
    /// The pairs that are held out for the test, where the usual share is too few to rank models.
    pub test_size: usize,
    /// Whether every right reply, and its probability, is known.
    pub truth_is_known: bool,
}

impl Shipped {
    /// The name of the one that is plain text.
    pub const TEXT: &str = "tales";

    /// The first is the default.
    pub const ALL: [Self; 8] = [
        Self {
            name: "booking",
            about: "A dialogue act, not an utterance, and the many ways that people worded it.",
            example: "hotel request area",
            preset: "tiny",
            tokenizer: TokenizerKind::Word,
            steps: 1000,
            test_size: 2600,
            truth_is_known: false,
        },
        Self {
            name: "chat",
            about: "Adjacent turns of students' chat.",
            example: "how are you?",
            preset: "tiny",
            tokenizer: TokenizerKind::Word,
            steps: 1500,
            test_size: 0,
            truth_is_known: false,
        },
        Self {
            name: "booking-zh",
            about: "A dialogue act, not an utterance, and its many wordings in Chinese.",
            example: "酒店 告知 地址 电话",
            preset: "tiny",
            tokenizer: TokenizerKind::Word,
            steps: 1000,
            test_size: 0,
            truth_is_known: false,
        },
        Self {
            name: "translate",
            about: "Short English sentences in Spanish: one input, about one right answer.",
            example: "where is my book?",
            preset: "tiny",
            tokenizer: TokenizerKind::Bpe,
            steps: 2500,
            test_size: 0,
            truth_is_known: false,
        },
        Self {
            name: Self::TEXT,
            about: "The Grimms' fairy tales as plain text, which a decoder-only model learns to continue.",
            example: "the king had a daughter, and",
            preset: "tiny",
            tokenizer: TokenizerKind::Word,
            steps: 1000,
            test_size: 100,
            truth_is_known: false,
        },
        Self {
            name: "grammar",
            about: "Invitations with four right replies each, from a grammar whose truth is known.",
            example: "shall we go to the cinema?",
            preset: "tiny",
            tokenizer: TokenizerKind::Word,
            steps: 2400,
            test_size: 0,
            truth_is_known: true,
        },
        Self {
            name: "grammar-single",
            about: "The same grammar with one right reply to each invitation, as in translation.",
            example: "shall we go to the cinema?",
            preset: "micro",
            tokenizer: TokenizerKind::Word,
            steps: 2400,
            test_size: 0,
            truth_is_known: true,
        },
        Self {
            name: "either-order",
            about: "Two words in either order, where a word of the reference can be the wrong one.",
            example: "name two drinks",
            preset: "micro",
            tokenizer: TokenizerKind::Word,
            steps: 600,
            test_size: 0,
            truth_is_known: true,
        },
    ];

    /// Its file in `public/corpora/`, unless it is a grammar.
    pub fn file(&self) -> String {
        format!("{}.{}", self.name, if self.name == Self::TEXT { "txt" } else { "tsv" })
    }

    /// The shipped corpus that a data source names, if it names one.
    pub fn find(source: &[String]) -> Option<Self> {
        Self::ALL.into_iter().find(|shipped| source == [shipped.name])
    }
}
