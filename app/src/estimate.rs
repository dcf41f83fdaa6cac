//! Getting a comparison ready, and telling how long it will take.

use std::cell::RefCell;

use adapbridge_app_shared::{
    link::{Setup, memory_needed},
    protocol::{CORPUS, Request, Response, Which},
};
use adapbridge_files::Files;
use adapbridge_lab::experiment::{DeviceChoice, DeviceReport, shipped::Shipped};

use crate::{
    browser,
    draft::{Own, fresh_number},
    error::PageError,
    run::{self, Run},
    worker::{Worker, call},
};

/// More would crowd the page's own thread out, and each holds a corpus and a model.
const MOST_WORKERS: usize = 16;

#[derive(Debug, Clone, PartialEq)]
pub struct Estimate {
    pub seconds: f64,
    pub device: DeviceReport,
}

/// A checked comparison, and a worker that has read its corpus.
pub struct Prepared {
    key: Key,
    pub job: u32,
    pub files: Files,
    pub runs: Vec<Run>,
    pub worker: Worker,
    pub device: DeviceReport,
    /// The reader's.
    pub report: String,
}

/// A setup, and the number of its own corpus.
type Key = (Setup, u32);

thread_local! {
    /// The last one timed, which is the likeliest to be started.
    static SPARE: RefCell<Option<Prepared>> = const { RefCell::new(None) };
    static TIMED: RefCell<Vec<(Key, Estimate)>> = const { RefCell::new(Vec::new()) };
}

/// Adds the corpora that a worker asked for. Those that do not ship are looked for in `folder`.
pub async fn supply(
    files: &mut Files,
    needs: Response,
    folder: Option<&str>,
) -> Result<(), PageError> {
    let Response::Needs(names) = needs else { return Err(PageError::NewRelease) };
    for name in names {
        let path = match (Shipped::find(std::slice::from_ref(&name)), folder) {
            (Some(_), _) => format!("corpora/{name}.tsv"),
            (None, Some(folder)) => {
                format!("{folder}/{}", name.rsplit('/').next().unwrap_or(&name))
            }
            (None, None) => {
                let missing = format!("the run reads {name}: give that file together with the run");
                return Err(PageError::Other(missing));
            }
        };
        files.put(CORPUS, &name, browser::fetch_blob(&path).await?);
    }
    Ok(())
}

/// The device for a comparison, and a worker to go on with.
pub async fn choose(
    worker: Worker,
    which: Which,
    files: &Files,
    choice: DeviceChoice,
) -> Result<(Worker, DeviceReport), PageError> {
    match call!(worker, Request::Choose(which, choice), files, Response::Device(device) => device) {
        Err(error) if choice == DeviceChoice::Auto && !worker.is_alive() => Ok((
            Worker::start().await?,
            DeviceReport::cpu(format!("the GPU failed a trial ({error})")),
        )),
        chosen => Ok((worker, chosen?)),
    }
}

pub async fn prepare(setup: &Setup, own: &Own) -> Result<Prepared, PageError> {
    let key = (setup.clone(), own.number);
    if let Some(spare) = SPARE.take().filter(|spare| spare.key == key && spare.worker.is_alive()) {
        return Ok(spare);
    }
    let worker = Worker::start().await?;
    let plan = Request::Plan { setup: setup.clone(), own: own.names(), memory: browser::memory() };
    let (needs, mut files) = worker.exchange(plan, &Files::default()).await?;
    own.add_to(&mut files);
    supply(&mut files, needs, None).await?;
    let first = Which { job: fresh_number(), run: 0 };
    let report =
        call!(worker, Request::Read(first), &files, Response::Corpus { report, .. } => report)?;
    let (worker, device) = choose(worker, first, &files, setup.device).await?;
    Ok(Prepared {
        key,
        job: first.job,
        runs: run::read_all(&files).await?,
        files,
        worker,
        device,
        report,
    })
}

/// How many runs train at once. All of a seed's do, even on fewer cores, so that they race.
pub fn at_once(runs: &[Run], gpu: bool) -> usize {
    let wanted = run::names(runs).len().max(if gpu { 1 } else { browser::cores() });
    let largest = runs.iter().map(|run| memory_needed(&run.experiment)).max().unwrap_or(1);
    let fit = (browser::memory() / largest).min(MOST_WORKERS as u64) as usize;
    wanted.min(fit).min(runs.len()).max(1)
}

impl Prepared {
    /// Times a few steps of each sampler.
    pub async fn estimate(self) -> Result<Estimate, PageError> {
        let known =
            TIMED.with_borrow(|timed| timed.iter().find(|(key, _)| *key == self.key).cloned());
        let estimate = match known {
            Some((_, estimate)) => estimate,
            None => {
                let estimate =
                    Estimate { seconds: self.seconds().await?, device: self.device.clone() };
                TIMED.with_borrow_mut(|timed| timed.push((self.key.clone(), estimate.clone())));
                estimate
            }
        };
        SPARE.set(Some(self));
        Ok(estimate)
    }

    async fn seconds(&self) -> Result<f64, PageError> {
        let (samplers, gpu) = (run::names(&self.runs).len(), self.device.gpu);
        let (mut sum, mut longest) = (0.0, 0.0_f64);
        for run in 0..samplers {
            let time = Request::Time { which: Which { job: self.job, run }, gpu };
            let seconds = call!(self.worker, time, &self.files, Response::Seconds(s) => s)?;
            (sum, longest) = (sum + seconds, longest.max(seconds));
        }
        let (mean, workers) = (sum / samplers as f64, at_once(&self.runs, gpu));
        let sharing = workers as f64 / if gpu { 1.0 } else { workers.min(browser::cores()) as f64 };
        Ok(longest.max(mean * sharing * self.runs.len().div_ceil(workers) as f64))
    }
}

/// How long a link's query on a shipped corpus would take here.
pub async fn estimate(query: &str) -> Result<Estimate, PageError> {
    prepare(&Setup::from_query(query)?, &Own::default()).await?.estimate().await
}
