//! Rating files. A rater's file holds its whole sheet, so it opens without the comparison's folder.

use adapbridge_lab::report::rating::{KIND, NothingToRate, Sheet};
use serde::{Deserialize, Serialize};

use super::rater::Rater;

/// The version of a rater's file and of stored progress. Format 1 lacks [`Rater::changed`].
const FORMAT: u64 = 2;

#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum RatingError {
    #[error(transparent)]
    NothingToRate(#[from] NothingToRate),
    #[error("it is not a rating file; `compare` writes one as rating.json")]
    NotARatingFile,
    #[error("it is in format {0}, and this release reads formats up to {FORMAT}")]
    Format(u64),
    #[error("it is damaged: {0}")]
    Damaged(String),
    #[error("it rates another sheet ({theirs}, not {ours})")]
    OtherSheet { theirs: String, ours: String },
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
        let file: Self = read_labelled(bytes, KIND)?;
        check_sheet(&file.sheet)?;
        file.rater.iter().try_for_each(|rater| check_rater(rater, &file.sheet))?;
        Ok(file)
    }

    pub fn to_json(&self) -> String {
        write_labelled(self, KIND)
    }
}

fn check_sheet(sheet: &Sheet) -> Result<(), RatingError> {
    if sheet.items.is_empty() || sheet.systems.len() < 2 {
        return Err(NothingToRate.into());
    }
    for (place, item) in sheet.items.iter().enumerate() {
        let mut given: Vec<_> = item.replies.iter().flat_map(|it| &it.systems).copied().collect();
        given.sort_unstable();
        if !given.into_iter().eq(0..sheet.systems.len()) {
            let reason = format!("context {} lacks one reply from each system", place + 1);
            return Err(RatingError::Damaged(reason));
        }
    }
    Ok(())
}

pub(super) fn check_rater(rater: &Rater, sheet: &Sheet) -> Result<(), RatingError> {
    match (rater.scores.len(), sheet.replies().count()) {
        (scores, replies) if scores <= replies => Ok(()),
        (scores, replies) => {
            Err(RatingError::Damaged(format!("it has {scores} scores for {replies} replies")))
        }
    }
}

/// The keys that every rating file and all stored progress start with.
#[derive(Serialize, Deserialize)]
struct Label {
    kind: String,
    format: u64,
}

pub(super) fn write_labelled(contents: &impl Serialize, kind: &str) -> String {
    #[derive(Serialize)]
    struct Labelled<'a, T> {
        #[serde(flatten)]
        label: Label,
        #[serde(flatten)]
        contents: &'a T,
    }
    let labelled = Labelled { label: Label { kind: kind.into(), format: FORMAT }, contents };
    serde_json::to_string(&labelled).expect("every key is text") + "\n"
}

pub(super) fn read_labelled<'a, T: Deserialize<'a>>(
    bytes: &'a [u8],
    kind: &str,
) -> Result<T, RatingError> {
    let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
    let damaged = |error: serde_json::Error| RatingError::Damaged(error.to_string());
    match serde_json::from_slice::<Label>(bytes) {
        Ok(label) if label.kind != kind => Err(RatingError::NotARatingFile),
        Ok(label) if !(1..=FORMAT).contains(&label.format) => {
            Err(RatingError::Format(label.format))
        }
        Ok(_) => serde_json::from_slice(bytes).map_err(damaged),
        Err(error) if error.is_eof() && !bytes.is_empty() => Err(damaged(error)),
        Err(_) => Err(RatingError::NotARatingFile),
    }
}
