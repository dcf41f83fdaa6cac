//! Bringing a comparison on screen: a new one, a kept one, a link's, or one from run folders.

use adapbridge_app_shared::{
    link::{Link, View},
    protocol::{Request, Response, Which},
};
use adapbridge_files::Files;
use js_sys::{Date, Math};
use leptos::{prelude::*, task::spawn_local};

use super::{Comparison, Phase};
use crate::{
    browser::{self, Picked},
    draft::Inputs,
    error::PageError,
    estimate::unpack,
    kept::Kept,
    run::{self, RunState},
    store::Summary,
    worker::{Worker, call, new_job},
};

/// A kept comparison that has been read, and is ready to go on screen.
struct Loaded {
    kept: Kept,
    files: Files,
    runs: Vec<RunState>,
    inputs: Option<Inputs>,
}

impl Loaded {
    async fn read(kept: Kept) -> Result<Self, PageError> {
        let files = kept.files().await?;
        Ok(Self { runs: run::read_all(&files).await?, inputs: kept.inputs().await?, kept, files })
    }
}

impl Comparison {
    fn show(self, id: String, job: u32, files: Files, runs: Vec<RunState>, inputs: Option<Inputs>) {
        self.resources.update_value(|resources| {
            (resources.job, resources.files) = (job, files);
            resources.device_choice = inputs.as_ref().map(|it| it.setup.device).unwrap_or_default();
        });
        self.address.set_comparison_id(&id);
        self.id.set(Some(id));
        self.inputs.set(inputs);
        self.runs.set(runs);
    }

    /// Puts a new comparison on screen and in storage.
    pub(super) async fn show_new(
        self,
        job: u32,
        files: Files,
        runs: Vec<RunState>,
        inputs: Option<Inputs>,
    ) {
        let id = format!("{}-{}", Date::now() as u64, (Math::random() * 1e9) as u64);
        let lock = self.lock(&id, false).await;
        self.close().await;
        self.show(id, job, files, runs, inputs);
        self.resources.write_value().lock = lock;
        // The first save waits until the caller has set the new comparison's phase.
        spawn_local(async move {
            if self.which(0).job == job {
                self.store(Files::default());
            }
            self.persistent.set(browser::ask_to_persist().await);
        });
    }

    async fn show_kept(
        self,
        Loaded { kept, files, runs, inputs }: Loaded,
    ) -> Result<(), PageError> {
        self.close().await;
        self.show(kept.summary.id, new_job(), files, runs, inputs);
        self.set_stopped_phase();
        if self.phase.get_untracked() == Phase::Paused {
            self.acquire_lock(false).await?;
        }
        // Release 0.2.0 listed the step that training had reached, and not the one that it saved.
        if kept.in_memory.is_some() || kept.summary.progress != untrack(|| self.saved_progress()) {
            self.store(Files::default());
        }
        Ok(())
    }

    /// Fills the form from the link that the page was loaded with, or as it was before a reload,
    /// and looks for a kept comparison to go with it.
    pub fn open_first_link(self) {
        self.address.follow();
        let link = self.address.link.get_untracked();
        let error = self.fill_form(&link);
        let recalled = self.draft.recall(&link);
        self.error.set(error);
        let (id, failed) = (self.address.comparison_id(), self.error.read_untracked().is_some());
        let restore = async move {
            self.kept.refresh().await;
            let is_plain = !link.has_experiment() && link.question.is_none() && recalled.is_none();
            let kept = match &id {
                Some(id) => self.kept.find(id),
                None if is_plain => self.kept.0.read_untracked().first().cloned(),
                None => self.kept_for(&link).await,
            };
            let Some(kept) = kept else { return Ok(()) };
            let loaded = Loaded::read(kept).await?;
            if let Some(inputs) = loaded.inputs.clone() {
                match recalled {
                    Some(corpus) if corpus == inputs.corpus.fingerprint => {
                        self.draft.corpus.set(inputs.corpus);
                    }
                    None if !link.has_experiment() || inputs.fits(&link) => self.draft.fill(inputs),
                    _ => {}
                }
            }
            // The comparison that this tab was training goes on, but a run that took the tab down
            // before its first save must not do so again.
            let has_saved = loaded.runs.iter().any(|run| run.position.step > 0);
            let goes_on = id.is_some() && loaded.kept.summary.running && has_saved;
            self.show_kept(loaded).await?;
            if goes_on {
                self.resume();
            }
            Ok(())
        };
        if !failed {
            let task = async move { restore.await.unwrap_or_else(|error| self.report(error)) };
            self.replacement.set_value(Some(browser::spawn(task)));
        }
    }

    /// Follows a change of the address. Another experiment's runs make way for the link's, unless
    /// they are training, in which case they go on in the background.
    pub fn open_link(self) {
        let Some(link) = self.address.follow().filter(Link::has_experiment) else { return };
        let error = self.fill_form(&link);
        let is_shown = untrack(|| self.has(&self.draft.inputs()));
        if is_shown || self.phase.get_untracked() == Phase::Running {
            return error.into_iter().for_each(|error| self.report(error));
        }
        self.replace(None, async move {
            self.close().await;
            error.map_or(Ok(()), Err)?;
            self.kept.refresh().await;
            match self.kept_for(&link).await {
                Some(kept) => self.show_kept(Loaded::read(kept).await?).await,
                None => Ok(()),
            }
        });
    }

    /// Gives the first of the link's values that the form could not take.
    fn fill_form(self, link: &Link) -> Option<PageError> {
        let (inputs, error) = link.has_experiment().then(|| Inputs::of_link(link))?;
        self.draft.fill(inputs);
        error.map(Into::into)
    }

    /// The latest kept comparison with exactly the link's setup and corpus.
    async fn kept_for(self, link: &Link) -> Option<Kept> {
        let (wanted, _) = link.has_experiment().then(|| Inputs::of_link(link))?;
        for kept in self.kept.0.get_untracked() {
            if !kept.deleted
                && kept.setup().is_some_and(|setup| setup.same_runs(&wanted.setup))
                && let Ok(Some(inputs)) = kept.inputs().await
                && inputs.differences(&wanted).is_empty()
            {
                return Some(kept);
            }
        }
        None
    }

    /// Puts what made the runs on screen back in the form. If the address names another
    /// experiment, such as an exercise's, the browser's Back button returns to it.
    pub fn restore_form(self) {
        let inputs = self.inputs.get_untracked();
        if untrack(|| self.is_in_background()) {
            let experiment = inputs.iter().flat_map(|inputs| inputs.setup.to_pairs()).collect();
            let link = Link { view: View::Compare, experiment, ..Link::default() };
            _ = location().set_hash(&link.to_hash());
        }
        inputs.into_iter().for_each(|inputs| self.draft.fill(inputs));
    }

    /// Opens a kept comparison. Nothing is paused unless it can be read.
    pub async fn open(self, kept: Kept) -> Result<(), PageError> {
        let loaded = Loaded::read(kept).await?;
        self.replace(None, async move {
            self.close().await;
            self.address.set_experiment(loaded.inputs.as_ref());
            loaded.inputs.iter().for_each(|inputs| self.draft.fill(inputs.clone()));
            self.show_kept(loaded).await
        });
        Ok(())
    }

    /// Opens run folders, loose or zipped, and scores the finished ones. Each experiment among
    /// them becomes a comparison of its own. Nothing is paused until every run has been checked.
    pub async fn import(self, picked: Vec<Picked>) -> Result<(), PageError> {
        let mut given = Files::default();
        given.0.extend(picked.into_iter().map(|file| (file.name, file.blob)));
        let (comparisons, worker) = (unpack(&given, None).await?, Worker::start().await?);
        let (count, mut checked) = (comparisons.len(), Vec::new());
        for (mut files, query) in comparisons {
            let job = new_job();
            for which in (0..run::read_all(&files).await?.len()).map(|run| Which { job, run }) {
                let open = Request::Open { which, followers: Vec::new(), gpu: false };
                let is_done =
                    call!(worker, open, &files, Response::At { finished, .. } => finished)?;
                // The last comparison stays on screen, and is scored there.
                if is_done && checked.len() + 1 < count {
                    files.0.extend(
                        worker.exchange(Request::Finish(which), &Files::default()).await?.1.0,
                    );
                }
                worker.send(&Request::Close(which), &Files::default());
            }
            let summary = Summary { query, ..Summary::default() };
            checked.push((
                job,
                Loaded::read(Kept { summary, in_memory: Some(files), deleted: false }).await?,
            ));
        }
        self.replace(None, async move {
            for (job, Loaded { files, runs, inputs, .. }) in checked {
                self.show_new(job, files, runs, inputs.clone()).await;
                self.store(Files::default());
                self.address.set_experiment(inputs.as_ref());
                inputs.into_iter().for_each(|inputs| self.draft.fill(inputs));
            }
            self.set_stopped_phase();
            self.start_training(Some(worker));
            Ok(())
        });
        Ok(())
    }
}
