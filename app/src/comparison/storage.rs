//! Saving the comparison on screen, and the lock that keeps other tabs from saving over it.

use adapbridge_files::Files;
use js_sys::Date;
use leptos::{prelude::*, task::spawn_local};

use super::{Busy, Comparison, Phase};
use crate::{
    error::PageError,
    lock::Lock,
    store::{self, Changes, Summary},
};

impl Comparison {
    pub(super) async fn lock(self, id: &str, by_force: bool) -> Option<Lock> {
        let ours = Some(id.to_owned());
        let lost = move || {
            let is_shown = self.id.get_untracked() == ours;
            if is_shown && self.resources.write_value().lock.take().is_some() {
                self.stop_with_error(PageError::OtherTab);
            }
        };
        Lock::take(id, by_force, lost).await
    }

    /// Gets the right to train the comparison, and what other tabs have added to it meanwhile.
    pub(super) async fn acquire_lock(self, by_force: bool) -> Result<(), PageError> {
        let unlocked = self.resources.read_value().lock.is_none();
        if let (true, Some(id)) = (unlocked, self.id.get_untracked()) {
            let lock = self.lock(&id, by_force).await.ok_or(PageError::OtherTab)?;
            let stored = match self.kept.find(&id).and_then(|kept| kept.in_memory) {
                Some(_) => Files::default(),
                None => store::load(&id).await.unwrap_or_default(),
            };
            self.resources.update_value(|resources| {
                resources.lock = Some(lock);
                resources.files.0.extend(stored.0);
            });
        }
        Ok(())
    }

    /// Takes the comparison from the tab that trains it.
    pub fn take_over(self) {
        self.replace(None, async move {
            self.acquire_lock(true).await?;
            self.set_stopped_phase();
            self.resume();
            Ok(())
        });
    }

    /// Adds to the comparison's files, and stores them. If storage fails, training goes on.
    pub(super) fn store(self, changed: Files) {
        self.store_without(changed, Vec::new());
    }

    /// As [`Self::store`], and deletes the `removed` files.
    pub(super) fn store_without(self, changed: Files, removed: Vec<String>) {
        self.resources.update_value(|resources| {
            resources.files.0.extend(changed.0.clone());
            resources.files.0.retain(|path, _| !removed.contains(path));
        });
        let locked = self.resources.read_value().lock.is_some();
        let (true, Some(id)) = (locked, self.id.get_untracked()) else { return };
        let all = self.files();
        let summary = untrack(|| Summary {
            id: id.clone(),
            query: self.inputs.read().as_ref().map(|inputs| inputs.setup.to_query()),
            title: self.title(),
            progress: self.saved_progress(),
            running: self.phase.get() == Phase::Running,
            saved: Date::now() as u64,
            bytes: all.bytes() as u64,
        });
        let busy = Busy::new(self.busy_tasks);
        spawn_local(async move {
            let failure =
                self.kept.save(summary, all, Changes { written: changed, removed }).await.err();
            drop(busy);
            if self.id.get_untracked() == Some(id) && failure != self.save_error.get_untracked() {
                self.save_error.set(failure);
            }
        });
    }

    pub async fn delete(self, id: &str) -> Result<(), PageError> {
        if self.id.get_untracked().as_deref() == Some(id) {
            self.pause();
            self.close().await;
            if self.phase.get_untracked() != Phase::Starting && self.id.get_untracked().is_none() {
                self.set_stopped_phase();
            }
        }
        self.kept.delete(id).await?;
        // There may be room now for the comparison on screen.
        if self.save_error.read_untracked().is_some() {
            self.store(Files::default());
        }
        Ok(())
    }
}
