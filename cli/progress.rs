//! Loss, speed and time left: a bar on a terminal, and a line now and then in a log.

use std::{
    collections::HashMap,
    ops::Range,
    time::{Duration, Instant},
};

use adapbridge_engine::{Engine, Job, comparison::Schedule};
use adapbridge_lab::event::{Event, Record};
use adapbridge_model::{Costs, Device};
use anyhow::Result;
use indicatif::{HumanDuration, ProgressBar, ProgressStyle};

use crate::output::{BARS, note};

/// A rehearsal costs a run of this many updates about 1%. A shorter run goes without, unless it has
/// this many test contexts to decode.
const WORTH_REHEARSING: (u64, usize) = (500, 2000);
const BETWEEN_LINES: Duration = Duration::from_secs(10);
/// A comparison states its whole time after this long, or after this share of its work.
const FORECAST_AFTER: (Duration, f64) = (Duration::from_secs(3), 0.05);

/// The time that is left after `elapsed` went on `done`. A run may be asked to last for ever.
fn time_left(elapsed: Duration, done: f64, left: f64) -> HumanDuration {
    const CENTURY: f64 = 3.2e9;
    let seconds = elapsed.as_secs_f64() * left.max(0.0) / done;
    HumanDuration(Duration::from_secs_f64(seconds.min(CENTURY)))
}

/// The time that a whole comparison will take: the pace so far, with each part of a run weighed by
/// what it cost in a rehearsal. Without one, updates are counted.
#[derive(Default)]
pub struct Forecast {
    /// The rehearsed costs of each variant, by its name.
    costs: HashMap<String, Costs>,
    started: Option<Instant>,
    done: f64,
    under_way: f64,
    left: f64,
    stated: bool,
}

impl Forecast {
    pub async fn new(engine: &Engine, schedule: &Schedule, device: &Device) -> Result<Self> {
        let starts = schedule.starts.iter().map(|job| (job, job.saved_step()..job.shared_steps()));
        let runs =
            schedule.runs.iter().filter(|(job, _)| !job.is_finished()).map(|(job, start)| {
                (
                    job,
                    if start.is_some() { job.shared_steps() } else { job.saved_step() }..job.steps,
                )
            });
        let work: Vec<_> = starts.chain(runs).filter(|(_, steps)| !steps.is_empty()).collect();

        // Seconds cannot be added to plain counts, so all names are rehearsed or none is.
        let (steps, contexts) = WORTH_REHEARSING;
        let is_long = |job: &Job| job.steps >= steps || job.dataset.test.encoded.len() >= contexts;
        let (mut forecast, rehearses) = (Self::default(), work.iter().all(|(job, _)| is_long(job)));
        for (job, steps) in work {
            if rehearses && !forecast.costs.contains_key(&job.name) {
                forecast.costs.insert(job.name.clone(), job.rehearse(engine, device).await?);
            }
            forecast.left += forecast.work(job, steps);
        }
        Ok(forecast)
    }

    fn work(&self, job: &Job, steps: Range<u64>) -> f64 {
        match self.costs.get(&job.name) {
            Some(costs) => costs.of(&job.experiment, job.steps, steps),
            None => steps.end.saturating_sub(steps.start) as f64,
        }
    }

    /// Counts the update that ends at `step`, and returns the forecast when it is first due.
    fn count(&mut self, job: &Job, step: u64) -> Option<String> {
        // A run is scored after its last update, so that work is done only by the next one.
        let work = self.work(job, step - 1..step);
        let later = if step == job.steps { work } else { 0.0 };
        let work = work - later + std::mem::replace(&mut self.under_way, later);
        self.left -= work;
        // The first update also compiles and allocates, so the pace is taken from its end.
        let Some(elapsed) = self.started.map(|started| started.elapsed()) else {
            self.started = Some(Instant::now());
            return None;
        };
        self.done += work;
        let (time, share) = FORECAST_AFTER;
        let due =
            !self.stated && self.done > 0.0 && (elapsed >= time || self.done >= share * self.left);
        self.stated |= due;
        let left = self.time_left().filter(|_| due)?;
        Some(format!("estimate: the whole comparison has about {left} left"))
    }

    fn time_left(&self) -> Option<HumanDuration> {
        Some(time_left(self.started.filter(|_| self.stated)?.elapsed(), self.done, self.left))
    }
}

pub struct Meter<'a> {
    bar: ProgressBar,
    job: &'a Job,
    steps: Range<u64>,
    step: u64,
    forecast: Option<&'a mut Forecast>,
    ppl: Option<f64>,
    last_line: Instant,
}

impl<'a> Meter<'a> {
    pub fn new(job: &'a Job, steps: Range<u64>, forecast: Option<&'a mut Forecast>) -> Self {
        let style =
            ProgressStyle::with_template("{bar:20} {wide_msg}").expect("the template is valid");
        let bar =
            BARS.add(ProgressBar::new(steps.end).with_position(steps.start).with_style(style));
        Self { bar, job, step: steps.start, steps, forecast, ppl: None, last_line: Instant::now() }
    }

    pub fn show(&mut self, step: u64, records: &[Record]) {
        self.step = step;
        if let Some(line) = self.forecast.as_mut().and_then(|it| it.count(self.job, step)) {
            note(line);
        }
        let mut latest = None;
        for record in records {
            match record.event {
                Event::Progress(progress) => latest = Some((progress, record.seconds)),
                Event::Validation { ppl, .. } => self.ppl = Some(ppl),
                Event::Grammar { .. } | Event::Trace { .. } => {}
            }
        }
        let Some((progress, seconds)) = latest else { return };
        let (done, left) = (step - self.steps.start, self.steps.end - step);
        let in_all = self.forecast.as_ref().and_then(|forecast| forecast.time_left());
        let parts = [
            Some(format!("{}, seed {}", self.job.name, self.job.experiment.seed)),
            Some(format!("step {step}/{}  loss {:.3}", self.steps.end, progress.loss)),
            self.ppl.map(|ppl| format!("valid PPL {ppl:.2}")),
            (progress.skipped > 0).then(|| format!("{} updates skipped", progress.skipped)),
            Some(format!("{:.0} tokens/s", progress.tokens as f64 / seconds)),
            Some(format!("{:#} left", time_left(self.bar.elapsed(), done as f64, left as f64))),
            in_all.map(|left| format!("({left:#} in all)")),
        ];
        let line = parts.into_iter().flatten().collect::<Vec<_>>().join("  ");
        if left == 0 || BARS.is_hidden() && self.last_line.elapsed() >= BETWEEN_LINES {
            note(&line);
            self.last_line = Instant::now();
        }
        self.bar.set_position(step);
        self.bar.set_message(line);
    }
}

impl Drop for Meter<'_> {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
        BARS.remove(&self.bar);
        // What a run that stopped early leaves undone.
        if let Some(forecast) = &mut self.forecast {
            forecast.left -= forecast.work(self.job, self.step..self.steps.end);
        }
    }
}
