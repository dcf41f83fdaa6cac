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
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct System {
    pub name: String,
    /// The ten commonest replies, each with its count, the commonest first.
    pub commonest: Vec<(String, usize)>,
    /// The percentage of replies that are among the ten.
    pub commonest_share: f64,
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
        counts.truncate(10);
        let among_them: usize = counts.iter().map(|(_, count)| count).sum();
        let commonest_share = 100.0 * among_them as f64 / replies.len().max(1) as f64;
        Self { name: name.into(), commonest: counts, commonest_share }
    }
}
