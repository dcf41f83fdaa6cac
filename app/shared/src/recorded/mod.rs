//! The runs that `scripts/record` leaves in `public/recorded/`, for the lesson to open on.
//!
//! | File | Holds |
//! |---|---|
//! | `race.json` | [`Recordings`] |
//! | `replies.json` | [`Replies`] |
//! | `rating.json` | The rating file of the comparison on `chat` |
//! | `opening.json` | What `adapbridge inspect` shows of the lesson's first pair |
//! | A folder for each [`Racer::model`] | Its first seed's weights and tokeniser |

mod measure;
mod replies;
mod verdict;

use serde::{Deserialize, Serialize, de::DeserializeOwned};

pub use measure::Measure;
pub use replies::{CorpusReplies, Replies, System};
pub use verdict::{RacerScore, Verdict, Wins};

use adapbridge_lab::metrics::{exposure::AtPosition, outcome::Outcome};

/// The version of `race.json` and `replies.json`.
pub const FORMAT: u32 = 1;

pub const RACES: &str = "race.json";
pub const REPLIES: &str = "replies.json";
pub const OPENING: &str = "opening.json";

#[derive(Debug, thiserror::Error)]
pub enum RecordedError {
    #[error("the recording has format {0}, and this release reads format {FORMAT}")]
    Format(u32),
    #[error("the recording is damaged: {0}")]
    Damaged(#[from] serde_json::Error),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Recordings {
    /// The first race is the lesson's default.
    pub races: Vec<Race>,
}

/// Several samplers on one experiment, each over the same seeds.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Race {
    pub name: String,
    /// A sentence on what sets it apart from the other races.
    pub about: String,
    /// The experiment and its samplers, as a link to the page writes them.
    pub query: String,
    /// What the race was chosen to show.
    pub effect: Option<Effect>,
    /// The measures of each run's scores and curves, in the same order.
    pub measures: Vec<Measure>,
    pub racers: Vec<Racer>,
}

/// One sampler's runs in a race.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Racer {
    pub name: String,
    /// The race's query, for this racer alone.
    pub query: String,
    /// The folder of the first seed's model, if that was kept.
    pub model: Option<String>,
    /// The first seed's accuracy and error at each position of the reply.
    pub by_position: Vec<AtPosition>,
    /// The step of each validation, which is where the curves have their points.
    pub steps: Vec<u64>,
    pub runs: Vec<SeedResult>,
}

/// What one racer scored under one seed.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct SeedResult {
    pub seed: u32,
    /// The final score on the test split, for each of the race's measures.
    pub scores: Vec<f64>,
    /// The values at each validation, for each measure. A measure that validations do not take
    /// has no points.
    pub curves: Vec<Vec<f64>>,
}

/// The lowest and the highest of some seeds' values, and their mean.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Band {
    pub low: f64,
    pub mean: f64,
    pub high: f64,
}

/// A claim that one racer beats another on a measure.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Effect {
    pub measure: Measure,
    pub ahead: String,
    pub behind: String,
}

impl Band {
    pub fn of(values: impl IntoIterator<Item = f64>) -> Option<Self> {
        let values: Vec<f64> = values.into_iter().collect();
        Some(Self {
            low: values.iter().copied().reduce(f64::min)?,
            mean: values.iter().sum::<f64>() / values.len() as f64,
            high: values.iter().copied().reduce(f64::max)?,
        })
    }

    /// Recordings keep four significant digits, so the ends allow for their rounding.
    pub fn contains(self, value: f64) -> bool {
        let slack = value.abs() * 5e-4;
        (self.low - slack..=self.high + slack).contains(&value)
    }
}

fn parse<T: DeserializeOwned>(json: &[u8]) -> Result<T, RecordedError> {
    #[derive(Deserialize)]
    struct Version {
        format: u32,
    }
    match serde_json::from_slice::<Version>(json)?.format {
        FORMAT => Ok(serde_json::from_slice(json)?),
        other => Err(RecordedError::Format(other)),
    }
}

impl Recordings {
    pub fn parse(json: &[u8]) -> Result<Self, RecordedError> {
        parse(json)
    }

    pub fn race(&self, name: &str) -> Option<&Race> {
        self.races.iter().find(|race| race.name == name)
    }
}

impl Race {
    /// Finished runs as a race, with the measures that all of them have. A live race and a
    /// recorded one then get their verdicts from the same code.
    pub fn of(outcomes: &[&Outcome]) -> Self {
        let all_have =
            |measure: &Measure| outcomes.iter().all(|it| measure.of(&it.summary).is_some());
        let measures: Vec<Measure> = Measure::all().into_iter().filter(all_have).collect();
        let mut racers: Vec<Racer> = Vec::new();
        for Outcome { name, experiment, summary, records, .. } in outcomes {
            let curve = |it: &Measure| it.curve(records).into_iter().map(|(_, y)| y).collect();
            let run = SeedResult {
                seed: experiment.seed,
                scores: measures.iter().filter_map(|measure| measure.of(summary)).collect(),
                curves: measures.iter().map(curve).collect(),
            };
            match racers.iter_mut().find(|racer| racer.name == *name) {
                Some(racer) => racer.runs.push(run),
                None => racers.push(Racer {
                    name: name.clone(),
                    by_position: summary.exposure.by_position.clone(),
                    steps: Measure::Ppl.curve(records).into_iter().map(|(step, _)| step).collect(),
                    runs: vec![run],
                    ..Racer::default()
                }),
            }
        }
        Self { measures, racers, ..Self::default() }
    }

    /// This race with one seed's runs alone.
    pub fn seed(&self, seed: u32) -> Self {
        let mut race = self.clone();
        race.racers.iter_mut().for_each(|racer| racer.runs.retain(|run| run.seed == seed));
        race
    }

    pub fn racer(&self, name: &str) -> Option<&Racer> {
        self.racers.iter().find(|racer| racer.name == name)
    }

    /// A racer's final score under each seed.
    pub fn scores(&self, racer: &str, measure: Measure) -> Vec<(u32, f64)> {
        let runs = self.runs(racer, measure);
        runs.filter_map(|(run, index)| Some((run.seed, *run.scores.get(index)?))).collect()
    }

    /// The range of a racer's final scores.
    pub fn band(&self, racer: &str, measure: Measure) -> Option<Band> {
        Band::of(self.scores(racer, measure).into_iter().map(|(_, score)| score))
    }

    /// The range of a racer's curves, at each step that has one.
    pub fn bands(&self, racer: &str, measure: Measure) -> Vec<(u64, Band)> {
        let at = |point: usize| {
            let runs = self.runs(racer, measure);
            Band::of(runs.filter_map(|(run, index)| run.curves.get(index)?.get(point).copied()))
        };
        let steps = self.racer(racer).into_iter().flat_map(|racer| &racer.steps);
        steps.enumerate().filter_map(|(point, &step)| Some((step, at(point)?))).collect()
    }

    /// A racer's runs, each with the place of `measure` in its lists.
    fn runs(&self, racer: &str, measure: Measure) -> impl Iterator<Item = (&SeedResult, usize)> {
        let index = self.measures.iter().position(|&other| other == measure);
        let runs = self.racer(racer).into_iter().flat_map(|racer| &racer.runs);
        runs.filter_map(move |run| Some((run, index?)))
    }
}
