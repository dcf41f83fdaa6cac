//! What recorded models say on real text, and how much of it is the same few replies.

use serde::{Deserialize, Serialize};

use super::{RecordedError, parse};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Replies {
    pub corpora: Vec<CorpusReplies>,
}

/// One comparison's replies to its test contexts, of which each got one from each system.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct CorpusReplies {
    /// A shipped corpus's name.
    pub data: String,
    /// The comparison, as a link to the page writes it.
    pub query: String,
    pub contexts: usize,
    /// The first reference of each context, counted as if a system had given it.
    pub people: System,
    pub systems: Vec<System>,
    /// Some contexts with their replies, evenly spaced through the test set.
    pub examples: Vec<Example>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct System {
    pub name: String,
    /// How many different replies it gave.
    pub different: usize,
    /// The ten commonest replies, each with its count, the commonest first.
    pub commonest: Vec<(String, usize)>,
    /// The percentage of replies that are the commonest one.
    pub first_share: f64,
    /// The percentage of replies that are among the ten.
    pub commonest_share: f64,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Example {
    pub context: String,
    /// The context's first few references.
    pub references: Vec<String>,
    /// Each system's reply, in the order of [`CorpusReplies::systems`].
    pub replies: Vec<String>,
}

impl Replies {
    pub fn parse(json: &[u8]) -> Result<Self, RecordedError> {
        parse(json)
    }

    pub fn corpus(&self, data: &str) -> Option<&CorpusReplies> {
        self.corpora.iter().find(|corpus| corpus.data == data)
    }
}

impl System {
    /// Of replies that are as common as each other, the first in the alphabet comes first.
    pub fn of(name: &str, mut replies: Vec<&str>) -> Self {
        replies.sort_unstable();
        let mut counts: Vec<_> =
            replies.chunk_by(|a, b| a == b).map(|same| (same[0].to_owned(), same.len())).collect();
        counts.sort_by_key(|(_, count)| std::cmp::Reverse(*count));
        let different = counts.len();
        counts.truncate(10);
        let share = |first: usize| {
            let count: usize = counts.iter().take(first).map(|(_, count)| count).sum();
            100.0 * count as f64 / replies.len().max(1) as f64
        };
        let (first_share, commonest_share) = (share(1), share(10));
        Self { name: name.into(), different, commonest: counts, first_share, commonest_share }
    }
}
