//! A corpus, grouped by context and split.

use std::fmt;

use serde::Serialize;

use super::{Part, count};

/// A context with all its references.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Dialogue {
    pub context: String,
    pub replies: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Splits {
    pub train: Vec<Dialogue>,
    pub valid: Vec<Dialogue>,
    pub test: Vec<Dialogue>,
}

/// How one-to-many some pairs are.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
pub struct Replies {
    pub pairs: usize,
    pub contexts: usize,
    /// The most replies to one context.
    #[serde(rename = "most_replies")]
    pub most: usize,
}

impl Dialogue {
    pub fn pairs(&self) -> impl Iterator<Item = (&str, &str)> {
        self.replies.iter().map(|reply| (&*self.context, &**reply))
    }
}

impl Replies {
    /// Adds up each context's number of replies.
    pub fn of(counts: impl IntoIterator<Item = usize>) -> Self {
        counts.into_iter().fold(Self::default(), |Self { pairs, contexts, most }, count| Self {
            pairs: pairs + count,
            contexts: contexts + 1,
            most: most.max(count),
        })
    }

    pub fn mean(self) -> f64 {
        self.pairs as f64 / self.contexts.max(1) as f64
    }
}

impl fmt::Display for Replies {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (contexts, mean) = (count(self.contexts, "context"), self.mean());
        write!(f, "{contexts}, {mean:.2} replies a context, at most {}", self.most)
    }
}

impl Splits {
    pub fn part(&self, part: Part) -> &[Dialogue] {
        [&self.train, &self.valid, &self.test][part as usize]
    }

    pub fn replies(&self, part: Part) -> Replies {
        Replies::of(self.part(part).iter().map(|dialogue| dialogue.replies.len()))
    }

    /// 64-bit FNV-1a of every text in order, with each list's and text's length before it as eight
    /// little-endian bytes. Checkpoints store it: never change it.
    pub fn fingerprint(&self) -> u64 {
        let bytes = |hash: u64, bytes: &[u8]| {
            let step =
                |hash: u64, &byte: &u8| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
            bytes.iter().fold(hash, step)
        };
        let length = |hash, length: usize| bytes(hash, &(length as u64).to_le_bytes());
        let text = |hash, text: &String| bytes(length(hash, text.len()), text.as_bytes());
        let mut hash = 0xcbf2_9ce4_8422_2325;
        for split in [&self.train, &self.valid, &self.test] {
            hash = length(hash, split.len());
            for Dialogue { context, replies } in split {
                hash = replies.iter().fold(length(text(hash, context), replies.len()), text);
            }
        }
        hash
    }
}
