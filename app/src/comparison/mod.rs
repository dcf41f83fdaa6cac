//! The comparison on screen, and what the visitor's actions do to it.

mod crew;
mod exports;
mod keeping;
mod status;

use adapbridge_app_shared::{
    link::{Setup, View},
    protocol::Which,
};
use adapbridge_files::Files;
use adapbridge_lab::experiment::{DeviceChoice, DeviceReport};
use futures::{channel::oneshot, future::RemoteHandle};
use leptos::prelude::*;

use crate::{
    address::Address,
    browser,
    draft::Draft,
    error::PageError,
    estimate::{Prepared, prepare},
    lock::Lock,
    model::{self, Model},
    run::Run,
    store::Kept,
    worker::Worker,
};

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub enum Phase {
    /// There are no runs.
    #[default]
    Idle,
    Starting,
    Running,
    Paused,
    /// Every run has finished or diverged.
    Ended,
}

#[derive(Clone, Copy)]
pub struct Comparison {
    pub draft: Draft,
    /// Seed by seed.
    pub runs: RwSignal<Vec<Run>>,
    pub phase: RwSignal<Phase>,
    pub error: RwSignal<Option<PageError>>,
    /// Why the latest save is not in the browser's storage.
    pub unkept: RwSignal<Option<PageError>>,
    pub device: RwSignal<Option<DeviceReport>>,
    /// The id of the comparison on screen.
    pub id: RwSignal<Option<String>>,
    /// Every stored comparison, the latest first.
    pub kept: RwSignal<Vec<Kept>>,
    /// The browser has promised not to clear them.
    pub persistent: RwSignal<bool>,
    /// Of the comparison on screen, and of one that is starting.
    setup: RwSignal<Option<Setup>>,
    starting: RwSignal<Option<Setup>>,
    address: Address,
    engine: StoredValue<Engine, LocalStorage>,
    /// Whatever is about to replace the comparison on screen.
    arriving: StoredValue<Option<RemoteHandle<()>>, LocalStorage>,
}

/// All that belongs to the comparison on screen. Dropping it ends its workers.
#[derive(Default)]
struct Engine {
    job: u32,
    /// As of each run's last save.
    files: Files,
    choice: DeviceChoice,
    lock: Option<Lock>,
    crew: Option<RemoteHandle<()>>,
    /// The worker in which each run is open.
    hosts: Vec<(usize, Worker)>,
    /// How often one step has been asked for.
    single_steps: u64,
    /// Runs that wait for the phase to change.
    sleepers: Vec<oneshot::Sender<()>>,
    /// When the views last heard of the runs.
    shown: f64,
}

impl Comparison {
    pub fn new(address: Address) -> Self {
        Self {
            draft: Draft::new(),
            runs: RwSignal::default(),
            phase: RwSignal::default(),
            error: RwSignal::default(),
            unkept: RwSignal::default(),
            device: RwSignal::default(),
            id: RwSignal::default(),
            kept: RwSignal::default(),
            persistent: RwSignal::default(),
            setup: RwSignal::default(),
            starting: RwSignal::default(),
            address,
            engine: StoredValue::new_local(Engine::default()),
            arriving: StoredValue::new_local(None),
        }
    }

    pub fn get() -> Self {
        expect_context()
    }

    /// Whether the comparison that is starting, or else the one on screen, is this query's.
    pub fn is(self, query: &str) -> bool {
        Setup::from_query(query).is_ok_and(|setup| self.has(&setup))
    }

    pub fn has(self, setup: &Setup) -> bool {
        self.starting.get().or_else(|| self.setup.get()).is_some_and(|ours| ours.same_runs(setup))
    }

    pub fn model(self, run: usize) -> Model {
        Model::Run(self, run)
    }

    pub fn report(self, error: PageError) {
        self.error.set(Some(error));
    }

    pub fn start(self, query: &str) {
        self.start_query(query, Phase::Running);
    }

    pub fn start_paused(self, query: &str) {
        self.start_query(query, Phase::Paused);
    }

    fn start_query(self, query: &str, phase: Phase) {
        match Setup::from_query(query) {
            Ok(setup) => {
                self.draft.setup.set(setup);
                self.start_draft(phase);
            }
            Err(error) => self.report(error.into()),
        }
    }

    /// What is on screen stays there until the new comparison has passed its checks.
    pub fn start_draft(self, phase: Phase) {
        let setup = self.draft.setup.get_untracked();
        let own = self.draft.corpus_of(&setup);
        self.arrive(Some(setup.clone()), async move {
            let Prepared { job, files, runs, worker, device, .. } = prepare(&setup, &own).await?;
            self.address.edit(|link| {
                if link.view == View::Compare || !link.experiment.is_empty() {
                    link.experiment = setup.to_pairs();
                    link.corpus.take_if(|text| Some(&*text) != own.pasted.as_ref());
                }
            });
            self.adopt(job, files, runs, Some(setup)).await;
            self.device.set(Some(device));
            self.enter(phase);
            self.hire(Some(worker));
            Ok(())
        });
    }

    /// Pauses, and does the work of bringing another comparison on screen.
    fn arrive(
        self,
        setup: Option<Setup>,
        work: impl Future<Output = Result<(), PageError>> + 'static,
    ) {
        self.error.set(None);
        self.starting.set(setup);
        self.enter(Phase::Starting);
        self.arriving.set_value(Some(browser::spawn(async move {
            let result = work.await;
            self.starting.set(None);
            if self.phase.get_untracked() == Phase::Starting {
                self.rest();
            }
            result.unwrap_or_else(|error| self.report(error));
        })));
    }

    pub fn pause(self) {
        if self.phase.get_untracked() == Phase::Running {
            self.enter(Phase::Paused);
            self.keep(Files::default());
        }
    }

    pub fn resume(self) {
        if self.phase.get_untracked() == Phase::Paused {
            self.go_on(Phase::Running);
            self.keep(Files::default());
        }
    }

    /// Exactly one update of each open run.
    pub fn step(self) {
        if matches!(self.phase.get_untracked(), Phase::Running | Phase::Paused) {
            self.go_on(Phase::Paused);
            self.engine.write_value().single_steps += 1;
        }
    }

    fn go_on(self, phase: Phase) {
        self.enter(phase);
        if self.engine.read_value().crew.is_none() {
            self.error.set(None);
            self.hire(None);
        }
    }

    pub fn resume_on_cpu(self) {
        self.draft.setup.write().device = DeviceChoice::Cpu;
        self.engine.write_value().choice = DeviceChoice::Cpu;
        self.error.set(None);
        if self.engine.read_value().crew.is_none() {
            self.device.set(None);
            self.resume();
        }
    }

    /// Ends the workers and clears the screen. The form and the stored runs stay.
    pub fn reset(self) {
        self.pause();
        self.arriving.set_value(None);
        self.starting.set(None);
        self.clear();
        self.address.hold("");
        self.rest();
    }

    fn clear(self) {
        let Engine { job, .. } = std::mem::take(&mut *self.engine.write_value());
        model::close(|which| which.job == job);
        self.runs.set(Vec::new());
        self.error.set(None);
        self.unkept.set(None);
        self.device.set(None);
        self.id.set(None);
        self.setup.set(None);
    }

    fn enter(self, phase: Phase) {
        self.phase.set(phase);
        self.engine.write_value().sleepers.clear();
    }

    /// Enters the phase that the runs are in when nothing trains them.
    fn rest(self) {
        let phase = match &self.runs.read_untracked()[..] {
            [] => Phase::Idle,
            runs if runs.iter().all(|run| run.end.is_some()) => Phase::Ended,
            _ => Phase::Paused,
        };
        self.enter(phase);
    }

    pub fn which(self, run: usize) -> Which {
        Which { job: self.engine.read_value().job, run }
    }

    pub fn files(self) -> Files {
        self.engine.read_value().files.clone()
    }

    pub fn host(self, run: usize) -> Option<Worker> {
        let hosts = &self.engine.read_value().hosts;
        hosts
            .iter()
            .find(|(open, worker)| *open == run && worker.is_alive())
            .map(|host| host.1.clone())
    }
}
