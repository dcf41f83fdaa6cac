//! Sheets and their progress in `localStorage`, which has written a score before the next key.
//!
//! Under `adapbridge/rating/FORMAT/`, `sheet/ID` is a rating file, `progress/ID` a [`Panel`], and
//! `last` the id of the sheet to open first.

use adapbridge_lab::report::rating::{FORMAT, Panel, RatingError, RatingFile, Sheet};

use crate::{browser::LOCAL_STORAGE, error::PageError};

fn key(name: &str, id: &str) -> String {
    format!("adapbridge/rating/{FORMAT}/{name}{id}")
}

pub fn progress_key(id: &str) -> String {
    key("progress/", id)
}

pub fn ids() -> Vec<String> {
    let prefix = key("sheet/", "");
    LOCAL_STORAGE.keys().iter().filter_map(|key| Some(key.strip_prefix(&prefix)?.into())).collect()
}

pub fn last() -> Option<String> {
    LOCAL_STORAGE.get(&key("last", "")).filter(|id| ids().contains(id))
}

pub fn sheet(id: &str) -> Result<Sheet, RatingError> {
    let text = LOCAL_STORAGE.get(&key("sheet/", id)).unwrap_or_default();
    Ok(RatingFile::from_json(text.as_bytes())?.sheet)
}

pub fn progress(id: &str, sheet: &Sheet) -> Result<Option<Panel>, RatingError> {
    let text = LOCAL_STORAGE.get(&progress_key(id));
    text.map(|text| Panel::from_json(text.as_bytes(), sheet)).transpose()
}

/// The scores go first: they are small, and the only part that no file may hold.
pub fn keep(id: &str, sheet: &Sheet, panel: &Panel) -> Result<(), PageError> {
    LOCAL_STORAGE.set(&progress_key(id), &panel.to_json())?;
    if !ids().iter().any(|kept| kept == id) {
        LOCAL_STORAGE.set(&key("sheet/", id), &sheet.to_json())?;
    }
    LOCAL_STORAGE.set(&key("last", ""), id)
}

pub fn delete(id: &str) {
    LOCAL_STORAGE.remove(&key("sheet/", id));
    LOCAL_STORAGE.remove(&progress_key(id));
}
