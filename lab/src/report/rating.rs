//! The sheet for the paper's human evaluation: test contexts with shuffled, unnamed replies. The
//! page collects raters' scores on it.

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::{
    metrics::{
        outcome::{Outcome, Sample},
        systems::Systems,
    },
    random::{Key, Purpose},
};

/// The contexts on a sheet unless asked otherwise, as in the paper.
pub const CONTEXTS: usize = 300;
/// The sheet's file name in a comparison's folder.
pub const FILE: &str = "rating.json";
/// The `kind` by which the page knows a rating file.
pub const KIND: &str = "adapbridge-rating";
/// The first system of every sheet.
pub const GROUND_TRUTH: &str = "ground truth";

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("there is nothing to rate: no test context has a reply from every run")]
pub struct NothingToRate;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Sheet {
    /// The name of the corpus, without the folders that held it.
    pub title: String,
    pub seed: u32,
    /// The ground truth comes first, then the baseline, then the other samplers.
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
    pub fn new(outcomes: &[Outcome], contexts: usize, seed: u32) -> Result<Self, NothingToRate> {
        let groups = Systems::new(outcomes).all;
        let runs: Vec<&Outcome> = groups.iter().map(|group| group.runs[0]).collect();
        let first = runs.first().ok_or(NothingToRate)?;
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
        let names = [GROUND_TRUTH].into_iter().chain(groups.iter().map(|group| &*group.name));
        let sheet = Self {
            title: files.join(" and "),
            seed,
            systems: names.map(String::from).collect(),
            items: samples.into_iter().filter_map(item).take(contexts).collect(),
        };
        if sheet.items.is_empty() { Err(NothingToRate) } else { Ok(sheet) }
    }

    /// The text of the rating file. It holds no rater, so its format is the first.
    pub fn to_json(&self) -> String {
        #[derive(Serialize)]
        struct File<'a> {
            kind: &'a str,
            format: u32,
            sheet: &'a Sheet,
        }
        let file = File { kind: KIND, format: 1, sheet: self };
        serde_json::to_string(&file).expect("every key is text") + "\n"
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
}

impl Item {
    /// `texts` holds each system's reply, in the order of [`Sheet::systems`].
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
