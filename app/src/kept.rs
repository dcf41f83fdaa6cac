//! The list of kept comparisons. Most are in the browser's storage. Those that storage refused, and
//! those that the visitor deleted and may want back, stay in memory until the page closes.

use adapbridge_app_shared::link::{OWN, Setup};
use adapbridge_files::{Files, join};
use js_sys::Array;
use leptos::prelude::*;

use crate::{
    corpus::OwnCorpus,
    draft::Inputs,
    error::PageError,
    js,
    lock::Lock,
    run,
    store::{self, Changes, Summary},
};

#[derive(Clone, Default)]
pub struct Kept {
    pub summary: Summary,
    /// The comparison's files, if storage does not hold their latest state.
    pub in_memory: Option<Files>,
    pub deleted: bool,
}

impl Kept {
    pub fn setup(&self) -> Option<Setup> {
        Setup::from_query(self.summary.query.as_ref()?).ok()
    }

    pub async fn files(&self) -> Result<Files, PageError> {
        let files = match &self.in_memory {
            Some(files) => files.clone(),
            None => store::load(&self.summary.id).await?,
        };
        match files.0.is_empty() {
            true => Err(PageError::Other("those runs have been deleted".into())),
            false => Ok(files),
        }
    }

    /// What the comparison was made from. Runs that came as files do not say.
    pub async fn inputs(&self) -> Result<Option<Inputs>, PageError> {
        let Some(setup) = self.setup() else { return Ok(None) };
        let mut corpus = OwnCorpus::default();
        if setup.data == OWN {
            let files = self.files().await?;
            let names = run::read_file(&files, 0).await?.experiment.data.train;
            corpus = OwnCorpus::stored(&names, &files).await?;
        }
        Ok(Some(Inputs { setup, corpus }))
    }
}

/// The latest save comes first.
#[derive(Clone, Copy)]
pub struct KeptList(pub RwSignal<Vec<Kept>, LocalStorage>);

impl KeptList {
    pub fn new() -> Self {
        Self(RwSignal::new_local(Vec::new()))
    }

    pub fn find(self, id: &str) -> Option<Kept> {
        self.0.read_untracked().iter().find(|kept| kept.summary.id == id).cloned()
    }

    fn insert(self, kept: Kept) {
        self.0.update(|list| {
            list.retain(|other| other.summary.id != kept.summary.id);
            let place = list.partition_point(|other| other.summary.saved > kept.summary.saved);
            list.insert(place, kept);
        });
    }

    /// Reads the list again, since other tabs change the storage too.
    pub async fn refresh(self) {
        let stored = store::list().await.unwrap_or_default();
        self.0.update(|list| list.retain(|kept| kept.in_memory.is_some()));
        for summary in stored {
            if self.find(&summary.id).is_none_or(|kept| kept.deleted) {
                self.insert(Kept { summary, ..Kept::default() });
            }
        }
    }

    /// Stores a comparison that has had `changes` since its last save.
    pub async fn save(
        self,
        summary: Summary,
        all: Files,
        changes: Changes,
    ) -> Result<(), PageError> {
        let is_behind = || self.find(&summary.id).is_some_and(|kept| kept.in_memory.is_some());
        let whole = is_behind();
        let everything = Changes { written: all.clone(), removed: changes.removed.clone() };
        let mut saved =
            store::save(&summary, &all, if whole { &everything } else { &changes }).await;
        // An earlier save may have failed while this one waited.
        if saved.is_ok() && !whole && is_behind() {
            saved = store::save(&summary, &all, &everything).await;
        }
        self.insert(Kept { summary, in_memory: saved.is_err().then_some(all), deleted: false });
        saved
    }

    /// Takes a comparison out of storage, and holds it in memory for [`Self::undo_delete`].
    pub async fn delete(self, id: &str) -> Result<(), PageError> {
        let in_use =
            || PageError::Other("those runs are open in another tab; close it first".into());
        let _lock = Lock::take(id, false, || ()).await.ok_or_else(in_use)?;
        self.refresh().await;
        let Some(kept) = self.find(id) else { return Ok(()) };
        let mut files = kept.files().await?;
        // A stored blob may not outlive its record, so each is copied.
        for blob in files.0.values_mut() {
            let bytes = js::ask(blob, "arrayBuffer", &[]).await.map_err(PageError::storage)?;
            *blob = join(&Array::of1(&bytes));
        }
        let deleted = store::delete(id).await;
        if kept.in_memory.is_none() {
            deleted?;
        }
        self.insert(Kept { in_memory: Some(files), deleted: true, ..kept });
        Ok(())
    }

    pub async fn undo_delete(self, id: &str) -> Result<(), PageError> {
        let Some(Kept { summary, in_memory: Some(files), .. }) = self.find(id) else {
            return Ok(());
        };
        self.save(summary, files, Changes::default()).await
    }
}
