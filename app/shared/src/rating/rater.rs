//! One rater's scores.

use serde::{Deserialize, Serialize};

/// The paper's scale.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "u8", try_from = "u8")]
pub enum Score {
    NotRelevant = 1,
    Common = 2,
    Relevant = 3,
}

impl Score {
    /// The scores from best to worst, as Table 4 has them.
    pub const ALL: [Self; 3] = [Self::Relevant, Self::Common, Self::NotRelevant];

    pub fn name(self) -> &'static str {
        match self {
            Self::Relevant => "relevant",
            Self::Common => "common",
            Self::NotRelevant => "not relevant",
        }
    }

    /// How often each of [`Self::ALL`] occurs.
    pub(super) fn count(scores: impl Iterator<Item = Self> + Clone) -> [usize; 3] {
        Self::ALL.map(|kind| scores.clone().filter(|&score| score == kind).count())
    }
}

impl From<Score> for u8 {
    fn from(score: Score) -> Self {
        score as u8
    }
}

impl TryFrom<u8> for Score {
    type Error = String;

    fn try_from(number: u8) -> Result<Self, String> {
        let score = Self::ALL.into_iter().find(|&score| score as u8 == number);
        score.ok_or_else(|| format!("a score is 1, 2 or 3, not {number}"))
    }
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Rater {
    /// A random id, by which a file under another name is still known as the same rater's.
    pub id: String,
    /// The name may be empty.
    pub name: String,
    /// The scores of the sheet's first replies, in the order of rating.
    pub scores: Vec<Score>,
    /// When the scores or the name last changed, in milliseconds since 1970. It is 0 for a rater
    /// from format 1, which has no times.
    #[serde(default)]
    pub changed: u64,
}

impl Rater {
    pub fn new(id: String) -> Self {
        Self { id, ..Self::default() }
    }

    /// The rater's name, or failing that the start of the id.
    pub fn label(&self) -> String {
        match self.name.trim() {
            "" => format!("rater {}", self.id.chars().take(4).collect::<String>()),
            name => name.into(),
        }
    }

    /// Notes a change. The time never goes back, even on a device whose clock is behind.
    pub fn mark_changed(&mut self, now: u64) {
        self.changed = now.max(self.changed.saturating_add(1));
    }
}
