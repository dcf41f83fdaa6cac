//! The size of each split, and what it has in common with the training split.

use std::fmt;

use rustc_hash::FxHashSet;
use serde::Serialize;

use super::{Part, Replies, Splits};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
pub struct Overview {
    train: Replies,
    valid: HeldOut,
    test: HeldOut,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
struct HeldOut {
    #[serde(flatten)]
    replies: Replies,
    /// Contexts that are in the training split too. Only a split from its own file can have any.
    contexts_in_train: usize,
}

impl Overview {
    pub fn of(splits: &Splits) -> Self {
        let held_out = |part| {
            let contexts: FxHashSet<_> = splits.part(part).iter().map(|it| &it.context).collect();
            let shared = splits.train.iter().filter(|it| contexts.contains(&it.context));
            HeldOut { replies: splits.replies(part), contexts_in_train: shared.count() }
        };
        let train = splits.replies(Part::Train);
        Self { train, valid: held_out(Part::Valid), test: held_out(Part::Test) }
    }
}

impl fmt::Display for Overview {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let size = |replies: Replies| format!("{}, {replies}", super::count(replies.pairs, "pair"));
        write!(f, "splits:\n  train: {}", size(self.train))?;
        for (name, split) in [("valid", self.valid), ("test", self.test)] {
            write!(f, "\n  {name}: {}", size(split.replies))?;
            if split.contexts_in_train > 0 {
                write!(f, "; train has {} of these contexts too", split.contexts_in_train)?;
            }
        }
        Ok(())
    }
}
