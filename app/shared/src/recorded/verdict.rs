//! Who is ahead in a race, by how much, and how often that was so over recorded seeds.

use serde::{Deserialize, Serialize};

use super::{Measure, Race};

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

/// In how many seeds an effect held, of those that both its racers ran. A tie is not a win.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Held {
    pub seeds: usize,
    pub of: usize,
}

/// One racer's result on one measure.
#[derive(Debug, Clone, PartialEq)]
pub struct Place {
    pub name: String,
    /// The mean over its seeds.
    pub score: f64,
    /// The same racer's range in the recording.
    pub recorded: Option<Band>,
}

/// Two racers on one measure.
#[derive(Debug, Clone, PartialEq)]
pub struct Verdict {
    pub measure: Measure,
    pub ahead: Place,
    pub behind: Place,
    /// How often the recording has them in this order.
    pub recorded: Option<Held>,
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

impl Held {
    /// In at least 9 seeds of 10.
    pub fn is_reliable(self) -> bool {
        self.of >= 10 && self.seeds * 10 >= self.of * 9
    }
}

impl Place {
    /// `None` if the recording has no such racer.
    pub fn is_in_band(&self) -> Option<bool> {
        self.recorded.map(|band| band.contains(self.score))
    }
}

impl Verdict {
    /// 0 is a tie, in which `ahead` is only the earlier racer.
    pub fn margin(&self) -> f64 {
        (self.ahead.score - self.behind.score).abs()
    }
}

impl Race {
    pub fn held(&self, effect: &Effect) -> Held {
        let behind = self.scores(&effect.behind, effect.measure);
        let wins =
            self.scores(&effect.ahead, effect.measure).into_iter().filter_map(|(seed, one)| {
                let (_, other) = behind.iter().find(|(other, _)| *other == seed)?;
                Some(effect.measure.rank(one, *other).is_lt())
            });
        let wins: Vec<bool> = wins.collect();
        Held { seeds: wins.iter().filter(|&&won| won).count(), of: wins.len() }
    }

    /// The racers, the best first. `recorded` is a recording of the same experiment.
    pub fn places(&self, measure: Measure, recorded: Option<&Self>) -> Vec<Place> {
        let place = |name: &String| {
            Some(Place {
                name: name.clone(),
                score: self.band(name, measure)?.mean,
                recorded: recorded.and_then(|recorded| recorded.band(name, measure)),
            })
        };
        let mut places: Vec<_> = self.racers.iter().filter_map(|it| place(&it.name)).collect();
        places.sort_by(|one, other| measure.rank(one.score, other.score));
        places
    }

    /// The winner against the runner-up, on each measure.
    pub fn verdicts(&self, recorded: Option<&Self>) -> Vec<Verdict> {
        let verdict = |&measure: &Measure| judge(measure, self.places(measure, recorded), recorded);
        self.measures.iter().filter_map(verdict).collect()
    }

    /// Two racers against each other, whoever else ran.
    pub fn duel(
        &self,
        measure: Measure,
        names: [&str; 2],
        recorded: Option<&Self>,
    ) -> Option<Verdict> {
        let mut places = self.places(measure, recorded);
        places.retain(|place| names.contains(&&place.name[..]));
        judge(measure, places, recorded)
    }
}

/// The first two of `places`.
fn judge(measure: Measure, places: Vec<Place>, recorded: Option<&Race>) -> Option<Verdict> {
    let mut places = places.into_iter();
    let (ahead, behind) = (places.next()?, places.next()?);
    let effect = Effect { measure, ahead: ahead.name.clone(), behind: behind.name.clone() };
    let recorded = recorded.map(|recorded| recorded.held(&effect)).filter(|held| held.of > 0);
    Some(Verdict { measure, ahead, behind, recorded })
}
