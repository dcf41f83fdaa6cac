//! Replies that no model made. A measure on which a model cannot beat the first two says little.

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::{scores::TextScores, tally::Scorer};
use crate::{
    corpus::Splits,
    experiment::{
        Tokenize,
        random::{Key, Purpose},
    },
};

/// The constant reply is the best of this many of people's commonest replies, and as many of a model's.
const CANDIDATES: usize = 20;
/// The commonest replies are found among this many, and are tried on this many contexts.
const COUNTED_REPLIES: usize = 200_000;
const TRIED_CONTEXTS: usize = 1000;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Controls {
    /// One reply to every context.
    pub constant: Option<Control>,
    /// The context's last turn.
    pub echo: Option<Control>,
    /// One reference, scored against the others. Most contexts must have several.
    pub people: Option<Control>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Control {
    #[serde(flatten)]
    pub text: TextScores,
    /// The test contexts that it was scored on.
    pub contexts: usize,
    #[serde(flatten)]
    pub choice: Option<Constant>,
}

/// The constant reply, and how it was chosen.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Constant {
    pub reply: String,
    /// `validation`, or `test` where there is no validation set.
    pub chosen_on: String,
    /// Its AH-BLEU-2 there.
    pub chosen_for: f64,
}

/// What the constant reply is chosen from, and on.
#[derive(Debug, Clone)]
pub struct ConstantChooser {
    commonest: Vec<String>,
    references: Vec<Vec<String>>,
    split: &'static str,
}

impl ConstantChooser {
    pub fn on_validation(splits: &Splits) -> Self {
        let commonest = commonest(splits.train.iter().flat_map(|it| &it.replies));
        let references =
            spread(&splits.valid, TRIED_CONTEXTS).map(|it| it.replies.clone()).collect();
        Self { commonest, references, split: "validation" }
    }

    /// For a test set that comes with no other data.
    pub fn on_test(references: &[Vec<String>]) -> Self {
        let commonest = commonest(references.iter().flatten());
        Self {
            commonest,
            references: spread(references, TRIED_CONTEXTS).cloned().collect(),
            split: "test",
        }
    }

    /// Takes the candidate with the best AH-BLEU-2. The commonest of a model's `replies` are among them.
    pub fn choose<'a>(
        &self,
        replies: impl Iterator<Item = &'a String>,
        tokenize: Tokenize,
    ) -> Constant {
        let mut scorer = Scorer::new(&self.references, tokenize);
        let candidates = [self.commonest.clone(), commonest(replies)].concat().into_iter();
        let scored = candidates.map(|reply| (scorer.constant(&reply), reply));
        let (chosen_for, reply) = scored.max_by(|a, b| a.0.total_cmp(&b.0)).unwrap_or_default();
        Constant { reply, chosen_on: self.split.into(), chosen_for }
    }
}

/// At most `count` items, evenly spaced.
pub fn spread<T>(items: &[T], count: usize) -> impl Iterator<Item = &T> {
    let count = count.min(items.len());
    (0..count).map(move |index| &items[(index as u64 * items.len() as u64 / count as u64) as usize])
}

/// The commonest texts with their counts. Of two that are as common, the shorter comes first.
pub fn by_count<'a>(texts: impl Iterator<Item = &'a str>) -> Vec<(&'a str, usize)> {
    let mut counts = FxHashMap::<&str, usize>::default();
    texts.for_each(|text| *counts.entry(text).or_default() += 1);
    let mut counts: Vec<_> = counts.into_iter().collect();
    counts.sort_unstable_by_key(|&(text, count)| (usize::MAX - count, text.len(), text));
    counts
}

fn commonest<'a>(texts: impl Iterator<Item = &'a String>) -> Vec<String> {
    let counts = by_count(texts.take(COUNTED_REPLIES).map(String::as_str));
    counts.into_iter().take(CANDIDATES).map(|(text, _)| text.into()).collect()
}

/// A test set, as the controls see it.
#[derive(Clone, Copy)]
pub struct TestSet<'a> {
    pub references: &'a [Vec<String>],
    /// The last turn of each context, or nothing if the contexts are not known.
    pub last_turns: &'a [String],
}

impl TestSet<'_> {
    /// One reference of each context that has several, and the others.
    fn people(&self) -> Option<(Vec<String>, Vec<Vec<String>>)> {
        let apart = |(others, index): (&Vec<String>, u32)| {
            let (mut others, key) = (others.clone(), Key::new(1, Purpose::Relevance).with(index));
            (others.remove(key.0 as usize % others.len()), others)
        };
        let several = self.references.iter().filter(|it| it.len() > 1);
        (2 * several.clone().count() > self.references.len())
            .then(|| several.zip(0..).map(apart).unzip())
    }
}

impl Controls {
    /// `scorer` must have the references of `test`.
    pub fn new(scorer: &mut Scorer, test: TestSet, constant: Constant, tokenize: Tokenize) -> Self {
        let contexts = test.references.len();
        let mut score =
            |replies: &[String], choice| Control { text: scorer.score(replies), contexts, choice };
        Self {
            constant: Some(score(&vec![constant.reply.clone(); contexts], Some(constant))),
            echo: (!test.last_turns.is_empty()).then(|| score(test.last_turns, None)),
            people: test.people().map(|(replies, others)| Control {
                text: Scorer::new(&others, tokenize).score(&replies),
                contexts: replies.len(),
                choice: None,
            }),
        }
    }

    /// Lets `add` give each control further scores, from its replies and their references.
    pub fn add_scores<E>(
        &mut self,
        test: TestSet,
        mut add: impl FnMut(&mut TextScores, &[String], &[Vec<String>]) -> Result<(), E>,
    ) -> Result<(), E> {
        if let Some(Control { text, contexts, choice: Some(constant) }) = &mut self.constant {
            add(text, &vec![constant.reply.clone(); *contexts], test.references)?;
        }
        if let Some(echo) = &mut self.echo {
            add(&mut echo.text, test.last_turns, test.references)?;
        }
        match self.people.as_mut().zip(test.people()) {
            Some((people, (replies, others))) => add(&mut people.text, &replies, &others),
            None => Ok(()),
        }
    }

    /// Of several runs' controls on one test set, those with the best constant reply.
    pub fn best<'a>(all: impl Iterator<Item = &'a Self>) -> Self {
        let merit = |it: &Self| Some(it.constant.as_ref()?.choice.as_ref()?.chosen_for);
        all.reduce(|best, next| if merit(next) > merit(best) { next } else { best })
            .cloned()
            .unwrap_or_default()
    }

    /// Those that there are, by name.
    pub fn named(&self) -> impl Iterator<Item = (&'static str, &Control)> {
        let all = [("constant", &self.constant), ("echo", &self.echo), ("people", &self.people)];
        all.into_iter().filter_map(|(name, control)| Some((name, control.as_ref()?)))
    }
}
