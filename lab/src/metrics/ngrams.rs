//! Counting the n-grams that a hypothesis shares with its references, all orders in one pass.

use std::hash::Hash;

use rustc_hash::FxHashMap;

pub(super) const ORDER: usize = 4;
/// The parent of every single word.
const ROOT: u32 = u32::MAX;

#[derive(Clone, Copy, Default)]
struct Node {
    /// One less than the n-gram's length.
    depth: usize,
    in_hypothesis: usize,
    in_this_reference: usize,
    in_any_reference: usize,
}

/// A hypothesis's n-grams as a trie, so a reference's are followed only while they match.
pub(super) struct Ngrams<T> {
    children: FxHashMap<(u32, T), u32>,
    nodes: Vec<Node>,
}

impl<T> Default for Ngrams<T> {
    fn default() -> Self {
        Self { children: FxHashMap::default(), nodes: Vec::new() }
    }
}

impl<T: Copy + Eq + Hash> Ngrams<T> {
    /// Replaces the hypothesis, and reuses the memory of the last one.
    pub fn load(&mut self, hypothesis: &[T]) {
        self.children.clear();
        self.children.shrink_to(64 * ORDER);
        self.children.reserve(hypothesis.len() * ORDER);
        self.nodes.clear();
        for start in 0..hypothesis.len() {
            let mut node = ROOT;
            for (depth, &word) in hypothesis[start..].iter().take(ORDER).enumerate() {
                node = *self.children.entry((node, word)).or_insert_with(|| {
                    self.nodes.push(Node { depth, ..Node::default() });
                    self.nodes.len() as u32 - 1
                });
                self.nodes[node as usize].in_hypothesis += 1;
            }
        }
    }

    /// The hypothesis's n-grams of each order, each counted at most as often as this reference
    /// holds it.
    pub fn match_reference(&mut self, reference: &[T]) -> [usize; ORDER] {
        self.nodes.iter_mut().for_each(|node| node.in_this_reference = 0);
        let mut matches = [0; ORDER];
        for start in 0..reference.len() {
            let mut at = ROOT;
            for &word in reference[start..].iter().take(ORDER) {
                let Some(&next) = self.children.get(&(at, word)) else { break };
                at = next;
                let node = &mut self.nodes[at as usize];
                node.in_this_reference += 1;
                node.in_any_reference = node.in_any_reference.max(node.in_this_reference);
                matches[node.depth] += usize::from(node.in_this_reference <= node.in_hypothesis);
            }
        }
        matches
    }

    /// The hypothesis's n-grams of each order, each counted at most as often as any one of the
    /// references matched so far holds it.
    pub fn matches(&self) -> [usize; ORDER] {
        let mut matches = [0; ORDER];
        for node in &self.nodes {
            matches[node.depth] += node.in_hypothesis.min(node.in_any_reference);
        }
        matches
    }

    /// The 4-grams that had already occurred in the hypothesis, and all of its 4-grams.
    pub fn loops(&self) -> [usize; 2] {
        let counts = || self.nodes.iter().filter(|node| node.depth == 3).map(|it| it.in_hypothesis);
        let all = counts().sum::<usize>();
        [all - counts().count(), all]
    }

    pub fn repeats_a_bigram(&self) -> bool {
        self.nodes.iter().any(|node| node.depth == 1 && node.in_hypothesis > 1)
    }
}

/// The share of a text's 4-grams that had already occurred in it.
pub fn share_in_loops(tokens: &[u32]) -> f64 {
    let mut ngrams = Ngrams::default();
    ngrams.load(tokens);
    let [repeated, all] = ngrams.loops();
    repeated as f64 / all.max(1) as f64
}
