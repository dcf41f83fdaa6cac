//! Training: each worker takes runs off a queue and trains them.
//!
//! The page asks for each moment of training, and no timer is involved, so a hidden tab keeps its
//! pace and a sleeping computer goes on where it stopped.
//!
//! Runs that all train at once are kept within a moment's work of each other, and at a pause the
//! slower ones catch up. So a paused comparison has one step, at which its models can be compared.

use std::{cell::RefCell, collections::VecDeque};

use adapbridge_app_shared::protocol::{FAILURE, Request, Response, Which};
use adapbridge_files::{Files, blob};
use futures::{channel::oneshot, future::try_join_all};
use leptos::{prelude::*, task::spawn_local};

use super::{Busy, Comparison, Phase};
use crate::{
    browser::{self, now},
    checkpoints,
    error::PageError,
    estimate::{at_once, choose_device},
    run::{self, End},
    worker::{Worker, call},
};

const SECONDS_BETWEEN_DRAWINGS: f64 = 0.33;
/// A large model is saved more rarely, so that saving takes this share of the time at most.
const SECONDS_BETWEEN_SAVES: f64 = 3.0;
const SHARE_FOR_SAVING: f64 = 0.03;
/// A run may get this many requests' worth of steps ahead. With fewer, runs would take turns.
const STRIDES_AHEAD: u64 = 3;

impl Comparison {
    /// Starts training the unfinished runs. `first` is a worker that is ready.
    pub(super) fn start_training(self, first: Option<Worker>) {
        let single_steps = self.resources.read_value().single_steps;
        let training = browser::spawn(async move {
            match self.train_all(first, single_steps).await {
                Ok(()) => self.training_stopped(),
                Err(error) => self.stop_with_error(error),
            }
        });
        self.resources.write_value().training = Some(training);
    }

    fn training_stopped(self) {
        if self.phase.get_untracked() != Phase::Starting {
            self.set_stopped_phase();
        }
        self.store(Files::default());
    }

    /// Ends the workers, and goes back to the last save, from which Resume goes on.
    pub(super) fn stop_with_error(self, error: PageError) {
        let on_gpu = untrack(|| self.on_gpu());
        self.report(match error {
            // wgpu meets some losses of its device with a panic.
            PageError::Crashed(reason) if on_gpu => PageError::Device(reason),
            error => error,
        });
        let (job, files) = (self.which(0).job, self.files());
        self.resources.write_value().training = None;
        self.resources.write_value().workers.clear();
        self.training_stopped();
        spawn_local(async move {
            let saved = run::read_all(&files).await;
            let untouched =
                self.which(0).job == job && self.resources.read_value().training.is_none();
            if let (Ok(saved), true) = (saved, untouched) {
                self.runs.set(saved);
            }
        });
    }

    async fn train_all(self, first: Option<Worker>, single_steps: u64) -> Result<(), PageError> {
        let mut first = match first {
            Some(worker) => worker,
            None => {
                self.acquire_lock(false).await?;
                self.runs.set(run::read_all(&self.files()).await?);
                Worker::start().await?
            }
        };
        let gpu = match self.device.get_untracked() {
            Some(device) => device.gpu,
            None => {
                let (choice, device) = (self.resources.read_value().device_choice, self.device);
                let (worker, chosen) =
                    choose_device(first, self.which(0), &self.files(), choice).await?;
                let gpu = chosen.gpu;
                device.set(Some(chosen));
                first = worker;
                gpu
            }
        };
        self.find_followers(&first).await?;
        let (queue, count) = self.runs.with_untracked(|runs| {
            let queue: VecDeque<_> =
                (0..runs.len()).filter(|&run| runs[run].end.is_none()).collect();
            let count = at_once(runs, gpu).min(queue.len());
            (RefCell::new(queue), count)
        });
        let train_queue = async |number: usize| {
            // On a GPU all runs share one worker, and so one device and its shaders.
            let worker = if gpu || number == 0 { first.clone() } else { Worker::start().await? };
            let (mut last, mut steps_taken, next) =
                (None, single_steps, || queue.borrow_mut().pop_front());
            while let Some(run) = next() {
                if let Some(last) = last.replace(run) {
                    self.close_run(last, &worker);
                }
                match self.train_run(&worker, self.which(run), gpu, &mut steps_taken).await {
                    Err(PageError::Diverged(reason)) => {
                        for run in self.with_followers(run) {
                            self.mark_diverged(run, &worker, reason.clone()).await?;
                        }
                        self.release_followers(run);
                    }
                    result => result?,
                }
            }
            Ok(())
        };
        try_join_all((0..count).map(train_queue)).await.map(drop)
    }

    fn close_run(self, run: usize, worker: &Worker) {
        self.resources.write_value().workers.retain(|(open, _)| *open != run);
        worker.send(&Request::Close(self.which(run)), &Files::default());
    }

    /// Ends one run. The others go on, and its last sound checkpoint answers for it.
    async fn mark_diverged(
        self,
        run: usize,
        worker: &Worker,
        reason: String,
    ) -> Result<(), PageError> {
        self.close_run(run, worker);
        let mut files = Files::default();
        files.put(run, FAILURE, blob(reason));
        self.end_run(run, files, Vec::new()).await
    }

    async fn end_run(
        self,
        run: usize,
        files: Files,
        removed: Vec<String>,
    ) -> Result<(), PageError> {
        let end = run::read_end(&files, run).await?.ok_or(PageError::NewRelease)?;
        self.runs.update(|runs| {
            let run = &mut runs[run];
            match end {
                End::Finished(_) => run.saved_step = run.position.step,
                End::Failed(_) => run.position.step = run.saved_step,
            }
            run.end = Some(end);
        });
        self.wake_runs();
        checkpoints::close(|which| which == self.which(run));
        self.store_without(files, removed);
        Ok(())
    }

    async fn train_run(
        self,
        worker: &Worker,
        which: Which,
        gpu: bool,
        steps_taken: &mut u64,
    ) -> Result<(), PageError> {
        while self.follows(which.run) {
            self.wait().await;
            *steps_taken = self.resources.read_value().single_steps;
        }
        if self.runs.read_untracked()[which.run].end.is_some() {
            return Ok(());
        }
        let (mut busy, group) = (Busy::new(self.busy_tasks), self.with_followers(which.run));
        let open = Request::Open { which, followers: group[1..].to_vec(), gpu };
        let mut finished = self.request_progress(worker, which.run, open, &self.files()).await?;
        self.resources
            .write_value()
            .workers
            .extend(group.into_iter().map(|run| (run, worker.clone())));
        let (mut unsaved, mut save_at) = (false, now() + 1.0);
        while !finished {
            let running = self.phase.get_untracked() == Phase::Running;
            let once = *steps_taken < self.resources.read_value().single_steps;
            let (ahead, behind) = self.pace_of(which.run, gpu);
            let advances = once || if running { !ahead } else { behind };
            if unsaved && (now() >= save_at || !running && !advances) {
                self.runs.notify();
                let started = now();
                self.save(worker, which).await?;
                let wait = SECONDS_BETWEEN_SAVES.max((now() - started) / SHARE_FOR_SAVING);
                (unsaved, save_at) = (false, now() + wait);
            } else if advances {
                *steps_taken += u64::from(once);
                let advance = Request::Advance { which, once: once || !running };
                finished =
                    self.request_progress(worker, which.run, advance, &Files::default()).await?;
                unsaved = true;
            } else {
                drop(busy);
                self.wait().await;
                busy = Busy::new(self.busy_tasks);
            }
        }
        self.runs.notify();
        let (files, removed) =
            changes_from(worker, Request::Finish(which), &Files::default()).await?;
        self.end_run(which.run, files, removed).await
    }

    /// Waits until the phase changes or another run moves.
    async fn wait(self) {
        let (waker, woken) = oneshot::channel();
        self.resources.write_value().waiting.push(waker);
        _ = woken.await;
    }

    /// Whether a run is so far ahead that it should wait for the slowest, and whether it is a
    /// little behind the fastest and should catch up at a pause.
    fn pace_of(self, run: usize, gpu: bool) -> (bool, bool) {
        let (runs, stride) =
            (self.runs.read_untracked(), self.resources.read_value().longest_stride);
        let unfinished = runs.iter().filter(|run| run.end.is_none()).map(|run| run.position);
        let training = || unfinished.clone().filter(|at| at.step < at.steps).map(|at| at.step);
        let step = runs[run].position.step;
        let lead = step.saturating_sub(training().min().unwrap_or(step));
        let lag = training().max().unwrap_or(step).saturating_sub(step);
        // Where runs queue for workers, a worker that waited would delay the whole comparison.
        let together = at_once(&runs, gpu) == runs.len();
        let ahead = together && lead > STRIDES_AHEAD * stride;
        (ahead, (1..=(STRIDES_AHEAD + 1) * stride).contains(&lag))
    }

    pub(super) async fn save(self, worker: &Worker, which: Which) -> Result<(), PageError> {
        self.save_by(Request::Save(which), worker, which).await
    }

    /// Sends a `request` that saves a run and its followers, and stores what it changed.
    pub(super) async fn save_by(
        self,
        request: Request,
        worker: &Worker,
        which: Which,
    ) -> Result<(), PageError> {
        let group = self.with_followers(which.run);
        let (files, removed) = changes_from(worker, request, &Files::default()).await?;
        checkpoints::close(|open| open.job == which.job && group.contains(&open.run));
        if self.which(which.run) == which {
            self.runs.update_untracked(|runs| {
                group.iter().for_each(|&run| runs[run].saved_step = runs[run].position.step);
            });
            self.store_without(files, removed);
        }
        Ok(())
    }

    /// Sends a request, notes the step that the run has reached, and says whether it has made its last update.
    async fn request_progress(
        self,
        worker: &Worker,
        run: usize,
        request: Request,
        files: &Files,
    ) -> Result<bool, PageError> {
        let (position, records, finished, parts) = call!(worker, request, files,
            Response::At { position, records, finished, parts } => (position, records, finished, parts))?;
        let before = self.runs.read_untracked()[run].position.step;
        self.runs.update_untracked(|runs| {
            for run in self.with_followers(run) {
                records.iter().for_each(|record| runs[run].add(record.clone()));
                runs[run].position = position;
            }
        });
        if parts {
            self.part(worker, run).await?;
        }
        let mut resources = self.resources.write_value();
        resources.longest_stride =
            resources.longest_stride.max(position.step.saturating_sub(before));
        drop(resources);
        self.wake_runs();
        let due = now() >= self.resources.read_value().last_drawn + SECONDS_BETWEEN_DRAWINGS;
        if before == 0 || due {
            self.resources.write_value().last_drawn = now();
            self.runs.notify();
        }
        Ok(finished)
    }
}

/// The files that a request has written, and the paths of those that it has removed.
pub(super) async fn changes_from(
    worker: &Worker,
    request: Request,
    files: &Files,
) -> Result<(Files, Vec<String>), PageError> {
    match worker.exchange(request, files).await? {
        (Response::Saved { removed }, files) => Ok((files, removed)),
        _ => Err(PageError::NewRelease),
    }
}
