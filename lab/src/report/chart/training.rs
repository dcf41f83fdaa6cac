//! Charts of what runs measure as they train.

use super::{Axis, LineChart, Scale, Series, average::thin, style_of};
use crate::event::{Event, Record};

/// One run's records. Logs of one name, such as a sampler's seeds, share a colour and an entry in
/// the legend.
#[derive(Debug, Clone, Copy)]
pub struct TrainingLog<'a> {
    pub name: &'a str,
    pub records: &'a [Record],
}

/// A number that a run records as it trains, and that can be drawn against the step.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Curve {
    Loss,
    Reward,
    Perplexity,
    Alpha,
    Beta,
    Accepted,
    Changed,
    New,
    ErrorOnGold,
    Regret,
    Recovery,
    ValidGreedy,
    ValidSampled,
}

impl Curve {
    pub const SAMPLER: [Self; 5] =
        [Self::Alpha, Self::Beta, Self::Accepted, Self::Changed, Self::New];
    pub const GRAMMAR: [Self; 5] =
        [Self::ErrorOnGold, Self::Regret, Self::Recovery, Self::ValidGreedy, Self::ValidSampled];

    /// Its key in `metrics.jsonl`, its name in a legend and its chart's title.
    fn names(self) -> [&'static str; 3] {
        match self {
            Self::Loss => ["loss", "loss", "Training loss"],
            Self::Reward => ["reward", "reward", "What the model's own replies earn"],
            Self::Perplexity => ["ppl", "perplexity", "Validation perplexity"],
            Self::Alpha => ["alpha", "α", "α, the chance of mixing"],
            Self::Beta => ["beta", "β", "β, the similarity to exceed"],
            Self::Accepted => ["accepted", "accepted", "Accepted: fed back to the model"],
            Self::Changed => ["changed", "changed", "Changed: differs from gold"],
            Self::New => ["new", "new", "New: not in the reference"],
            Self::ErrorOnGold => ["error_on_gold", "G", "G, the error on gold prefixes"],
            Self::Regret => ["regret", "R", "R, the error on its own prefixes"],
            Self::Recovery => ["recovery", "recovery", "Recovery from a wrong word"],
            Self::ValidGreedy => ["valid_greedy", "valid greedy", "Valid greedy replies"],
            Self::ValidSampled => ["valid_sampled", "valid sampled", "Valid sampled replies"],
        }
    }

    pub fn key(self) -> &'static str {
        self.names()[0]
    }

    pub fn title(self) -> &'static str {
        self.names()[2]
    }

    pub(super) fn axis(self) -> Axis {
        match self {
            Self::Loss => Axis::new("nats a token").scale(Scale::Auto),
            Self::Perplexity => Axis::new("perplexity").scale(Scale::Auto),
            Self::Alpha => Axis::new("probability").range(0.0, 1.0),
            Self::Reward => Axis::new("mean reward"),
            Self::Beta => Axis::new("cosine"),
            Self::Accepted | Self::Changed | Self::New => Axis::new("% of target words so far"),
            Self::ErrorOnGold | Self::Regret => Axis::new("KL, nats a token").scale(Scale::Auto),
            Self::Recovery | Self::ValidGreedy | Self::ValidSampled => {
                Axis::new("% of replies").range(0.0, 100.0)
            }
        }
    }

    /// The step and the value, if this event is a point on the curve.
    pub fn of(self, event: &Event) -> Option<(u64, f64)> {
        Some(match (self, event) {
            (Self::Loss, Event::Progress(now)) => (now.step, now.loss),
            (Self::Reward, Event::Progress(now)) => (now.step, now.reward?),
            (Self::Alpha, Event::Progress(now)) => (now.step, now.levels.alpha),
            (Self::Beta, Event::Progress(now)) => (now.step, now.levels.beta?),
            (Self::Accepted, Event::Progress(now)) => (now.step, now.rates.accepted),
            (Self::Changed, Event::Progress(now)) => (now.step, now.rates.changed),
            (Self::New, Event::Progress(now)) => (now.step, now.rates.new),
            (Self::Perplexity, Event::Validation { step, ppl, .. }) => (*step, *ppl),
            (_, Event::Grammar { step, scores, .. }) => match self {
                Self::ErrorOnGold => (*step, scores.error_on_gold),
                Self::Regret => (*step, scores.regret),
                Self::Recovery => (*step, scores.recovery),
                Self::ValidGreedy => (*step, scores.valid_greedy),
                Self::ValidSampled => (*step, scores.valid_sampled),
                _ => return None,
            },
            _ => return None,
        })
    }

    /// The curve's points as (step, value), averaged down if there are many.
    pub fn points(self, records: &[Record]) -> Vec<(f64, f64)> {
        let (points, axis) = (records.iter().filter_map(|r| self.of(&r.event)), self.axis());
        let points = points.filter(|point| axis.can_show(point.1));
        thin(&points.map(|(step, value)| (step as f64, value)).collect::<Vec<_>>())
    }

    /// A chart with this curve for each run.
    pub fn chart(self, runs: &[TrainingLog]) -> LineChart {
        together(self.title(), &[self], runs)
    }
}

/// Draws curves that share a unit in one chart, on the axis of the first. Each name has its own
/// colour, and each kind of curve its own dashes. A curve without points is left out, unless all are.
pub fn together(title: &str, curves: &[Curve], runs: &[TrainingLog]) -> LineChart {
    // The axis spans the whole run from the start, so that it holds still while curves grow.
    let planned = |run: &TrainingLog| {
        run.records.iter().rev().find_map(|record| match &record.event {
            Event::Progress(progress) => Some(progress.steps as f64),
            _ => None,
        })
    };
    let y = curves.first().map(|curve| curve.axis()).unwrap_or_default();
    let mut chart = LineChart::new(title, Axis::new("step").scale(Scale::Count), y);
    for run in runs {
        let style = style_of(run.name, runs.iter().map(|run| run.name));
        chart.series.extend(curves.iter().enumerate().map(|(dashes, curve)| {
            let points = curve.points(run.records);
            match curves.len() {
                1 => Series::new(run.name, style, points),
                _ => Series::new(format!("{}: {}", run.name, curve.names()[1]), style, points)
                    .dashes(dashes),
            }
        }));
    }
    if chart.series.iter().any(|series| !series.points.is_empty()) {
        chart.series.retain(|series| !series.points.is_empty());
    }
    let reached = chart.series.iter().filter_map(|series| Some(series.points.last()?.0));
    chart.x.range =
        reached.chain(runs.iter().filter_map(planned)).reduce(f64::max).map(|x| (0.0, x));
    chart
}

pub fn loss(runs: &[TrainingLog]) -> String {
    Curve::Loss.chart(runs).to_svg()
}

pub fn perplexity(runs: &[TrainingLog]) -> String {
    Curve::Perplexity.chart(runs).to_svg()
}

/// A chart of the sampler's α and β.
pub fn levels(runs: &[TrainingLog]) -> String {
    let mut chart = together("The sampler's schedule", &[Curve::Alpha, Curve::Beta], runs);
    chart.y.label = "α, the chance of mixing; β, the cosine to exceed".into();
    chart.to_svg()
}

/// A chart of the accepted, changed and new rates.
pub fn rates(runs: &[TrainingLog]) -> String {
    let rates = [Curve::Accepted, Curve::Changed, Curve::New];
    together("What the sampler fed back", &rates, runs).to_svg()
}
