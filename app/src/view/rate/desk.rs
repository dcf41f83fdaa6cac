//! The sheet on screen, its raters, and all that changes them.

use std::{fmt::Display, sync::Arc};

use adapbridge_lab::report::rating::{Merged, Panel, Rater, RatingError, RatingFile, Score, Sheet};
use leptos::{prelude::*, task::spawn_local};

use super::shelf;
use crate::{
    browser::{self, Picked},
    error::PageError,
};

const RECORDED: &str = "recorded/rating.json";

#[derive(PartialEq)]
pub struct Open {
    pub id: String,
    pub sheet: Sheet,
    /// How many there are to rate.
    pub replies: usize,
}

#[derive(Clone, Copy, Default)]
pub struct Desk {
    pub open: RwSignal<Option<Arc<Open>>>,
    pub panel: RwSignal<Panel>,
    /// Whether Table 4 is on screen. Each score hides it, or it would give the systems away.
    pub revealed: RwSignal<bool>,
    /// The ids of the sheets in storage.
    pub kept: RwSignal<Vec<String>>,
    /// What the last files did, and what was wrong with them.
    pub notice: RwSignal<String>,
    pub refused: RwSignal<Option<PageError>>,
    pub unkept: RwSignal<Option<PageError>>,
}

pub fn new_rater() -> Rater {
    let half = || (js_sys::Math::random() * f64::from(u32::MAX)) as u32;
    Rater::new(format!("{:08x}{:08x}", half(), half()))
}

impl Desk {
    /// Opens the file that Compare handed over, or else the last sheet, or else the recorded one.
    pub fn start(self, handed: Option<(String, String)>) {
        self.kept.set(shelf::ids());
        match (handed, shelf::last()) {
            (Some((name, text)), _) => self.take(vec![(name, Ok(text.into_bytes()))]),
            (None, Some(id)) => self.open_kept(&id),
            (None, None) => self.open_recorded(),
        }
    }

    /// It is stored once someone rates it.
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
        match shelf::sheet(id).and_then(|sheet| self.show(sheet)) {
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
        let panel = shelf::progress(&id, &sheet)?;
        let panel = panel.unwrap_or_else(|| Panel { own: new_rater(), others: Vec::new() });
        self.revealed.set(panel.own.scores.len() == replies);
        self.panel.set(panel);
        self.open.set(Some(Arc::new(Open { id, sheet, replies })));
        Ok(())
    }

    pub fn pick(self, picked: Vec<Picked>) {
        spawn_local(async move {
            let mut files = Vec::new();
            for file in picked {
                files.push((file.name.clone(), file.bytes().await));
            }
            if !self.open.is_disposed() {
                self.take(files);
            }
        });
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
                            Ok(merged) => notices.extend(describe(merged)),
                            Err(error) => faults.push(about(&name, error)),
                        }
                    }
                }),
            }
        }
        self.notice.set(notices.join(" "));
        let faults: Vec<String> = faults.iter().map(ToString::to_string).collect();
        self.refused.set((!faults.is_empty()).then(|| PageError::Other(faults.join(". "))));
    }

    /// Changes the raters, and stores them.
    pub fn edit(self, change: impl FnOnce(&mut Panel)) {
        let Some(open) = self.open.get_untracked() else { return };
        self.panel.update(change);
        let kept = shelf::keep(&open.id, &open.sheet, &self.panel.read_untracked());
        let advise = |error| PageError::Other(format!("{error}. Save your ratings as a file"));
        self.unkept.set(kept.err().map(advise));
        self.kept.set(shelf::ids());
    }

    pub fn score(self, score: Score) {
        let replies = self.open.get_untracked().map_or(0, |open| open.replies);
        let rated = self.panel.read_untracked().own.scores.len();
        if rated < replies {
            self.edit(|panel| panel.own.scores.push(score));
            self.revealed.set(rated + 1 == replies);
        }
        if rated == 0 {
            spawn_local(async { _ = browser::ask_to_persist().await });
        }
    }

    pub fn undo(self) {
        if !self.panel.read_untracked().own.scores.is_empty() {
            self.edit(|panel| _ = panel.own.scores.pop());
            self.revealed.set(false);
        }
    }

    pub fn hand_over(self, next: Rater) {
        self.edit(|panel| panel.hand_over(next));
        self.revealed.set(false);
    }

    /// A rater's file: their scores, with the whole sheet.
    pub fn save(self, rater: Rater) -> Result<(), PageError> {
        let Some(open) = self.open.get_untracked() else { return Ok(()) };
        let name = rater.shown().replace(|letter: char| !letter.is_alphanumeric(), "-");
        let file = RatingFile { sheet: open.sheet.clone(), rater: Some(rater) };
        browser::save(&format!("ratings-{name}.json"), &file.to_json())
    }

    pub fn delete(self, id: &str) {
        shelf::delete(id);
        self.kept.set(shelf::ids());
        if self.open.get_untracked().is_some_and(|open| open.id == id) {
            self.open.set(None);
            self.open_recorded();
        }
    }

    /// Takes up what another tab stored under `key`, so that neither undoes the other's work.
    pub fn follow(self, key: &str) {
        self.kept.set(shelf::ids());
        let open = self.open.get_untracked().filter(|open| shelf::progress_key(&open.id) == key);
        if let Some(Ok(Some(panel))) = open.map(|open| shelf::progress(&open.id, &open.sheet)) {
            self.panel.set(panel);
        }
    }
}

fn about(name: &str, error: impl Display) -> PageError {
    PageError::Other(format!("{name} cannot be used: {error}"))
}

fn describe(merged: Merged) -> Option<String> {
    Some(match merged {
        Merged::NoScores => return None,
        Merged::Added(name) => format!("Added {name}."),
        Merged::Namesake(name) => {
            format!("Added a second rater called {name}: remove one if they are the same person.")
        }
        Merged::Updated(name) => format!("Updated {name}."),
        Merged::Known(name) => format!("The scores of {name} were already here."),
    })
}
