//! Storing the comparison on screen, and bringing others there: stored ones, and run folders.

use adapbridge_app_shared::{
    link::{Link, OWN, Setup},
    protocol::{CORPUS, Request, Which},
};
use adapbridge_files::Files;
use js_sys::{Date, Math};
use leptos::{prelude::*, task::spawn_local};

use super::{Comparison, Phase};
use crate::{
    browser::{self, Picked},
    draft::{Own, fresh_number},
    error::PageError,
    estimate::supply,
    lock::Lock,
    run::{self, Run},
    store::{self, Kept},
    worker::{self, Worker},
};

impl Comparison {
    fn show(self, id: String, job: u32, files: Files, runs: Vec<Run>, setup: Option<Setup>) {
        self.clear();
        self.engine.update_value(|engine| {
            (engine.job, engine.files) = (job, files);
            engine.choice = setup.as_ref().map(|setup| setup.device).unwrap_or_default();
        });
        self.address.hold(&id);
        self.id.set(Some(id));
        self.setup.set(setup);
        self.runs.set(runs);
    }

    /// Puts a new comparison on screen and in storage.
    pub(super) async fn adopt(self, job: u32, files: Files, runs: Vec<Run>, setup: Option<Setup>) {
        let id = format!("{}-{}", Date::now() as u64, (Math::random() * 1e9) as u64);
        let lock = self.lock(&id, false).await;
        self.show(id, job, files.clone(), runs, setup);
        self.engine.write_value().lock = lock;
        // By then the phase is the new comparison's.
        spawn_local(async move {
            if self.which(0).job == job {
                self.keep(files);
            }
            self.persistent.set(store::ask_to_persist().await);
        });
    }

    async fn lock(self, id: &str, by_force: bool) -> Option<Lock> {
        let ours = Some(id.to_owned());
        let lost = move || {
            if self.id.get_untracked() == ours && self.engine.write_value().lock.take().is_some() {
                self.halt(PageError::OtherTab);
            }
        };
        Lock::take(id, by_force, lost).await
    }

    /// Gets the right to train the comparison, and what other tabs have added to it meanwhile.
    pub(super) async fn claim(self, by_force: bool) -> Result<(), PageError> {
        let unlocked = self.engine.read_value().lock.is_none();
        if let (true, Some(id)) = (unlocked, self.id.get_untracked()) {
            let lock = self.lock(&id, by_force).await.ok_or(PageError::OtherTab)?;
            let stored = store::load(&id).await.unwrap_or_default();
            self.engine.update_value(|engine| {
                engine.lock = Some(lock);
                engine.files.0.extend(stored.0);
            });
        }
        Ok(())
    }

    /// Takes the comparison from the tab that trains it.
    pub fn take_over(self) {
        self.arrive(None, async move {
            self.claim(true).await?;
            self.rest();
            self.resume();
            Ok(())
        });
    }

    /// Adds to the comparison's files. If storage fails, they are still here to go on with.
    pub(super) fn keep(self, mut changed: Files) {
        self.engine.write_value().files.0.extend(changed.0.clone());
        let locked = self.engine.read_value().lock.is_some();
        let (true, Some(id)) = (locked, self.id.get_untracked()) else { return };
        if self.unkept.read_untracked().is_some() {
            changed = self.files();
        }
        let kept = untrack(|| Kept {
            id,
            query: self.setup.get().map(|setup| setup.to_query()),
            title: self.title(),
            progress: self.progress(),
            running: self.phase.get() == Phase::Running,
            saved: Date::now() as u64,
            bytes: self.engine.read_value().files.bytes() as u64,
        });
        let whole = changed.0.len() == self.engine.read_value().files.0.len();
        spawn_local(async move {
            let failure = store::save(&kept, &changed).await.err();
            let news = (whole || failure.is_some()) && failure != self.unkept.get_untracked();
            if news && self.id.get_untracked().as_ref() == Some(&kept.id) {
                self.unkept.set(failure.clone());
            }
            if failure.is_none() {
                self.kept.update(|list| {
                    list.retain(|other| other.id != kept.id);
                    list.insert(0, kept);
                });
            }
        });
    }

    pub async fn list_kept(self) {
        self.kept.set(store::list().await.unwrap_or_default());
    }

    /// Fills the form from a link, and looks for a stored comparison to go with it. `opening` is
    /// for the link that the page was loaded with.
    pub fn follow(self, link: Option<Link>, opening: bool) {
        let link = link.filter(|link| !link.experiment.is_empty() || link.corpus.is_some());
        let error = link.as_ref().and_then(|link| self.draft.follow(link));
        let wanted = link.map(|_| self.draft.setup.get_untracked());
        let busy = matches!(self.phase.get_untracked(), Phase::Starting | Phase::Running);
        let is_other = wanted.as_ref().is_some_and(|setup| !untrack(|| self.has(setup)));
        // Runs that are on screen alone would be lost.
        let replace = is_other && !busy && self.unkept.read_untracked().is_none();
        let held = self.address.held().filter(|_| opening);
        if replace && !opening {
            self.reset();
        }
        if let Some(error) = error {
            self.report(error.into());
        } else if opening || replace {
            let restore = browser::spawn(self.restore(held, wanted));
            self.arriving.set_value(Some(restore));
        }
    }

    /// The comparison that this tab had on screen goes on as it was. Any other waits.
    async fn restore(self, held: Option<String>, wanted: Option<Setup>) {
        self.list_kept().await;
        let fits = |kept: &Kept| match (&held, &wanted) {
            (Some(id), _) => kept.id == *id,
            (None, None) => true,
            // Two corpora of one's own need not be the same.
            (None, Some(wanted)) => {
                wanted.data != OWN && setup_of(kept).is_some_and(|s| s.same_runs(wanted))
            }
        };
        let Some(kept) = self.kept.get_untracked().into_iter().find(fits) else { return };
        let opened = self.load(&kept, wanted.is_none_or(|setup| setup.data == OWN)).await;
        // A run that took the tab down before its first save must not do so again.
        let has_saved = self.runs.read_untracked().iter().any(|run| run.position.step > 0);
        match opened {
            Ok(()) if held.is_some() && kept.running && has_saved => self.resume(),
            Ok(()) => {}
            Err(error) => self.report(error),
        }
    }

    async fn load(self, kept: &Kept, fill_form: bool) -> Result<(), PageError> {
        let files = store::load(&kept.id).await?;
        let (runs, setup) = (run::read_all(&files).await?, setup_of(kept));
        let first =
            runs.first().ok_or_else(|| PageError::Other("those runs have been deleted".into()))?;
        if let (true, Some(setup)) = (fill_form, &setup) {
            let file = |name: &String| {
                Some(Picked { name: name.clone(), blob: files.get(CORPUS, name)?.clone() })
            };
            let own = Own::new(first.experiment.data.train.iter().filter_map(file).collect());
            if setup.data == OWN && own.names() != self.draft.own.read_untracked().names() {
                self.draft.own.set(own);
            }
            self.draft.setup.set(setup.clone());
        }
        self.show(kept.id.clone(), fresh_number(), files, runs, setup);
        self.rest();
        if self.phase.get_untracked() == Phase::Paused {
            self.claim(false).await?;
        }
        Ok(())
    }

    pub fn open(self, kept: Kept) {
        self.arrive(None, async move {
            let pairs = setup_of(&kept).map(|setup| setup.to_pairs()).unwrap_or_default();
            self.draft.own.set(Own::default());
            self.address.edit(|link| (link.experiment, link.corpus) = (pairs, None));
            self.load(&kept, true).await
        });
    }

    pub fn delete(self, id: String) {
        if self.id.get_untracked().as_ref() == Some(&id) {
            self.engine.write_value().lock = None;
            self.reset();
        }
        spawn_local(async move {
            let deleted = match Lock::take(&id, false, || ()).await {
                Some(_lock) => store::delete(&id).await,
                None => Err(PageError::Other(
                    "those runs are open in another tab; close it first".into(),
                )),
            };
            deleted.unwrap_or_else(|error| self.report(error));
            self.list_kept().await;
            // There may be room now.
            if self.unkept.read_untracked().is_some() {
                self.keep(Files::default());
            }
        });
    }

    /// Opens run folders, loose or zipped. Finished ones are scored at once.
    pub fn import(self, picked: Vec<Picked>) {
        self.arrive(None, async move {
            let mut given = Files::default();
            given.0.extend(picked.into_iter().map(|file| (file.name, file.blob)));
            let unpack = Request::Unpack { memory: browser::memory() };
            let (needs, mut files) = worker::clerk().await?.exchange(unpack, &given).await?;
            supply(&mut files, needs, None).await?;
            let (job, runs) = (fresh_number(), run::read_all(&files).await?);
            // Opening each checks it against its corpus before anything is replaced.
            let worker = Worker::start().await?;
            for which in (0..runs.len()).map(|run| Which { job, run }) {
                worker.exchange(Request::Open { which, gpu: false }, &files).await?;
                worker.send(&Request::Close(which), &Files::default());
            }
            self.address.edit(|link| (link.experiment, link.corpus) = (Vec::new(), None));
            self.adopt(job, files, runs, None).await;
            self.rest();
            self.hire(Some(worker));
            Ok(())
        });
    }
}

fn setup_of(kept: &Kept) -> Option<Setup> {
    Setup::from_query(kept.query.as_ref()?).ok()
}
