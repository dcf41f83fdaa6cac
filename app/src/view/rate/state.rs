//! The sheet on screen, its raters, and all that changes them.

use std::{fmt::Display, sync::Arc};

use adapbridge_app_shared::rating::{Merged, Panel, Rater, RatingError, RatingFile, Score, Sheet};
use js_sys::Date;
use leptos::{prelude::*, task::spawn_local};

use super::storage;
use crate::{
    browser::{self, Picked},
    error::PageError,
};

const RECORDED: &str = "recorded/rating.json";

#[derive(PartialEq)]
pub struct OpenSheet {
    pub id: String,
    pub sheet: Sheet,
    /// How many replies there are to rate.
    pub replies: usize,
}

#[derive(Clone, Copy, Default)]
pub struct RatingState {
    pub open: RwSignal<Option<Arc<OpenSheet>>>,
    pub panel: RwSignal<Panel>,
    /// Whether Table 4 is on screen. Each score hides it, or it would give the systems away.
    pub revealed: RwSignal<bool>,
    /// The id of each sheet in storage, and whether it has been removed.
    pub kept: RwSignal<Vec<(String, bool)>>,
    /// The raters who have been removed from the sheet on screen, for an undo.
    pub removed: RwSignal<Panel>,
    /// Versions of raters' scores that lost to a later one in a merge, and can be chosen instead.
    pub other_versions: RwSignal<Vec<Rater>>,
    /// What opening the last files did.
    pub notice: RwSignal<String>,
    /// Why a file or a kept sheet could not be opened.
    pub refused: RwSignal<Option<PageError>>,
    /// Why the latest scores are not in the browser's storage.
    pub save_error: RwSignal<Option<PageError>>,
}

pub fn new_rater() -> Rater {
    let half = || (js_sys::Math::random() * f64::from(u32::MAX)) as u32;
    Rater::new(format!("{:08x}{:08x}", half(), half()))
}

impl RatingState {
    /// Opens the file that Compare handed over, or else the last sheet, or else the recorded one.
    pub fn start(self, handed: Option<(String, String)>) {
        self.kept.set(storage::list());
        match (handed, storage::last()) {
            (Some((name, text)), _) => self.take(vec![(name, Ok(text.into_bytes()))]),
            (None, Some(id)) => self.open_kept(&id),
            (None, None) => self.open_recorded(),
        }
    }

    /// Opens the recorded example, which is stored only once someone rates it.
    pub fn open_recorded(self) {
        let before = self.open.get_untracked();
        spawn_local(async move {
            let bytes = browser::fetch(RECORDED).await;
            // Meanwhile the visitor may have left, or opened a file.
            if self.open.try_get_untracked() != Some(before) {
                return;
            }
            let shown = bytes.and_then(|bytes| {
                let show = |RatingFile { sheet, .. }| {
                    self.show(Sheet {
                        title: format!("{} (recorded example)", sheet.title),
                        ..sheet
                    })
                };
                RatingFile::from_json(&bytes).and_then(show).map_err(|error| about(RECORDED, error))
            });
            self.refused.set(shown.err());
        });
    }

    pub fn open_kept(self, id: &str) {
        match storage::sheet(id).and_then(|sheet| self.show(sheet)) {
            Ok(()) => self.edit(|_| ()),
            Err(error) => self.refused.set(Some(about("the kept sheet", error))),
        }
    }

    fn show(self, sheet: Sheet) -> Result<(), RatingError> {
        let (id, replies) = (sheet.id(), sheet.replies().count());
        self.notice.set(String::new());
        self.refused.set(None);
        if self.open.read_untracked().as_ref().is_some_and(|open| open.id == id) {
            return Ok(());
        }
        let panel = storage::progress(&id, &sheet)?;
        let panel = panel.unwrap_or_else(|| Panel { own: new_rater(), others: Vec::new() });
        self.revealed.set(panel.own.scores.len() == replies);
        self.panel.set(panel);
        self.removed.set(storage::removed_raters(&id, &sheet));
        self.other_versions.set(Vec::new());
        self.open.set(Some(Arc::new(OpenSheet { id, sheet, replies })));
        Ok(())
    }

    pub async fn pick(self, picked: Vec<Picked>) {
        let mut files = Vec::new();
        for file in picked {
            files.push((file.name.clone(), file.bytes().await));
        }
        if !self.open.is_disposed() {
            self.take(files);
        }
    }

    /// Merges the files' raters: into the sheet on screen if any file is of it, and otherwise into
    /// the first file's, which opens. A bad file does not stop the others.
    fn take(self, files: Vec<(String, Result<Vec<u8>, PageError>)>) {
        let (mut read, mut faults, mut notices) = (Vec::new(), Vec::new(), Vec::new());
        for (name, bytes) in files {
            let parse = |bytes: Vec<u8>| RatingFile::from_json(&bytes).map_err(|e| about(&name, e));
            match bytes.and_then(parse) {
                Ok(file) => read.push((name, file)),
                Err(fault) => faults.push(fault),
            }
        }
        let shown = self.open.get_untracked().map(|open| open.id.clone());
        let same = read.iter().find(|(_, file)| Some(file.sheet.id()) == shown);
        if let Some((name, RatingFile { sheet, .. })) = same.or(read.first()).cloned() {
            notices.extend(same.is_none().then(|| format!("Opened {name}.")));
            match self.show(sheet.clone()) {
                Err(error) => faults.push(about("the progress kept for that sheet", error)),
                Ok(()) => self.edit(|panel| {
                    for (name, file) in read {
                        match panel.merge(&sheet, file) {
                            Ok(merged) => {
                                notices.extend(describe(&merged));
                                if let Merged::Superseded(other) | Merged::Undated(other) = merged {
                                    self.offer(other);
                                }
                            }
                            Err(error) => faults.push(about(&name, error)),
                        }
                    }
                }),
            }
        }
        let Panel { own, others } = self.panel.get_untracked();
        if own.name.is_empty() && !own.scores.is_empty() && !others.is_empty() {
            notices.push(format!(
                "Your own {} scores count too. If they were a trial, press “Remove my scores”.",
                own.scores.len()
            ));
        }
        self.notice.set(notices.join(" "));
        let faults: Vec<String> = faults.iter().map(ToString::to_string).collect();
        self.refused.set((!faults.is_empty()).then(|| PageError::Other(faults.join(". "))));
    }

    /// Changes the raters, and stores them.
    pub fn edit(self, change: impl FnOnce(&mut Panel)) {
        let Some(open) = self.open.get_untracked() else { return };
        self.panel.update(change);
        let kept = storage::save(&open.id, &open.sheet, &self.panel.read_untracked());
        let advise = |error| PageError::Other(format!("{error}. Save your ratings as a file"));
        self.save_error.set(kept.err().map(advise));
        self.kept.set(storage::list());
    }

    /// Changes the rater at this browser, and notes when.
    pub fn edit_own(self, change: impl FnOnce(&mut Rater)) {
        self.edit(|panel| {
            change(&mut panel.own);
            panel.own.mark_changed(Date::now() as u64);
        });
    }

    fn offer(self, version: Rater) {
        self.other_versions.update(|versions| {
            versions.retain(|other| (&other.id, &other.scores) != (&version.id, &version.scores));
            versions.push(version);
        });
    }

    /// Counts another version of a rater's scores, and offers the one that it replaces.
    pub fn choose_version(self, mut version: Rater) {
        self.other_versions.write().retain(|other| *other != version);
        version.mark_changed(Date::now() as u64);
        self.notice.set(format!("Replaced the scores of {}.", version.label()));
        self.edit(|panel| panel.put(version).into_iter().for_each(|other| self.offer(other)));
    }

    /// Takes a rater out of the results. The one at this browser makes way for a new one.
    pub fn remove_rater(self, rater: Rater) {
        self.edit(|panel| {
            if panel.own.id == rater.id {
                panel.own = new_rater();
            }
            panel.others.retain(|other| other.id != rater.id);
        });
        self.notice.set(String::new());
        self.removed.write().put(rater);
        if let Some(open) = self.open.get_untracked() {
            // If the browser refuses, the undo still lasts while this sheet is on screen.
            _ = storage::save_removed_raters(&open.id, &self.removed.read_untracked());
        }
    }

    pub fn score(self, score: Score) {
        let replies = self.open.get_untracked().map_or(0, |open| open.replies);
        let rated = self.panel.read_untracked().own.scores.len();
        if rated < replies {
            self.edit_own(|rater| rater.scores.push(score));
            self.revealed.set(rated + 1 == replies);
        }
        if rated == 0 {
            spawn_local(async { _ = browser::ask_to_persist().await });
        }
    }

    pub fn undo(self) {
        if !self.panel.read_untracked().own.scores.is_empty() {
            self.edit_own(|rater| _ = rater.scores.pop());
            self.revealed.set(false);
        }
    }

    pub fn switch_to(self, next: Rater) {
        self.edit(|panel| panel.switch_to(next));
        self.revealed.set(false);
    }

    /// Saves a rater's file, which has their scores and the whole sheet.
    pub fn save(self, rater: Rater) -> Result<(), PageError> {
        let Some(open) = self.open.get_untracked() else { return Ok(()) };
        let name = rater.label().replace(|letter: char| !letter.is_alphanumeric(), "-");
        let file = RatingFile { sheet: open.sheet.clone(), rater: Some(rater) };
        browser::save(&format!("ratings-{name}.json"), &file.to_json())
    }

    pub fn remove_sheet(self, id: &str) -> Result<(), PageError> {
        storage::remove(id)?;
        self.kept.set(storage::list());
        if self.open.get_untracked().is_some_and(|open| open.id == id) {
            self.open.set(None);
            self.open_recorded();
        }
        Ok(())
    }

    pub fn undo_remove_sheet(self, id: &str) -> Result<(), PageError> {
        storage::undo_remove(id)?;
        self.open.set(None);
        self.open_kept(id);
        Ok(())
    }

    /// Takes up what another tab stored under `key`, so that neither undoes the other's work.
    pub fn follow(self, key: &str) {
        self.kept.set(storage::list());
        let open = self.open.get_untracked().filter(|open| storage::progress_key(&open.id) == key);
        if let Some(Ok(Some(panel))) = open.map(|open| storage::progress(&open.id, &open.sheet)) {
            self.panel.set(panel);
        }
    }
}

fn about(name: &str, error: impl Display) -> PageError {
    PageError::Other(format!("{name} cannot be used: {error}"))
}

fn describe(merged: &Merged) -> Option<String> {
    Some(match merged {
        Merged::NoScores => return None,
        Merged::Added(name) => format!("Added {name}."),
        Merged::Namesake(name) => {
            format!("Added a second rater called {name}: remove one if they are the same person.")
        }
        Merged::Updated(name) => format!("Updated {name}."),
        Merged::Known(name) => format!("The scores of {name} were already here."),
        Merged::Superseded(other) => {
            format!("{} changed some scores, and their latest version counts.", other.label())
        }
        Merged::Undated(other) => format!(
            "Two versions of the scores of {} disagree, and neither says which is later. The one \
             that was here counts, unless you choose the other under Raters.",
            other.label()
        ),
    })
}
