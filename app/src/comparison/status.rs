//! Where the comparison stands, in words and as a share.

use leptos::prelude::*;

use super::{Comparison, Phase};
use crate::{
    estimate::at_once,
    run::{self, Position, Run},
};

impl Comparison {
    pub(super) fn on_gpu(self) -> bool {
        self.device.read().as_ref().is_some_and(|device| device.gpu)
    }

    /// The run that the others wait for: the furthest behind of those whose turn it is.
    fn slowest(self, runs: &[Run]) -> Option<&Run> {
        let open = runs.iter().filter(|run| run.end.is_none()).take(at_once(runs, self.on_gpu()));
        let ended = || runs.iter().min_by_key(|run| (run.outcome().is_none(), run.position));
        open.min_by_key(|run| run.position).or_else(ended)
    }

    pub fn title(self) -> String {
        let runs = self.runs.read();
        let Some(first) = runs.first() else { return String::new() };
        let names = run::names(&runs);
        let seeds = match runs.len() / names.len() {
            1 => format!("seed {}", first.experiment.seed),
            count => format!("{count} seeds"),
        };
        format!("{} on {}, {seeds}", names.join(", "), first.experiment.data.train.join(" and "))
    }

    /// `step N of M`, and how many runs are done if some wait their turn.
    pub(super) fn progress(self) -> String {
        let runs = self.runs.read();
        let Position { step, steps } =
            self.slowest(&runs).map(|run| run.position).unwrap_or_default();
        let done = runs.iter().filter(|run| run.end.is_some()).count();
        let of = if steps > 0 { format!(" of {steps}") } else { String::new() };
        match run::names(&runs).len() < runs.len() && done < runs.len() {
            true => format!("step {step}{of} · {done} of {} runs done", runs.len()),
            false => format!("step {step}{of}"),
        }
    }

    /// The line in the element with role `status`.
    pub fn status(self) -> String {
        match self.phase.get() {
            Phase::Idle => "Nothing is running.".into(),
            Phase::Starting => "Preparing the corpus and the models…".into(),
            Phase::Running => format!("{} · {}", self.progress(), self.pace()),
            Phase::Paused => format!("Paused at {}", self.progress()),
            Phase::Ended if self.runs.read().iter().any(|run| run.outcome().is_some()) => {
                format!("Finished at {}", self.progress())
            }
            Phase::Ended => format!("Stopped at {}", self.progress()),
        }
    }

    pub fn share_done(self) -> f64 {
        let share = |run: &Run| match run.end {
            Some(_) => 1.0,
            None => run.position.step as f64 / run.position.steps.max(1) as f64,
        };
        let runs = self.runs.read();
        runs.iter().map(share).sum::<f64>() / runs.len().max(1) as f64
    }

    fn pace(self) -> String {
        let runs = self.runs.read();
        let Some(slowest) = self.slowest(&runs) else { return String::new() };
        let Position { step, steps } = slowest.position;
        if steps > 0 && step >= steps {
            return "scoring the test set".into();
        }
        let Some((speed, pace)) = slowest.tokens_per_second().zip(slowest.seconds_a_step()) else {
            return "measuring speed".into();
        };
        let left = |run: &Run| {
            run.seconds_a_step().unwrap_or(pace) * steps.saturating_sub(run.position.step) as f64
        };
        let lefts = || runs.iter().filter(|run| run.end.is_none()).map(left);
        // Runs take turns on a GPU, and each counts only its own.
        let together = if self.on_gpu() { 1 } else { at_once(&runs, false) };
        let left = lefts().fold(lefts().sum::<f64>() / together as f64, f64::max);
        format!("{speed:.0} tokens/s · {} left", run::duration(left))
    }
}
