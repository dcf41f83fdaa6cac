//! Workers that take the runs off a queue and train them.
//!
//! The page asks for each moment of training, and no timer is involved, so a hidden tab keeps its
//! pace and a sleeping computer goes on where it stopped.

use std::{cell::RefCell, collections::VecDeque};

use adapbridge_app_shared::protocol::{FAILURE, Request, Response, Which};
use adapbridge_files::{Files, blob};
use futures::{channel::oneshot, future::try_join_all};
use leptos::{prelude::*, task::spawn_local};

use super::{Comparison, Phase};
use crate::{
    browser::{self, now},
    error::PageError,
    estimate::{at_once, choose},
    model, run,
    worker::{Worker, call},
};

const SECONDS_BETWEEN_DRAWINGS: f64 = 0.33;
/// A large model is saved more rarely, so that saving takes this share of the time at most.
const SECONDS_BETWEEN_SAVES: f64 = 3.0;
const SHARE_FOR_SAVING: f64 = 0.03;

impl Comparison {
    /// Starts training the unfinished runs. `first` is a worker that is ready.
    pub(super) fn hire(self, first: Option<Worker>) {
        let single_steps = self.engine.read_value().single_steps;
        let crew = browser::spawn(async move {
            match self.work(first, single_steps).await {
                Ok(()) => self.settle(),
                Err(error) => self.halt(error),
            }
        });
        self.engine.write_value().crew = Some(crew);
    }

    fn settle(self) {
        if self.phase.get_untracked() != Phase::Starting {
            self.rest();
        }
        self.keep(Files::default());
    }

    /// Ends the workers, and goes back to the last save, from which Resume goes on.
    pub(super) fn halt(self, error: PageError) {
        let on_gpu = untrack(|| self.on_gpu());
        self.report(match error {
            // wgpu meets some losses of its device with a panic.
            PageError::Crashed(reason) if on_gpu => PageError::Device(reason),
            error => error,
        });
        let (job, files) = (self.which(0).job, self.files());
        self.engine.write_value().crew = None;
        self.engine.write_value().hosts.clear();
        self.settle();
        spawn_local(async move {
            let saved = run::read_all(&files).await;
            let untouched = self.which(0).job == job && self.engine.read_value().crew.is_none();
            if let (Ok(saved), true) = (saved, untouched) {
                self.runs.set(saved);
            }
        });
    }

    async fn work(self, first: Option<Worker>, single_steps: u64) -> Result<(), PageError> {
        let mut first = match first {
            Some(worker) => worker,
            None => {
                self.claim(false).await?;
                self.runs.set(run::read_all(&self.files()).await?);
                Worker::start().await?
            }
        };
        let gpu = match self.device.get_untracked() {
            Some(device) => device.gpu,
            None => {
                let (choice, device) = (self.engine.read_value().choice, self.device);
                let (worker, chosen) = choose(first, self.which(0), &self.files(), choice).await?;
                let gpu = chosen.gpu;
                device.set(Some(chosen));
                first = worker;
                gpu
            }
        };
        let (queue, count) = self.runs.with_untracked(|runs| {
            let queue: VecDeque<_> =
                (0..runs.len()).filter(|&run| runs[run].end.is_none()).collect();
            let count = at_once(runs, gpu).min(queue.len());
            (RefCell::new(queue), count)
        });
        let hand = async |number: usize| {
            // On a GPU all runs share one worker, and so one device and its shaders.
            let worker = if gpu || number == 0 { first.clone() } else { Worker::start().await? };
            let (mut last, mut steps_taken, next) =
                (None, single_steps, || queue.borrow_mut().pop_front());
            while let Some(run) = next() {
                if let Some(last) = last.replace(run) {
                    self.vacate(last, &worker);
                }
                match self.train(&worker, self.which(run), gpu, &mut steps_taken).await {
                    Err(PageError::Diverged(reason)) => self.give_up(run, &worker, reason).await?,
                    result => result?,
                }
            }
            Ok(())
        };
        try_join_all((0..count).map(hand)).await.map(drop)
    }

    fn vacate(self, run: usize, worker: &Worker) {
        self.engine.write_value().hosts.retain(|(open, _)| *open != run);
        worker.send(&Request::Close(self.which(run)), &Files::default());
    }

    /// Ends one run. The others go on, and its last sound checkpoint answers for it.
    async fn give_up(self, run: usize, worker: &Worker, reason: String) -> Result<(), PageError> {
        self.vacate(run, worker);
        let mut files = Files::default();
        files.put(run, FAILURE, blob(reason));
        self.end(run, files).await
    }

    async fn end(self, run: usize, files: Files) -> Result<(), PageError> {
        let end = run::read_end(&files, run).await?.ok_or(PageError::NewRelease)?;
        self.runs.write()[run].end = Some(end);
        model::close(|which| which == self.which(run));
        self.keep(files);
        Ok(())
    }

    async fn train(
        self,
        worker: &Worker,
        which: Which,
        gpu: bool,
        steps_taken: &mut u64,
    ) -> Result<(), PageError> {
        let mut finished =
            self.hear(worker, which.run, Request::Open { which, gpu }, &self.files()).await?;
        self.engine.write_value().hosts.push((which.run, worker.clone()));
        let (mut unsaved, mut save_at) = (false, now() + 1.0);
        while !finished {
            let running = self.phase.get_untracked() == Phase::Running;
            let once = *steps_taken < self.engine.read_value().single_steps;
            if unsaved && (now() >= save_at || !running && !once) {
                let started = now();
                self.save(worker, which).await?;
                let wait = SECONDS_BETWEEN_SAVES.max((now() - started) / SHARE_FOR_SAVING);
                (unsaved, save_at) = (false, now() + wait);
            } else if running || once {
                *steps_taken += u64::from(once);
                let advance = Request::Advance { which, once };
                finished = self.hear(worker, which.run, advance, &Files::default()).await?;
                unsaved = true;
            } else {
                let (sleeper, woken) = oneshot::channel();
                self.engine.write_value().sleepers.push(sleeper);
                self.runs.notify();
                _ = woken.await;
            }
        }
        self.runs.notify();
        let (_, files) = worker.exchange(Request::Finish(which), &Files::default()).await?;
        self.end(which.run, files).await
    }

    pub(super) async fn save(self, worker: &Worker, which: Which) -> Result<(), PageError> {
        let (_, files) = worker.exchange(Request::Save(which), &Files::default()).await?;
        model::close(|open| open == which);
        if self.which(which.run) == which {
            self.keep(files);
        }
        Ok(())
    }

    /// Notes where a run stands after a request, and says whether it has made its last update.
    async fn hear(
        self,
        worker: &Worker,
        run: usize,
        request: Request,
        files: &Files,
    ) -> Result<bool, PageError> {
        let (position, records, finished) = call!(worker, request, files,
            Response::At { position, records, finished } => (position, records, finished))?;
        let first = self.runs.update_untracked(|runs| {
            records.into_iter().for_each(|record| runs[run].add(record));
            std::mem::replace(&mut runs[run].position, position).step == 0
        });
        let due = now() >= self.engine.read_value().shown + SECONDS_BETWEEN_DRAWINGS;
        if first || due || self.phase.get_untracked() != Phase::Running {
            self.engine.write_value().shown = now();
            self.runs.notify();
        }
        Ok(finished)
    }
}
