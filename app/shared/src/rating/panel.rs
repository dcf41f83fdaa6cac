//! The raters of one sheet.

use std::{cmp::Ordering, iter::once};

use adapbridge_lab::report::rating::Sheet;
use serde::{Deserialize, Serialize};

use super::{
    file::{RatingError, RatingFile, check_rater, read_labelled, write_labelled},
    rater::Rater,
};

const KIND: &str = "adapbridge-rating-progress";

/// What merging a file did, with the name of its rater.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Merged {
    NoScores,
    Added(String),
    /// The rater was added beside another of that name.
    Namesake(String),
    /// The file is the rater's latest, and adds to the scores that were here.
    Updated(String),
    /// The scores here already hold all of the file's.
    Known(String),
    /// The file and the scores here disagree. The later version counts, and this is the other.
    Superseded(Rater),
    /// The file and the scores here disagree, and neither says which is later. This is the file's.
    Undated(Rater),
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
        let panel: Self = read_labelled(bytes, KIND)?;
        panel.raters().try_for_each(|rater| check_rater(rater, sheet))?;
        Ok(panel)
    }

    pub fn to_json(&self) -> String {
        write_labelled(self, KIND)
    }

    /// The raters who have scored something.
    pub fn raters(&self) -> impl Iterator<Item = &Rater> {
        once(&self.own).chain(&self.others).filter(|rater| !rater.scores.is_empty())
    }

    /// Adds the file's rater, who counts once however many of their files come, and in whatever
    /// order. The version that changed last is the one that counts.
    pub fn merge(&mut self, sheet: &Sheet, file: RatingFile) -> Result<Merged, RatingError> {
        let (ours, theirs) = (sheet.id(), file.sheet.id());
        if ours != theirs {
            return Err(RatingError::OtherSheet { theirs, ours });
        }
        let Some(rater) = file.rater.filter(|rater| !rater.scores.is_empty()) else {
            return Ok(Merged::NoScores);
        };
        let name = rater.label();
        let namesake = self.raters().any(|other| other.label() == name);
        let Some(known) = self.find(&rater.id) else {
            self.others.push(rater);
            return Ok(if namesake { Merged::Namesake(name) } else { Merged::Added(name) });
        };
        let (holds, extends) =
            (known.scores.starts_with(&rater.scores), rater.scores.starts_with(&known.scores));
        let is_later = match rater.changed.cmp(&known.changed) {
            Ordering::Equal if !holds && !extends => return Ok(Merged::Undated(rater)),
            Ordering::Equal => !holds,
            order => order.is_gt(),
        };
        let earlier = if is_later { std::mem::replace(known, rater) } else { rater };
        Ok(match (is_later, holds, extends) {
            (_, true, true) | (false, true, _) => Merged::Known(name),
            (true, _, true) => Merged::Updated(name),
            _ => Merged::Superseded(earlier),
        })
    }

    fn find(&mut self, id: &str) -> Option<&mut Rater> {
        once(&mut self.own).chain(&mut self.others).find(|known| known.id == id)
    }

    /// Puts a rater in the panel, and gives the version of them that was there.
    pub fn put(&mut self, rater: Rater) -> Option<Rater> {
        match self.find(&rater.id) {
            Some(known) => Some(std::mem::replace(known, rater)),
            None => {
                self.others.push(rater);
                None
            }
        }
    }

    /// Makes `next` the rater at this browser. The last one's scores stay among the others'.
    pub fn switch_to(&mut self, next: Rater) {
        self.others.retain(|other| other.id != next.id);
        let last = std::mem::replace(&mut self.own, next);
        self.others.extend((!last.scores.is_empty()).then_some(last));
    }
}
