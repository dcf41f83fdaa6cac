//! Sheets and their progress in `localStorage`, which has written a score before the next key.
//!
//! Under `adapbridge/rating/FORMAT/`, `sheet/ID` is a rating file, `progress/ID` a [`Panel`], and
//! `last` the id of the sheet to open first.

use adapbridge_lab::report::rating::{FORMAT, Panel, RatingError, RatingFile, Sheet};
use js_sys::Object;
use wasm_bindgen::JsCast;

use crate::{browser, error::PageError, js};

fn key(name: &str, id: &str) -> String {
    format!("adapbridge/rating/{FORMAT}/{name}{id}")
}

pub fn progress_key(id: &str) -> String {
    key("progress/", id)
}

pub fn ids() -> Vec<String> {
    let (prefix, storage) = (key("sheet/", ""), js::global("localStorage"));
    let keys = storage.dyn_ref::<Object>().map(Object::keys).unwrap_or_default();
    keys.iter().filter_map(|key| Some(key.as_string()?.strip_prefix(&prefix)?.into())).collect()
}

pub fn last() -> Option<String> {
    browser::recall(&key("last", "")).filter(|id| ids().contains(id))
}

pub fn sheet(id: &str) -> Result<Sheet, RatingError> {
    let text = browser::recall(&key("sheet/", id)).unwrap_or_default();
    Ok(RatingFile::from_json(text.as_bytes())?.sheet)
}

pub fn progress(id: &str, sheet: &Sheet) -> Result<Option<Panel>, RatingError> {
    let text = browser::recall(&progress_key(id));
    text.map(|text| Panel::from_json(text.as_bytes(), sheet)).transpose()
}

/// The scores go first: they are small, and the only part that no file may hold.
pub fn keep(id: &str, sheet: &Sheet, panel: &Panel) -> Result<(), PageError> {
    browser::remember(&progress_key(id), &panel.to_json())?;
    if !ids().iter().any(|kept| kept == id) {
        browser::remember(&key("sheet/", id), &sheet.to_json())?;
    }
    browser::remember(&key("last", ""), id)
}

pub fn delete(id: &str) {
    browser::forget(&key("sheet/", id));
    browser::forget(&progress_key(id));
}
