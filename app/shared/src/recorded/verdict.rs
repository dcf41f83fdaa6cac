//! Who is ahead in a race, by how much, and how often that was so over recorded seeds.

use super::{Band, Effect, Measure, Race};

/// In how many seeds an effect held, of those that both its racers ran. A tie is not a win.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Wins {
    pub seeds: usize,
    pub of: usize,
}

/// One racer's result on one measure.
#[derive(Debug, Clone, PartialEq)]
pub struct RacerScore {
    pub name: String,
    /// The mean score over its seeds.
    pub score: f64,
    /// The same racer's range in the recording.
    pub recorded: Option<Band>,
}

/// Two racers on one measure.
#[derive(Debug, Clone, PartialEq)]
pub struct Verdict {
    pub measure: Measure,
    pub ahead: RacerScore,
    pub behind: RacerScore,
    /// How often the recording has them in this order.
    pub recorded: Option<Wins>,
}

impl Wins {
    /// Whether the effect was seen in at least 9 seeds of 10.
    pub fn is_reliable(self) -> bool {
        self.of >= 10 && self.seeds * 10 >= self.of * 9
    }
}

impl RacerScore {
    /// Whether the score is within the recorded range, or `None` if the racer was not recorded.
    pub fn is_in_band(&self) -> Option<bool> {
        self.recorded.map(|band| band.contains(self.score))
    }
}

impl Verdict {
    /// The difference between the scores. In a tie it is 0, and `ahead` is merely the earlier racer.
    pub fn margin(&self) -> f64 {
        (self.ahead.score - self.behind.score).abs()
    }
}

impl Race {
    pub fn wins(&self, effect: &Effect) -> Wins {
        let behind = self.scores(&effect.behind, effect.measure);
        let wins =
            self.scores(&effect.ahead, effect.measure).into_iter().filter_map(|(seed, one)| {
                let (_, other) = behind.iter().find(|(other, _)| *other == seed)?;
                Some(effect.measure.rank(one, *other).is_lt())
            });
        let wins: Vec<bool> = wins.collect();
        Wins { seeds: wins.iter().filter(|&&won| won).count(), of: wins.len() }
    }

    /// The racers, the best first. `recorded` is a recording of the same experiment.
    pub fn ranking(&self, measure: Measure, recorded: Option<&Self>) -> Vec<RacerScore> {
        let place = |name: &String| {
            Some(RacerScore {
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
        let verdict =
            |&measure: &Measure| judge(measure, self.ranking(measure, recorded), recorded);
        self.measures.iter().filter_map(verdict).collect()
    }

    /// Two racers against each other, whoever else ran.
    pub fn duel(
        &self,
        measure: Measure,
        names: [&str; 2],
        recorded: Option<&Self>,
    ) -> Option<Verdict> {
        let mut places = self.ranking(measure, recorded);
        places.retain(|place| names.contains(&&place.name[..]));
        judge(measure, places, recorded)
    }
}

/// Sets the first two of `places` against each other.
fn judge(measure: Measure, places: Vec<RacerScore>, recorded: Option<&Race>) -> Option<Verdict> {
    let mut places = places.into_iter();
    let (ahead, behind) = (places.next()?, places.next()?);
    let effect = Effect { measure, ahead: ahead.name.clone(), behind: behind.name.clone() };
    let recorded = recorded.map(|recorded| recorded.wins(&effect)).filter(|wins| wins.of > 0);
    Some(Verdict { measure, ahead, behind, recorded })
}
