//! How far the comparison has come, in words and as a share.

use adapbridge_lab::corpus;
use leptos::prelude::*;

use super::{Comparison, Phase};
use crate::{
    estimate::at_once,
    run::{self, Position, RunState},
};

impl Comparison {
    pub(super) fn on_gpu(self) -> bool {
        self.device.read().as_ref().is_some_and(|device| device.gpu)
    }

    /// The runs that the status is about: those whose turn it is to train, or at the end those
    /// that finished, or else those that diverged.
    fn current(self, runs: &[RunState]) -> Vec<&RunState> {
        let unfinished = runs.iter().filter(|run| run.end.is_none());
        let choices: [Vec<_>; 3] = [
            unfinished.take(at_once(runs, self.on_gpu())).collect(),
            runs.iter().filter(|run| run.outcome().is_some()).collect(),
            runs.iter().collect(),
        ];
        choices.into_iter().find(|runs| !runs.is_empty()).unwrap_or_default()
    }

    pub fn title(self) -> String {
        let runs = self.runs.read();
        let Some(first) = runs.first() else { return String::new() };
        let names = run::names(&runs);
        let seeds = match runs.len() / names.len() {
            1 => format!("seed {}", first.experiment.seed),
            count => format!("{count} seeds"),
        };
        format!("{} on {}, {seeds}", names.join(", "), corpus::label(&first.experiment.data.train))
    }

    /// How far the runs had come at their last saves, which is where they open again.
    pub(super) fn saved_progress(self) -> String {
        self.progress(|run| run.saved_step, true)
    }

    /// `step N of M`, and how many runs are done if some wait their turn. Runs at different steps
    /// give `step N to K of M` if `with_range`, and otherwise the slowest one's step.
    fn progress(self, step_of: fn(&RunState) -> u64, with_range: bool) -> String {
        let runs = self.runs.read();
        let current = self.current(&runs);
        let reached = || current.iter().map(|run| step_of(run));
        let step = match reached().min().zip(reached().max()).unwrap_or_default() {
            (least, most) if with_range && least < most => format!("{least} to {most}"),
            (least, _) => least.to_string(),
        };
        let steps = current.iter().map(|run| run.position.steps).max().unwrap_or_default();
        let done = runs.iter().filter(|run| run.end.is_some()).count();
        let of = if steps > 0 { format!(" of {steps}") } else { String::new() };
        match run::names(&runs).len() < runs.len() && done < runs.len() {
            true => format!("step {step}{of} · {done} of {} runs done", runs.len()),
            false => format!("step {step}{of}"),
        }
    }

    /// The status line under the buttons.
    pub fn status(self) -> String {
        let phase = self.phase.get();
        let progress = self.progress(|run| run.position.step, phase != Phase::Running);
        let pausing = self.resources.read_value().pausing;
        match phase {
            Phase::Idle => "Nothing is running.".into(),
            Phase::Starting if self.is_preparing() => "Preparing the corpus and the models…".into(),
            Phase::Starting => "One moment…".into(),
            Phase::Running => format!("{progress} · {}", self.pace()),
            Phase::Paused if pausing && self.busy_tasks.get() > 0 => "Pausing…".into(),
            Phase::Paused => format!("Paused at {progress}"),
            // A visitor who reads "Finished" may close the tab at once.
            Phase::Ended if self.busy_tasks.get() > 0 => format!("Saving at {progress}…"),
            Phase::Ended if self.runs.read().iter().any(|run| run.outcome().is_some()) => {
                format!("Finished at {progress}")
            }
            Phase::Ended => format!("Stopped at {progress}"),
        }
    }

    /// Whether a new comparison is being made ready to train.
    pub fn is_preparing(self) -> bool {
        self.starting.read().is_some()
    }

    pub fn share_done(self) -> f64 {
        let share = |run: &RunState| match run.end {
            Some(_) => 1.0,
            None => run.position.step as f64 / run.position.steps.max(1) as f64,
        };
        let runs = self.runs.read();
        runs.iter().map(share).sum::<f64>() / runs.len().max(1) as f64
    }

    fn pace(self) -> String {
        let runs = self.runs.read();
        let slowest = self.current(&runs).into_iter().min_by_key(|run| run.position);
        let Some(slowest) = slowest else { return String::new() };
        let Position { step, steps } = slowest.position;
        if steps > 0 && step >= steps {
            return "scoring the test set".into();
        }
        let Some((speed, pace)) = slowest.tokens_per_second().zip(slowest.seconds_a_step()) else {
            return "measuring speed".into();
        };
        let left = |run: &RunState| {
            run.seconds_a_step().unwrap_or(pace) * steps.saturating_sub(run.position.step) as f64
        };
        let lefts = || runs.iter().filter(|run| run.end.is_none()).map(left);
        // Runs take turns on a GPU, and each counts only its own time.
        let together = if self.on_gpu() { 1 } else { at_once(&runs, false) };
        let left = lefts().fold(lefts().sum::<f64>() / together as f64, f64::max);
        format!("{speed:.0} tokens/s · {} left", run::duration(left))
    }
}
