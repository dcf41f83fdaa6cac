//! What raters are shown.

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::{RatingError, RatingFile};
use crate::{
    metrics::outcome::{Outcome, Sample},
    random::{Key, Purpose},
    table::Comparison,
};

/// The first system of every sheet.
pub const GROUND_TRUTH: &str = "ground truth";

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Sheet {
    /// The corpus, without the folders that held it.
    pub title: String,
    pub seed: u32,
    /// The ground truth, the baseline, and the rest.
    pub systems: Vec<String>,
    pub items: Vec<Item>,
}

/// A context and its different replies, shuffled.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Item {
    pub context: String,
    pub replies: Vec<Reply>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Reply {
    pub text: String,
    /// Every system that gave this reply, as places in [`Sheet::systems`].
    pub systems: Vec<usize>,
}

impl Sheet {
    /// Up to `contexts` test contexts at random, each with one of its references and the reply of
    /// each name's first run. The choice depends on the seed and the contexts' text alone, so
    /// another sampler or a larger sheet keeps them.
    pub fn new(outcomes: &[Outcome], contexts: usize, seed: u32) -> Result<Self, RatingError> {
        let groups = Comparison::new(outcomes).groups;
        let runs: Vec<&Outcome> = groups.iter().map(|group| group.runs[0]).collect();
        let first = runs.first().ok_or(RatingError::NothingToRate)?;
        let replies: Vec<FxHashMap<&str, &str>> = (runs.iter())
            .map(|run| run.samples.iter().map(|s| (&*s.context, &*s.reply)).collect())
            .collect();

        let key = |sample: &Sample| Key::new(seed, Purpose::Rating).with_text(&sample.context);
        let mut samples: Vec<&Sample> = first.samples.iter().collect();
        samples.sort_by_cached_key(|sample| key(sample));
        let item = |sample: &Sample| {
            let (key, references) = (key(sample), &sample.references);
            let truth = references.get(key.with(0).0 as usize % references.len().max(1));
            let given = replies.iter().map(|replies| replies.get(&*sample.context).copied());
            let texts = [truth.map(String::as_str)].into_iter().chain(given);
            Some(Item::new(&sample.context, &texts.collect::<Option<Vec<_>>>()?, key.with(1)))
        };
        let files = first.experiment.data.train.iter();
        let files: Vec<_> = files.filter_map(|path| path.rsplit(['/', '\\']).next()).collect();
        let names = [GROUND_TRUTH].into_iter().chain(groups.iter().map(|group| group.name));
        let sheet = Self {
            title: files.join(" and "),
            seed,
            systems: names.map(String::from).collect(),
            items: samples.into_iter().filter_map(item).take(contexts).collect(),
        };
        sheet.check().map(|()| sheet)
    }

    /// The rating file.
    pub fn to_json(&self) -> String {
        RatingFile { sheet: self.clone(), rater: None }.to_json()
    }

    /// A hash of all that a rater is shown, and of whose it is. Stored progress is filed under it,
    /// so it must never change.
    pub fn id(&self) -> String {
        let hash = |half: u32| {
            let text = |key: Key, text: &str| key.with_text(text).with(0);
            let mut key = self.systems.iter().fold(Key(half), |key, name| text(key, name));
            for (item, reply) in self.replies() {
                key = text(text(key, &self.items[item].context), &reply.text);
                key = reply.systems.iter().fold(key, |key, &system| key.with(system as u32 + 1));
            }
            key.0
        };
        format!("{:08x}{:08x}", hash(1), hash(2))
    }

    /// Every reply in the order of rating, with its item's place.
    pub fn replies(&self) -> impl Iterator<Item = (usize, &Reply)> {
        let items = self.items.iter().enumerate();
        items.flat_map(|(place, item)| item.replies.iter().map(move |reply| (place, reply)))
    }

    pub(super) fn check(&self) -> Result<(), RatingError> {
        if self.items.is_empty() || self.systems.len() < 2 {
            return Err(RatingError::NothingToRate);
        }
        let whole = |item: &Item| {
            let mut given: Vec<_> = item.replies.iter().flat_map(|r| &r.systems).copied().collect();
            given.sort_unstable();
            given.into_iter().eq(0..self.systems.len())
        };
        self.items.iter().position(|item| !whole(item)).map_or(Ok(()), |place| {
            let reason = format!("context {} lacks one reply from each system", place + 1);
            Err(RatingError::Damaged(reason))
        })
    }
}

impl Item {
    /// `texts` are by system.
    fn new(context: &str, texts: &[&str], order: Key) -> Self {
        let mut replies: Vec<Reply> = Vec::new();
        for (system, text) in texts.iter().enumerate() {
            // A page shows any run of white space as one space.
            let text = text.split_whitespace().collect::<Vec<_>>().join(" ");
            match replies.iter_mut().find(|reply| reply.text == text) {
                Some(same) => same.systems.push(system),
                None => replies.push(Reply { text, systems: vec![system] }),
            }
        }
        replies.sort_by_cached_key(|reply| order.with_text(&reply.text));
        Self { context: context.into(), replies }
    }
}
