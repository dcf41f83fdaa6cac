//! The comparison on screen, and what the visitor's actions do to it.

mod exports;
mod opening;
mod sharing;
mod status;
mod storage;
mod training;
mod truth;

use std::time::Duration;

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
    browser, checkpoints,
    draft::{Draft, Inputs},
    error::PageError,
    estimate::{Prepared, prepare},
    kept::KeptList,
    lock::Lock,
    run::RunState,
    worker::Worker,
};

pub use truth::Candidate;

/// A comparison that leaves the screen has this long to save its latest steps.
const SECONDS_TO_SAVE: f64 = 5.0;

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub enum Phase {
    /// There are no runs.
    #[default]
    Idle,
    /// The comparison on screen is being replaced or cleared.
    Starting,
    Running,
    Paused,
    /// Every run has finished or diverged.
    Ended,
}

#[derive(Clone, Copy)]
pub struct Comparison {
    pub draft: Draft,
    pub kept: KeptList,
    /// All runs of the first seed come first, then those of the second, and so on.
    pub runs: RwSignal<Vec<RunState>>,
    pub phase: RwSignal<Phase>,
    pub error: RwSignal<Option<PageError>>,
    /// Why the latest save is not in the browser's storage.
    pub save_error: RwSignal<Option<PageError>>,
    pub device: RwSignal<Option<DeviceReport>>,
    /// The id under which the comparison on screen is stored.
    pub id: RwSignal<Option<String>>,
    /// Whether the browser has promised not to clear its storage.
    pub persistent: RwSignal<bool>,
    /// What made the runs on screen. Runs that came as files do not say.
    inputs: RwSignal<Option<Inputs>, LocalStorage>,
    /// What a comparison that is being prepared will be made from.
    starting: RwSignal<Option<Inputs>, LocalStorage>,
    /// How many runs are at work, and how many saves are being written.
    busy_tasks: RwSignal<usize>,
    address: Address,
    resources: StoredValue<Resources, LocalStorage>,
    /// The task that is about to replace the comparison on screen. Dropping it cancels that.
    replacement: StoredValue<Option<RemoteHandle<()>>, LocalStorage>,
}

/// What the comparison on screen holds that no view reads. Dropping it ends the workers.
#[derive(Default)]
struct Resources {
    job: u32,
    /// The comparison's files, as of each run's last save.
    files: Files,
    device_choice: DeviceChoice,
    lock: Option<Lock>,
    training: Option<RemoteHandle<()>>,
    /// The worker in which each run is open.
    workers: Vec<(usize, Worker)>,
    /// For each run, the later ones that it trains for until their samplers come on.
    followers: Vec<Vec<usize>>,
    /// How often One step has been pressed.
    single_steps: u64,
    /// The most steps that any run has made in answer to one request.
    longest_stride: u64,
    /// Whether the phase last changed because training was paused.
    pausing: bool,
    /// Runs that wait for the phase to change, or for another run to move. Clearing it wakes them.
    waiting: Vec<oneshot::Sender<()>>,
    /// When the views were last told of the runs' progress, in seconds since the page opened.
    last_drawn: f64,
}

/// Counts a task among the busy ones for as long as it lives.
struct Busy(RwSignal<usize>);

impl Busy {
    fn new(count: RwSignal<usize>) -> Self {
        *count.write() += 1;
        Self(count)
    }
}

impl Drop for Busy {
    fn drop(&mut self) {
        *self.0.write() -= 1;
    }
}

impl Comparison {
    pub fn new(address: Address) -> Self {
        Self {
            draft: Draft::new(),
            kept: KeptList::new(),
            runs: RwSignal::default(),
            phase: RwSignal::default(),
            error: RwSignal::default(),
            save_error: RwSignal::default(),
            device: RwSignal::default(),
            id: RwSignal::default(),
            persistent: RwSignal::default(),
            inputs: RwSignal::new_local(None),
            starting: RwSignal::new_local(None),
            busy_tasks: RwSignal::default(),
            address,
            resources: StoredValue::new_local(Resources::default()),
            replacement: StoredValue::new_local(None),
        }
    }

    pub fn get() -> Self {
        expect_context()
    }

    /// Whether the comparison that is starting, or else the one on screen, is this query's.
    pub fn is(self, query: &str) -> bool {
        Setup::from_query(query).is_ok_and(|setup| self.has(&Inputs { setup, ..Inputs::default() }))
    }

    /// Whether the comparison that is starting, or else the one on screen, has these inputs.
    pub fn has(self, inputs: &Inputs) -> bool {
        let (starting, shown) = (self.starting.read(), self.inputs.read());
        starting.as_ref().or(shown.as_ref()).is_some_and(|ours| ours.differences(inputs).is_empty())
    }

    /// What made the runs on screen, where the form now holds something else. It is `None` for
    /// runs that came as files.
    pub fn differences_from_form(self) -> Option<Vec<String>> {
        Some(self.inputs.read().as_ref()?.differences(&self.draft.inputs()))
    }

    /// Whether the address names another experiment than the one that made the runs. They may go
    /// on training, but their results must not be shown or handed in as that experiment's.
    pub fn is_in_background(self) -> bool {
        let link = self.address.link.read();
        self.id.read().is_some()
            && link.has_experiment()
            && !self.inputs.read().as_ref().is_some_and(|inputs| inputs.fits(&link))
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

    /// The form and the address take the query's experiment, unless they hold an exercise's.
    fn start_query(self, query: &str, phase: Phase) {
        let inputs = match Setup::from_query(query) {
            Ok(setup) => Inputs { setup, ..Inputs::default() },
            Err(error) => return self.report(error.into()),
        };
        let link = self.address.link.get_untracked();
        let in_form = link.question.is_none() || !link.has_experiment();
        if in_form {
            self.draft.fill(inputs.clone());
        }
        self.start_inputs(inputs, phase, in_form);
    }

    pub fn start_form(self) {
        self.start_inputs(untrack(|| self.draft.inputs()), Phase::Running, true);
    }

    /// Trains the comparison on screen again from step 0, whatever the form holds by now.
    pub fn start_again(self) {
        match self.inputs.get_untracked() {
            Some(inputs) => self.start_inputs(inputs, Phase::Running, false),
            None => self.start_form(),
        }
    }

    /// What is on screen stays there until the new comparison has passed its checks.
    fn start_inputs(self, inputs: Inputs, phase: Phase, in_address: bool) {
        self.replace(Some(inputs.clone()), async move {
            let Prepared { job, files, runs, worker, device, .. } = prepare(&inputs).await?;
            self.show_new(job, files, runs, Some(inputs.clone())).await;
            let link = self.address.link.get_untracked();
            if in_address && (link.view == View::Compare || link.has_experiment()) {
                self.address.set_experiment(Some(&inputs));
            }
            self.device.set(Some(device));
            self.set_phase(phase);
            self.start_training(Some(worker));
            Ok(())
        });
    }

    /// Pauses, and does the work of replacing the comparison on screen.
    fn replace(
        self,
        starting: Option<Inputs>,
        work: impl Future<Output = Result<(), PageError>> + 'static,
    ) {
        self.pause();
        self.error.set(None);
        self.starting.set(starting);
        self.set_phase(Phase::Starting);
        self.replacement.set_value(Some(browser::spawn(async move {
            let result = work.await;
            self.starting.set(None);
            if self.phase.get_untracked() == Phase::Starting {
                self.set_stopped_phase();
            }
            result.unwrap_or_else(|error| self.report(error));
        })));
    }

    pub fn pause(self) {
        if self.phase.get_untracked() == Phase::Running {
            self.set_phase(Phase::Paused);
            self.resources.write_value().pausing = true;
            self.store(Files::default());
        }
    }

    pub fn resume(self) {
        if self.phase.get_untracked() == Phase::Paused {
            self.continue_in(Phase::Running);
            self.store(Files::default());
        }
    }

    /// Makes exactly one update of each open run.
    pub fn step(self) {
        if matches!(self.phase.get_untracked(), Phase::Running | Phase::Paused) {
            self.continue_in(Phase::Paused);
            self.resources.write_value().single_steps += 1;
        }
    }

    fn continue_in(self, phase: Phase) {
        self.set_phase(phase);
        if self.resources.read_value().training.is_none() {
            self.error.set(None);
            self.start_training(None);
        }
    }

    pub fn resume_on_cpu(self) {
        self.draft.setup.write().device = DeviceChoice::Cpu;
        self.resources.write_value().device_choice = DeviceChoice::Cpu;
        self.error.set(None);
        if self.resources.read_value().training.is_none() {
            self.device.set(None);
            self.resume();
        }
    }

    /// Saves the runs and clears the screen. The form and the kept runs stay.
    pub fn reset(self) {
        self.replace(None, async move {
            self.close().await;
            Ok(())
        });
    }

    /// Lets the paused runs save their latest steps, then ends their workers and forgets them.
    async fn close(self) {
        let (job, deadline) = (self.which(0).job, browser::now() + SECONDS_TO_SAVE);
        while self.busy_tasks.get_untracked() > 0 && browser::now() < deadline {
            browser::sleep(Duration::from_millis(20)).await;
        }
        // Another comparison may have come on screen meanwhile.
        if self.which(0).job != job {
            return;
        }
        self.resources.set_value(Resources::default());
        checkpoints::close(|which| which.job == job);
        self.address.set_comparison_id("");
        self.runs.set(Vec::new());
        self.error.set(None);
        self.save_error.set(None);
        self.device.set(None);
        self.id.set(None);
        self.inputs.set(None);
    }

    fn set_phase(self, phase: Phase) {
        self.phase.set(phase);
        self.resources.write_value().pausing = false;
        self.wake_runs();
    }

    fn wake_runs(self) {
        self.resources.write_value().waiting.clear();
    }

    /// Sets the phase that the runs are in when nothing trains them.
    fn set_stopped_phase(self) {
        let phase = match &self.runs.read_untracked()[..] {
            [] => Phase::Idle,
            runs if runs.iter().all(|run| run.end.is_some()) => Phase::Ended,
            _ => Phase::Paused,
        };
        self.set_phase(phase);
    }

    pub fn which(self, run: usize) -> Which {
        Which { job: self.resources.read_value().job, run }
    }

    pub fn files(self) -> Files {
        self.resources.read_value().files.clone()
    }

    /// The worker in which a run is open.
    pub fn worker_of(self, run: usize) -> Option<Worker> {
        let workers = &self.resources.read_value().workers;
        let found = workers.iter().find(|(open, worker)| *open == run && worker.is_alive());
        found.map(|(_, worker)| worker.clone())
    }
}
