//! What the form holds: the next comparison to train.

use std::sync::atomic::{AtomicU32, Ordering};

use adapbridge_app_shared::{
    link::{Link, OWN, Setup},
    protocol::CORPUS,
};
use adapbridge_files::{Files, blob};
use adapbridge_lab::experiment::ExperimentError;
use leptos::prelude::*;

use crate::browser::Picked;

/// A number that nothing else in this page has had.
pub fn fresh_number() -> u32 {
    static LAST: AtomicU32 = AtomicU32::new(0);
    LAST.fetch_add(1, Ordering::Relaxed) + 1
}

/// The visitor's corpus: one file, or contexts and then replies.
#[derive(Clone, Default)]
pub struct Own {
    /// Tells one corpus from another without reading either.
    pub number: u32,
    pub files: Vec<Picked>,
    pub pasted: Option<String>,
}

impl Own {
    pub fn new(files: Vec<Picked>) -> Self {
        Self { number: fresh_number(), files, pasted: None }
    }

    /// The reader goes by a file's name, and a spreadsheet's cells are copied with tabs.
    pub fn pasted(text: String) -> Self {
        let name = match text.trim() {
            "" => return Self::default(),
            _ if text.contains('\t') => "pasted.tsv",
            text if text.starts_with(['{', '[']) && text.ends_with(['}', ']']) => "pasted.json",
            _ => "pasted.csv",
        };
        let file = Picked { name: name.into(), blob: blob(&text) };
        Self { pasted: Some(text), ..Self::new(vec![file]) }
    }

    pub fn names(&self) -> Vec<String> {
        self.files.iter().map(|file| file.name.clone()).collect()
    }

    pub fn add_to(&self, files: &mut Files) {
        self.files.iter().for_each(|file| files.put(CORPUS, &file.name, file.blob.clone()));
    }
}

#[derive(Clone, Copy)]
pub struct Draft {
    pub setup: RwSignal<Setup>,
    pub own: RwSignal<Own, LocalStorage>,
}

impl Draft {
    pub fn new() -> Self {
        Self { setup: RwSignal::default(), own: RwSignal::new_local(Own::default()) }
    }

    /// Returns the first value that it could not take.
    pub fn follow(self, link: &Link) -> Option<ExperimentError> {
        let mut pairs = link.experiment.clone();
        if let Some(text) = &link.corpus {
            self.own.set(Own::pasted(text.clone()));
            if !pairs.iter().any(|(key, _)| key == "data") {
                pairs.push(("data".into(), OWN.into()));
            }
        }
        let (setup, error) = Setup::from_pairs(&pairs);
        self.setup.set(setup);
        error
    }

    /// The corpus that `setup` reads, which is none for a shipped one.
    pub fn corpus_of(self, setup: &Setup) -> Own {
        if setup.data == OWN { self.own.get_untracked() } else { Own::default() }
    }
}
