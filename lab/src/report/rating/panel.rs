//! The raters of one sheet.

use std::iter::once;

use serde::{Deserialize, Serialize};

use super::{RatingError, RatingFile, Score, Sheet, open, seal};

const KIND: &str = "adapbridge-rating-progress";

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Rater {
    /// Random, so that a file under another name is still known as the same rater's.
    pub id: String,
    /// May be empty.
    pub name: String,
    /// For the first so many of [`Sheet::replies`].
    pub scores: Vec<Score>,
}

impl Rater {
    pub fn new(id: String) -> Self {
        Self { id, ..Self::default() }
    }

    /// Its name, or the start of its id.
    pub fn shown(&self) -> String {
        match self.name.trim() {
            "" => format!("rater {}", self.id.chars().take(4).collect::<String>()),
            name => name.into(),
        }
    }

    pub(super) fn check(&self, sheet: &Sheet) -> Result<(), RatingError> {
        match (self.scores.len(), sheet.replies().count()) {
            (scores, replies) if scores <= replies => Ok(()),
            (scores, replies) => {
                Err(RatingError::Damaged(format!("it has {scores} scores for {replies} replies")))
            }
        }
    }
}

/// What merging a file did.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Merged {
    NoScores,
    Added(String),
    /// Added beside another rater of that name.
    Namesake(String),
    /// It carries on from that rater's earlier file.
    Updated(String),
    /// That rater's scores here already hold all of the file's.
    Known(String),
}

/// The rater at this browser, and those whose files were merged. The page stores it as its
/// progress on a sheet.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Panel {
    pub own: Rater,
    pub others: Vec<Rater>,
}

impl Panel {
    pub fn from_json(bytes: &[u8], sheet: &Sheet) -> Result<Self, RatingError> {
        let panel: Self = open(bytes, KIND)?;
        panel.raters().try_for_each(|rater| rater.check(sheet))?;
        Ok(panel)
    }

    pub fn to_json(&self) -> String {
        seal(self, KIND)
    }

    /// Those who have rated something.
    pub fn raters(&self) -> impl Iterator<Item = &Rater> {
        once(&self.own).chain(&self.others).filter(|rater| !rater.scores.is_empty())
    }

    /// Adds the file's rater, who counts once however many of their files come.
    pub fn merge(&mut self, sheet: &Sheet, file: RatingFile) -> Result<Merged, RatingError> {
        let (ours, theirs) = (sheet.id(), file.sheet.id());
        if ours != theirs {
            return Err(RatingError::OtherSheet { theirs, ours });
        }
        let Some(rater) = file.rater.filter(|rater| !rater.scores.is_empty()) else {
            return Ok(Merged::NoScores);
        };
        let name = rater.shown();
        let namesake = self.raters().any(|other| other.shown() == name);
        match once(&mut self.own).chain(&mut self.others).find(|known| known.id == rater.id) {
            None => {
                self.others.push(rater);
                Ok(if namesake { Merged::Namesake(name) } else { Merged::Added(name) })
            }
            Some(known) if known.scores.starts_with(&rater.scores) => Ok(Merged::Known(name)),
            Some(known) if rater.scores.starts_with(&known.scores) => {
                *known = rater;
                Ok(Merged::Updated(name))
            }
            Some(known) => Err(RatingError::SameRater(known.shown())),
        }
    }

    /// Makes `next` the rater at this browser. The last one's scores stay among the others'.
    pub fn hand_over(&mut self, next: Rater) {
        self.others.retain(|other| other.id != next.id);
        let last = std::mem::replace(&mut self.own, next);
        self.others.extend((!last.scores.is_empty()).then_some(last));
    }
}
