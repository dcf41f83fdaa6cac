//! Sheets and their progress in `localStorage`, which has written a score before the next key.
//!
//! Under `adapbridge/rating/1/`, `sheet/ID` is a rating file, `progress/ID` a [`Panel`], and `last`
//! the id of the sheet to open first. Removing a sheet moves its two keys to `sessionStorage`, so
//! that it can be undone while the tab lasts. Its removed raters are there under `removed/ID`.

use adapbridge_app_shared::rating::{Panel, RatingError, RatingFile, Sheet};

use crate::{
    browser::{LOCAL_STORAGE, SESSION_STORAGE, TextStorage},
    error::PageError,
};

fn key(name: &str, id: &str) -> String {
    format!("adapbridge/rating/1/{name}{id}")
}

pub fn progress_key(id: &str) -> String {
    key("progress/", id)
}

/// The id of each sheet, and whether it has been removed. A sheet keeps its place either way.
pub fn list() -> Vec<(String, bool)> {
    let (prefix, mut sheets) = (key("sheet/", ""), Vec::<(String, bool)>::new());
    for (storage, removed) in [(LOCAL_STORAGE, false), (SESSION_STORAGE, true)] {
        for id in storage.keys().iter().filter_map(|key| key.strip_prefix(&prefix)) {
            if let Err(place) = sheets.binary_search_by(|(other, _)| other.as_str().cmp(id)) {
                sheets.insert(place, (id.into(), removed));
            }
        }
    }
    sheets
}

fn is_kept(id: &str) -> bool {
    LOCAL_STORAGE.keys().contains(&key("sheet/", id))
}

pub fn last() -> Option<String> {
    LOCAL_STORAGE.get(&key("last", "")).filter(|id| is_kept(id))
}

pub fn sheet(id: &str) -> Result<Sheet, RatingError> {
    let key = key("sheet/", id);
    let text = LOCAL_STORAGE.get(&key).or_else(|| SESSION_STORAGE.get(&key));
    Ok(RatingFile::from_json(text.unwrap_or_default().as_bytes())?.sheet)
}

pub fn progress(id: &str, sheet: &Sheet) -> Result<Option<Panel>, RatingError> {
    let text = LOCAL_STORAGE.get(&progress_key(id));
    text.map(|text| Panel::from_json(text.as_bytes(), sheet)).transpose()
}

/// The scores are written first: they are small, and may not be in any file yet.
pub fn save(id: &str, sheet: &Sheet, panel: &Panel) -> Result<(), PageError> {
    LOCAL_STORAGE.set(&progress_key(id), &panel.to_json())?;
    if !is_kept(id) {
        LOCAL_STORAGE.set(&key("sheet/", id), &sheet.to_json())?;
    }
    LOCAL_STORAGE.set(&key("last", ""), id)
}

pub fn removed_raters(id: &str, sheet: &Sheet) -> Panel {
    let text = SESSION_STORAGE.get(&key("removed/", id)).unwrap_or_default();
    Panel::from_json(text.as_bytes(), sheet).unwrap_or_default()
}

pub fn save_removed_raters(id: &str, removed: &Panel) -> Result<(), PageError> {
    SESSION_STORAGE.set(&key("removed/", id), &removed.to_json())
}

/// The sheet's raters also count as removed, so they can come back if it is opened afresh.
pub fn remove(id: &str) -> Result<(), PageError> {
    if let Ok(sheet) = sheet(id)
        && let Ok(Some(panel)) = progress(id, &sheet)
    {
        let mut removed = removed_raters(id, &sheet);
        panel.raters().for_each(|rater| _ = removed.put(rater.clone()));
        save_removed_raters(id, &removed)?;
    }
    transfer(id, LOCAL_STORAGE, SESSION_STORAGE)
}

pub fn undo_remove(id: &str) -> Result<(), PageError> {
    transfer(id, SESSION_STORAGE, LOCAL_STORAGE)
}

/// Nothing leaves one store until all of it is in the other.
fn transfer(id: &str, from: TextStorage, to: TextStorage) -> Result<(), PageError> {
    let keys = [progress_key(id), key("sheet/", id)];
    for key in &keys {
        from.get(key).map_or(Ok(()), |text| to.set(key, &text))?;
    }
    keys.iter().for_each(|key| from.remove(key));
    Ok(())
}
