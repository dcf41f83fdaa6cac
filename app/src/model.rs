//! Sends read-only requests to a live or a recorded model.

use std::rc::Rc;

use adapbridge_app_shared::protocol::{Request, Response, SamplerSummary, Which};
use adapbridge_files::Files;
use adapbridge_lab::metrics::question::{Answer, Question};
use futures::{future::try_join, lock::Mutex};
use leptos::{prelude::*, task::spawn_local};

use crate::{
    browser, checkpoints,
    comparison::Comparison,
    error::PageError,
    estimate::unpack,
    worker::{self, Worker, call, new_job},
};

#[derive(Clone)]
pub enum Model {
    Run(Comparison, usize),
    /// A recorded model, by the name of its folder in `recorded/`.
    Recorded(String),
}

impl PartialEq for Model {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Run(_, one), Self::Run(_, other)) => one == other,
            (Self::Recorded(one), Self::Recorded(other)) => one == other,
            _ => false,
        }
    }
}

/// A recorded model that has been fetched: its folder's name, its job number and its files.
type Recorded = (String, u32, Files);

thread_local! {
    static RECORDED: Rc<Mutex<Vec<Recorded>>> = Rc::default();
}

impl Model {
    pub fn recorded(name: &str) -> Self {
        Self::Recorded(name.into())
    }

    pub async fn ask(&self, question: Question) -> Result<Answer, PageError> {
        let (worker, which) = self.open().await?;
        call!(worker, Request::Ask(which, question), &Files::default(), Response::Answer(a) => a)
    }

    async fn files(&self) -> Result<(Which, Files), PageError> {
        match self {
            Self::Run(comparison, run) => Ok((comparison.which(*run), comparison.files())),
            Self::Recorded(name) => recorded(name).await,
        }
    }

    /// Finds the worker that trains the model, or else opens its checkpoint in the utility worker.
    async fn open(&self) -> Result<(Worker, Which), PageError> {
        if let Self::Run(comparison, run) = *self
            && let Some(worker) = comparison.worker_of(run)
        {
            return Ok((worker, comparison.which(run)));
        }
        let (worker, (which, files)) = try_join(worker::utility(), self.files()).await?;
        checkpoints::open(&worker, which, &files).await?;
        Ok((worker, which))
    }
}

impl Comparison {
    pub fn model(self, run: usize) -> Model {
        Model::Run(self, run)
    }
}

async fn recorded(name: &str) -> Result<(Which, Files), PageError> {
    let known = RECORDED.with(Rc::clone);
    let mut known = known.lock().await;
    if let Some((_, job, files)) = known.iter().find(|(other, ..)| other == name) {
        return Ok((Which { job: *job, run: 0 }, files.clone()));
    }
    let (folder, mut given) = (format!("recorded/{name}"), Files::default());
    for file in ["model.safetensors", "tokenizer.json"] {
        given.put(name, file, browser::fetch_blob(&format!("{folder}/{file}")).await?);
    }
    let (files, _) = unpack(&given, Some(&folder)).await?.pop().ok_or(PageError::NewRelease)?;
    let job = new_job();
    known.push((name.into(), job, files.clone()));
    Ok((Which { job, run: 0 }, files))
}

/// The answer to a question that keeps changing. An old answer stays until the new one comes, and
/// goes if the new question fails.
#[derive(Clone, Copy)]
pub struct LatestAnswer {
    pub answer: RwSignal<Option<Answer>>,
    pub error: RwSignal<Option<PageError>>,
    pub busy: RwSignal<bool>,
}

/// Asks whenever `source` changes. One question is under way at a time and only the newest waits,
/// or fast typing would queue up work ahead of training.
pub fn latest(source: impl Fn() -> Option<(Model, Question)> + 'static) -> LatestAnswer {
    let latest = LatestAnswer {
        answer: RwSignal::new(None),
        error: RwSignal::new(None),
        busy: RwSignal::new(false),
    };
    let next = StoredValue::new(None::<(Model, Question)>);
    Effect::new(move || {
        next.set_value(source());
        if latest.busy.get_untracked() || next.read_value().is_none() {
            return;
        }
        latest.busy.set(true);
        // The view may be gone by the time that an answer comes.
        spawn_local(async move {
            while let Some((model, question)) = next.try_update_value(Option::take).flatten() {
                let answer = model.ask(question).await;
                latest.error.try_set(answer.as_ref().err().cloned());
                latest.answer.try_set(answer.ok());
            }
            latest.busy.try_set(false);
        });
    });
    latest
}

/// The registered samplers, which only a worker knows.
pub async fn samplers() -> Result<Vec<SamplerSummary>, PageError> {
    let worker = worker::utility().await?;
    call!(worker, Request::Samplers, &Files::default(), Response::Samplers(all) => all)
}
