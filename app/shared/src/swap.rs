//! What becomes of a model's reply on the grammar when one of its words is swapped for another.

use adapbridge_lab::corpus::grammar::Context;

/// A reply with one word put in by the visitor, and the rest as the model went on from it.
#[derive(Debug, Clone, PartialEq)]
pub struct Swap {
    pub words: Vec<String>,
    /// The index of the visitor's word.
    pub at: usize,
    pub result: SwapResult,
}

/// Only [`Self::Recovers`] and [`Self::Derails`] test the model's recovery, since only there is the
/// visitor's word the reply's first mistake. Each index is that of the first wrong word, or the
/// number of words if the reply stops short.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SwapResult {
    /// The model's reply is wrong by this word with no swap at all.
    AlreadyWrong(usize),
    /// A valid reply has the word here, and the model finishes a valid reply.
    Fits,
    /// A valid reply has the word here, but the model makes a mistake of its own later.
    FitsThenErrs(usize),
    /// The word is wrong, and the rest is the rest of a valid reply.
    Recovers,
    /// The word is wrong, and so is the rest.
    Derails(usize),
}

impl Swap {
    /// Judges `words`, which are the model's `own` reply up to index `at` and go on otherwise.
    pub fn new(context: Context, own: &[String], words: Vec<String>, at: usize) -> Self {
        let unchanged = own.get(at) == words.get(at);
        let result = match context.departure(&words) {
            None => SwapResult::Fits,
            Some(first) if first > at => SwapResult::FitsThenErrs(first),
            Some(first) if first < at || unchanged => SwapResult::AlreadyWrong(first),
            Some(_) if context.recovers(&words, at) => SwapResult::Recovers,
            Some(_) => {
                let lost = context.replies.iter().filter_map(|it| it.departure(&words, Some(at)));
                SwapResult::Derails(lost.max().unwrap_or(at))
            }
        };
        Self { words, at, result }
    }

    /// The index from which the words are marked as wrong, if any are.
    pub fn wrong_from(&self) -> Option<usize> {
        match self.result {
            SwapResult::Fits | SwapResult::Recovers => None,
            SwapResult::AlreadyWrong(from)
            | SwapResult::FitsThenErrs(from)
            | SwapResult::Derails(from) => Some(from),
        }
    }
}
