//! Loss, speed and time left: a bar on a terminal, and a line now and then in a log.

use std::time::{Duration, Instant};

use adapbridge_lab::event::{Event, Record};
use indicatif::{HumanDuration, ProgressBar, ProgressStyle};

use crate::output::note;

const BETWEEN_LINES: Duration = Duration::from_secs(10);

pub struct Meter {
    bar: ProgressBar,
    label: String,
    first_step: u64,
    ppl: Option<f64>,
    last_line: Instant,
}

impl Meter {
    pub fn new(label: String, first_step: u64, steps: u64) -> Self {
        let style =
            ProgressStyle::with_template("{bar:20} {wide_msg}").expect("the template is valid");
        let bar = ProgressBar::new(steps).with_position(first_step).with_style(style);
        Self { bar, label, first_step, ppl: None, last_line: Instant::now() }
    }

    pub fn show(&mut self, records: &[Record]) {
        let mut latest = None;
        for record in records {
            match record.event {
                Event::Progress(progress) => latest = Some((progress, record.seconds)),
                Event::Validation { ppl, .. } => self.ppl = Some(ppl),
                Event::Grammar { .. } | Event::Trace { .. } => {}
            }
        }
        let Some((progress, seconds)) = latest else { return };
        let (done, left) = (progress.step - self.first_step, progress.steps - progress.step);
        let left = self.bar.elapsed().mul_f64(left as f64 / done as f64);
        let line = format!(
            "{}  step {}/{}  loss {:.3}{}  {:.0} tokens/s  {} left",
            self.label,
            progress.step,
            progress.steps,
            progress.loss,
            self.ppl.map(|ppl| format!("  valid PPL {ppl:.2}")).unwrap_or_default(),
            progress.tokens as f64 / seconds,
            format_args!("{:#}", HumanDuration(left)),
        );
        let finished = progress.step == progress.steps;
        if finished || self.bar.is_hidden() && self.last_line.elapsed() >= BETWEEN_LINES {
            self.bar.suspend(|| note(&line));
            self.last_line = Instant::now();
        }
        self.bar.set_position(progress.step);
        self.bar.set_message(line);
    }
}

impl Drop for Meter {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}
