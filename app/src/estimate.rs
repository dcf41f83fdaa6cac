//! Getting a comparison ready, and telling how long it will take.

use std::cell::RefCell;

use adapbridge_app_shared::{
    link::{Setup, memory_needed},
    protocol::{CORPUS, Import, Request, Response, Which},
};
use adapbridge_files::Files;
use adapbridge_lab::experiment::{DeviceChoice, DeviceReport, shipped::Shipped};

use crate::{
    browser,
    draft::Inputs,
    error::PageError,
    run::{self, RunState},
    worker::{self, Worker, call, new_job},
};

/// More workers would crowd the page's own thread out, and each holds a corpus and a model.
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
    pub runs: Vec<RunState>,
    pub worker: Worker,
    pub device: DeviceReport,
    /// What the corpus reader kept and dropped.
    pub report: String,
}

/// A setup, and the fingerprint of the visitor's corpus if it reads one.
type Key = (Setup, u64);

thread_local! {
    /// The comparison that was timed last, which is the likeliest to be started.
    static LAST_PREPARED: RefCell<Option<Prepared>> = const { RefCell::new(None) };
    static TIMED: RefCell<Vec<(Key, Estimate)>> = const { RefCell::new(Vec::new()) };
}

/// Adds the corpora that a worker asked for. Those that do not ship are looked for in `folder`.
async fn add_corpora(
    files: &mut Files,
    names: Vec<String>,
    folder: Option<&str>,
) -> Result<(), PageError> {
    for name in names {
        let path = match (Shipped::find(std::slice::from_ref(&name)), folder) {
            (Some(shipped), _) => format!("corpora/{}", shipped.file()),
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

/// Makes comparisons of run folders, loose or zipped. Each comes with its files, and with its form's
/// settings if the page made it. Corpora that did not come along are looked for in `folder`.
pub async fn unpack(
    given: &Files,
    folder: Option<&str>,
) -> Result<Vec<(Files, Option<String>)>, PageError> {
    let unpack = Request::Unpack { memory: browser::memory() };
    let (Response::Unpacked(imports), all) =
        worker::utility().await?.exchange(unpack, given).await?
    else {
        return Err(PageError::NewRelease);
    };
    let mut comparisons = Vec::new();
    for (place, Import { needs, query }) in imports.into_iter().enumerate() {
        let mut files =
            Files(all.within(place).map(|(path, file)| (path.into(), file.clone())).collect());
        add_corpora(&mut files, needs, folder).await?;
        comparisons.push((files, query));
    }
    Ok(comparisons)
}

/// Chooses the device for a comparison. The worker is replaced if a trial on the GPU ended it.
pub async fn choose_device(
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

pub async fn prepare(Inputs { setup, corpus }: &Inputs) -> Result<Prepared, PageError> {
    let key = (setup.clone(), corpus.fingerprint);
    if let Some(last) =
        LAST_PREPARED.take().filter(|last| last.key == key && last.worker.is_alive())
    {
        return Ok(last);
    }
    let worker = Worker::start().await?;
    let (first, mut files) = (Which { job: new_job(), run: 0 }, Files::default());
    corpus.add_to(&mut files);
    let (setup_to_plan, own, memory) = (setup.clone(), corpus.names(), browser::memory());
    let plan = Request::Plan { job: first.job, setup: setup_to_plan, own, memory };
    let (Response::Needs(needs), planned) = worker.exchange(plan, &files).await? else {
        return Err(PageError::NewRelease);
    };
    files.0.extend(planned.0);
    add_corpora(&mut files, needs, None).await?;
    let read =
        call!(worker, Request::Read(first), &files, Response::Corpus { report, .. } => report);
    let report = read.map_err(|error| match error {
        PageError::Other(reason) => PageError::Corpus(reason),
        error => error,
    })?;
    let (worker, device) = choose_device(worker, first, &files, setup.device).await?;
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
pub fn at_once(runs: &[RunState], gpu: bool) -> usize {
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
        LAST_PREPARED.set(Some(self));
        Ok(estimate)
    }

    async fn seconds(&self) -> Result<f64, PageError> {
        let (samplers, gpu) = (run::names(&self.runs).len(), self.device.gpu);
        let (mut shared, mut sum, mut longest) = (0.0_f64, 0.0, 0.0_f64);
        for run in 0..samplers {
            let time = Request::Time { which: Which { job: self.job, run }, gpu };
            let (start, rest) = call!(self.worker, time, &self.files, Response::Seconds { start, rest } => (start, rest))?;
            (shared, sum, longest) = (shared.max(start), sum + rest, longest.max(rest));
        }
        let (mean, workers) = (sum / samplers as f64, at_once(&self.runs, gpu));
        let sharing = workers as f64 / if gpu { 1.0 } else { workers.min(browser::cores()) as f64 };
        let rounds = self.runs.len().div_ceil(workers) as f64;
        Ok(rounds * shared + longest.max(mean * sharing * rounds))
    }
}

/// How long a link's query on a shipped corpus would take here.
pub async fn estimate(query: &str) -> Result<Estimate, PageError> {
    prepare(&Inputs { setup: Setup::from_query(query)?, ..Inputs::default() })
        .await?
        .estimate()
        .await
}
