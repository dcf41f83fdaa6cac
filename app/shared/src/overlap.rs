//! What the replies to one context have in common, as in the paper's Table 1.

use std::collections::{BTreeMap, BTreeSet};

use adapbridge_lab::metrics::is_cjk;

/// Replies, lower-cased and split into words and marks.
#[derive(Debug, Clone, PartialEq)]
pub struct Replies(pub Vec<Vec<String>>);

impl Replies {
    /// Reads one reply from each line, and skips empty lines.
    pub fn new(text: &str) -> Self {
        Self(text.lines().map(split).filter(|words| !words.is_empty()).collect())
    }

    /// How many of the replies hold this word. Punctuation does not count as a word.
    pub fn sharing(&self, word: &str) -> usize {
        let holders = self.0.iter().filter(|reply| reply.iter().any(|other| other == word));
        if is_word(word) { holders.count() } else { 0 }
    }

    /// The share of one reply's words that another has too, over all ordered pairs of replies:
    /// what a model earns for a right reply when it is marked against a different one.
    pub fn agreement(&self) -> Option<f64> {
        let others = self.0.len().checked_sub(1).filter(|&others| others > 0)?;
        let words = self.0.iter().flatten().filter(|word| is_word(word));
        let (shared, count) = words
            .fold((0, 0), |(shared, count), word| (shared + self.sharing(word) - 1, count + 1));
        (count > 0).then(|| shared as f64 / (count * others) as f64)
    }

    /// Greedy decoding from counts: each word is the one that most often follows the last. Ties go
    /// to the word that more replies share, and no pair of words comes twice.
    pub fn commonest_path(&self) -> Vec<String> {
        let mut follows: BTreeMap<_, usize> = BTreeMap::new();
        for reply in &self.0 {
            let words = || reply.iter().map(|word| Some(word.as_str()));
            for pair in [None].into_iter().chain(words()).zip(words().chain([None])) {
                *follows.entry(pair).or_default() += 1;
            }
        }
        let (mut path, mut last, mut used) = (Vec::new(), None, BTreeSet::new());
        loop {
            let open = follows.iter().filter(|(pair, _)| pair.0 == last && !used.contains(*pair));
            let rank = |next: Option<&str>| next.map_or(0, |word| self.sharing(word));
            let best = open.max_by_key(|&(&(_, next), &count)| (count, rank(next)));
            let Some((&pair @ (_, Some(word)), _)) = best else { return path };
            used.insert(pair);
            path.push(word.to_owned());
            last = Some(word);
        }
    }
}

/// The questions of a shipped corpus that drew the most different replies, each with the first few.
/// The question `opening` is listed first.
pub fn questions(corpus: &str, opening: &str) -> Vec<(String, Vec<String>)> {
    const QUESTIONS: usize = 24;
    const REPLIES: usize = 6;
    let mut asked: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    let pairs = corpus.lines().filter_map(|line| line.split_once('\t'));
    // One word and a question mark, such as "hello?", asks nothing.
    for (context, reply) in pairs.filter(|(it, _)| it.ends_with('?') && it.contains(' ')) {
        let replies = asked.entry(context).or_default();
        replies.extend((!replies.contains(&reply)).then_some(reply));
    }
    let mut asked: Vec<_> = asked.into_iter().collect();
    asked.sort_by_key(|(it, replies)| (*it != opening, std::cmp::Reverse(replies.len())));
    let own = |(context, replies): (&str, Vec<&str>)| {
        (context.into(), replies.into_iter().take(REPLIES).map(String::from).collect())
    };
    asked.into_iter().take(QUESTIONS).map(own).collect()
}

fn is_word(token: &str) -> bool {
    token.chars().any(char::is_alphanumeric)
}

fn split(text: &str) -> Vec<String> {
    let joins = |c: char| (c.is_alphanumeric() || "'’".contains(c)) && !is_cjk(c);
    let characters: Vec<char> = text.to_lowercase().chars().collect();
    let runs = characters.chunk_by(|&a, &b| joins(a) && joins(b));
    runs.filter(|run| !run[0].is_whitespace()).map(String::from_iter).collect()
}
