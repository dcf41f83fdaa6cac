//! The paper's human evaluation: a sheet of blind replies, raters' scores, and Table 4.
//!
//! A rater's file holds its whole sheet, so it opens alone, and outlives the comparison's folder.

mod agreement;
mod panel;
mod sheet;
mod verdict;

use serde::{Deserialize, Serialize};

pub use agreement::Agreement;
pub use panel::{Merged, Panel, Rater};
pub use sheet::{GROUND_TRUTH, Item, Reply, Sheet};
pub use verdict::{Standing, Verdict};

/// The version of the rating file and of stored progress.
pub const FORMAT: u32 = 1;
/// The contexts on a sheet unless asked otherwise, as in the paper.
pub const CONTEXTS: usize = 300;
/// The rating file's name in a comparison's folder.
pub const FILE: &str = "rating.json";
const KIND: &str = "adapbridge-rating";

#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum RatingError {
    #[error("there is nothing to rate: no test context has a reply from every run")]
    NothingToRate,
    #[error("it is not a rating file; `compare` writes one as rating.json")]
    NotARatingFile,
    #[error("it is in format {0}, and this release reads format {FORMAT}")]
    Format(u64),
    #[error("it is damaged: {0}")]
    Damaged(String),
    #[error("it rates another sheet ({theirs}, not {ours})")]
    OtherSheet { theirs: String, ours: String },
    #[error("{0} is already here with other scores; remove that rater to take this file instead")]
    SameRater(String),
}

/// The paper's scale.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "u8", try_from = "u8")]
pub enum Score {
    NotRelevant = 1,
    Common = 2,
    Relevant = 3,
}

impl Score {
    /// From best to worst, as Table 4 has them.
    pub const ALL: [Self; 3] = [Self::Relevant, Self::Common, Self::NotRelevant];

    pub fn name(self) -> &'static str {
        match self {
            Self::Relevant => "relevant",
            Self::Common => "common",
            Self::NotRelevant => "not relevant",
        }
    }

    /// How often each of [`Self::ALL`] occurs.
    fn count(scores: impl Iterator<Item = Self> + Clone) -> [usize; 3] {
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

/// A sheet, and in a rater's file their scores.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct RatingFile {
    pub sheet: Sheet,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rater: Option<Rater>,
}

impl RatingFile {
    pub fn from_json(bytes: &[u8]) -> Result<Self, RatingError> {
        let file: Self = open(bytes, KIND)?;
        file.sheet.check()?;
        file.rater.iter().try_for_each(|rater| rater.check(&file.sheet))?;
        Ok(file)
    }

    pub fn to_json(&self) -> String {
        seal(self, KIND)
    }
}

/// What every stored form starts with.
#[derive(Serialize, Deserialize)]
struct Label {
    kind: String,
    format: u64,
}

fn seal(contents: &impl Serialize, kind: &str) -> String {
    #[derive(Serialize)]
    struct Sealed<'a, T> {
        #[serde(flatten)]
        label: Label,
        #[serde(flatten)]
        contents: &'a T,
    }
    let sealed = Sealed { label: Label { kind: kind.into(), format: FORMAT.into() }, contents };
    serde_json::to_string(&sealed).expect("every key is text") + "\n"
}

fn open<'a, T: Deserialize<'a>>(bytes: &'a [u8], kind: &str) -> Result<T, RatingError> {
    let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
    let damaged = |error: serde_json::Error| RatingError::Damaged(error.to_string());
    match serde_json::from_slice::<Label>(bytes) {
        Ok(label) if label.kind != kind => Err(RatingError::NotARatingFile),
        Ok(label) if label.format != u64::from(FORMAT) => Err(RatingError::Format(label.format)),
        Ok(_) => serde_json::from_slice(bytes).map_err(damaged),
        Err(error) if error.is_eof() && !bytes.is_empty() => Err(damaged(error)),
        Err(_) => Err(RatingError::NotARatingFile),
    }
}
