//! The page's state, and what the visitor's actions and the workers' messages do to it.

use adapbridge_lab::{
    experiment::{DeviceChoice, Experiment},
    protocol::{DeviceReport, Request, Response, SamplerInfo},
};
use futures::future::{RemoteHandle, try_join_all};
use leptos::prelude::*;

use crate::{
    browser,
    error::PageError,
    form::Form,
    link,
    run::{self, End, Position, Run},
    worker::{self, Requests, Responses, Worker},
};

/// As many as the default comparison needs.
const SPARE_WORKERS: usize = 2;

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub enum Phase {
    #[default]
    Idle,
    Starting,
    Running,
    Paused,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Reply {
    pub text: String,
    pub step: u64,
}

/// `runs`, `positions` and `replies` have an entry for each sampler. They are apart because they
/// change at very different rates.
#[derive(Clone, Copy)]
pub struct Comparison {
    pub form: RwSignal<Form>,
    pub context: RwSignal<String>,
    pub phase: RwSignal<Phase>,
    pub error: RwSignal<Option<PageError>>,
    pub device: RwSignal<Option<DeviceReport>>,
    pub samplers: RwSignal<Vec<SamplerInfo>>,
    pub runs: RwSignal<Vec<Run>>,
    pub positions: RwSignal<Vec<Position>>,
    pub replies: RwSignal<Vec<Option<Reply>>>,
    tasks: StoredValue<Tasks, LocalStorage>,
}

/// Everything that holds a worker. Dropping any part closes its workers.
#[derive(Default)]
struct Tasks {
    spare: Option<RemoteHandle<Result<Vec<Worker>, PageError>>>,
    launch: Option<RemoteHandle<()>>,
    hosts: Vec<Host>,
}

/// The worker of one run. It outlives the run, to go on replying.
struct Host {
    requests: Requests,
    /// One question at a time, or fast typing would queue up work ahead of training.
    asking: bool,
    ask_again: bool,
    _listener: RemoteHandle<()>,
}

impl Comparison {
    pub fn new() -> Self {
        Self {
            form: RwSignal::default(),
            context: RwSignal::default(),
            phase: RwSignal::default(),
            error: RwSignal::default(),
            device: RwSignal::default(),
            samplers: RwSignal::default(),
            runs: RwSignal::default(),
            positions: RwSignal::default(),
            replies: RwSignal::default(),
            tasks: StoredValue::new_local(Tasks::default()),
        }
    }

    /// Takes the form from the address, if that has a query.
    pub fn follow_link(self) {
        let hash = browser::hash();
        browser::replace_hash(&link::redirect(&hash));
        if let Some((form, error)) = link::read(&hash) {
            self.form.set(form);
            self.reset();
            self.error.set(error.map(Into::into));
        }
    }

    /// Starts workers ahead of need, which also tells the device and the samplers.
    pub fn warm_up(self) {
        self.device.set(None);
        let device = self.form.read_untracked().device;
        let spare = browser::spawn(async move {
            let workers = self.with_workers(Vec::new(), SPARE_WORKERS, device).await;
            workers.inspect_err(|error| self.error.set(Some(error.clone())))
        });
        self.tasks.write_value().spare = Some(spare);
    }

    pub fn edit(self, field: &str, value: &str) {
        let result = self.form.write().set(field, value);
        self.error.set(result.err().map(Into::into));
        if field == "device" {
            self.warm_up();
        }
    }

    pub fn train(self) {
        self.error.set(None);
        self.phase.set(Phase::Starting);
        let launch = browser::spawn(async move {
            if let Err(error) = self.launch().await {
                self.error.set(Some(error));
                self.phase.set(Phase::Idle);
            }
        });
        self.tasks.write_value().launch = Some(launch);
    }

    pub fn pause_or_resume(self) {
        let (phase, request) = match self.phase.get_untracked() {
            Phase::Running => (Phase::Paused, Request::Pause),
            Phase::Paused => (Phase::Running, Request::Resume),
            Phase::Idle | Phase::Starting => return,
        };
        self.phase.set(phase);
        self.tasks.read_value().hosts.iter().for_each(|host| host.requests.send(&request));
        self.refresh_replies();
    }

    /// Closes every worker and forgets the runs. The form stays.
    pub fn reset(self) {
        self.tasks.set_value(Tasks::default());
        self.show_runs(&[]);
        self.error.set(None);
        self.phase.set(Phase::Idle);
        self.warm_up();
    }

    pub fn refresh_replies(self) {
        let count = self.tasks.read_value().hosts.len();
        (0..count).for_each(|index| self.ask(index));
    }

    /// The line in the element with role `status`.
    pub fn status(self) -> String {
        let (runs, positions) = (self.runs.read(), self.positions.read());
        let (run, position) = match (self.phase.get(), run::slowest(&runs, &positions)) {
            (Phase::Starting, _) => return "Preparing the corpus and the models…".into(),
            (_, None) => return "Nothing is running.".into(),
            (_, Some(slowest)) => slowest,
        };
        let step = format!("step {} of {}", position.step, position.steps);
        match self.phase.get() {
            Phase::Running => format!("{step} · {}", run::pace(run, position)),
            Phase::Paused => format!("Paused at {step}"),
            _ if matches!(run.end, Some(End::Finished(_))) => format!("Finished at {step}"),
            _ => format!("Stopped at {step}"),
        }
    }

    /// `workers`, and as many more as make `count`.
    async fn with_workers(
        self,
        mut workers: Vec<Worker>,
        count: usize,
        device: DeviceChoice,
    ) -> Result<Vec<Worker>, PageError> {
        worker::grow(&mut workers, count, device).await?;
        if let Some(worker) = workers.first() {
            self.device.set(Some(worker.device.clone()));
            self.samplers.set(worker.samplers.clone());
        }
        Ok(workers)
    }

    /// Earlier results stay until every worker has taken a step, since only a worker can tell
    /// that a sampler's setting is bad.
    async fn launch(self) -> Result<(), PageError> {
        let form = self.form.get_untracked();
        // Once the samplers are known, most mistakes can be told without waiting for a worker.
        if !self.samplers.read_untracked().is_empty() {
            form.experiments(&self.samplers.read_untracked())?;
        }
        let spare = self.tasks.write_value().spare.take();
        let mut workers = match spare {
            Some(spare) => spare.await.unwrap_or_default(),
            None => Vec::new(),
        };
        if workers.is_empty() {
            self.error.set(None);
            workers = self.with_workers(workers, 1, form.device).await?;
        }
        let experiments = form.experiments(&self.samplers.read_untracked())?;
        let workers = self.with_workers(workers, experiments.len(), form.device).await?;
        let corpus = browser::fetch(&format!("corpora/{}.tsv", form.corpus.name)).await?;
        let corpus = String::from_utf8_lossy(&corpus);
        let begun = workers.into_iter().zip(&experiments);
        let begun =
            try_join_all(begun.map(|(w, experiment)| begin(w, experiment, &corpus))).await?;

        browser::replace_hash(&link::write(&form));
        self.show_runs(&experiments);
        self.phase.set(Phase::Running);
        let hosts = begun.into_iter().enumerate().map(|(index, (worker, early))| Host {
            requests: worker.requests,
            asking: false,
            ask_again: false,
            _listener: browser::spawn(self.listen(index, early, worker.responses)),
        });
        self.tasks.write_value().hosts = hosts.collect();
        self.refresh_replies();
        Ok(())
    }

    fn show_runs(self, experiments: &[Experiment]) {
        let run = |e: &Experiment| Run { sampler: e.sampler.name.clone(), ..Run::default() };
        self.runs.set(experiments.iter().map(run).collect());
        self.positions.set(vec![Position::default(); experiments.len()]);
        self.replies.set(vec![None; experiments.len()]);
    }

    async fn listen(self, index: usize, early: Vec<Response>, mut responses: Responses) {
        early.into_iter().for_each(|response| self.receive(index, response));
        while let Some(response) = responses.next().await {
            self.receive(index, response);
        }
    }

    fn receive(self, index: usize, response: Response) {
        match response {
            Response::Ready { .. } => {}
            Response::Step { step, steps } => {
                self.positions.write()[index] = Position { step, steps }
            }
            Response::Record(record) => self.runs.write()[index].records.push(record),
            Response::Reply { reply, step, .. } => {
                self.replies.write()[index] = Some(Reply { text: reply, step });
                let again = {
                    let host = &mut self.tasks.write_value().hosts[index];
                    host.asking = false;
                    std::mem::take(&mut host.ask_again)
                };
                if again {
                    self.ask(index);
                }
            }
            Response::Finished(outcome) => {
                self.end(index, End::Finished(outcome));
                self.ask(index);
            }
            Response::Failed(reason) => {
                let sampler = self.runs.read_untracked()[index].sampler.clone();
                self.error.set(Some(PageError::Run { sampler, reason }));
                self.end(index, End::Failed);
            }
        }
    }

    /// A run ends once: a reply that fails afterwards takes no result with it.
    fn end(self, index: usize, end: End) {
        self.runs.write()[index].end.get_or_insert(end);
        let all_ended = self.runs.read_untracked().iter().all(|run| run.end.is_some());
        if all_ended && self.phase.get_untracked() != Phase::Starting {
            self.phase.set(Phase::Idle);
        }
    }

    fn ask(self, index: usize) {
        let host = &mut self.tasks.write_value().hosts[index];
        if host.asking {
            host.ask_again = true;
        } else {
            host.asking = true;
            host.requests.send(&Request::Reply { context: self.context.get_untracked() });
        }
    }
}

/// Starts a run, and returns what its worker said up to its first step.
async fn begin(
    mut worker: Worker,
    experiment: &Experiment,
    corpus: &str,
) -> Result<(Worker, Vec<Response>), PageError> {
    let sampler = experiment.sampler.name.clone();
    let experiment = Box::new(experiment.clone());
    worker.requests.send(&Request::Train { experiment, corpus: corpus.into() });
    let mut early = Vec::new();
    while !matches!(early.last(), Some(Response::Step { .. } | Response::Finished(_))) {
        match worker.responses.next().await.ok_or(PageError::WorkerMismatch)? {
            Response::Failed(reason) => return Err(PageError::Run { sampler, reason }),
            response => early.push(response),
        }
    }
    Ok((worker, early))
}
