//! When two experiments are the same run, or begin as one.

use std::fmt;

use super::*;

/// Settings that change no weight. Where the data lies and how it was saved is for its hash to
/// judge.
const INCIDENTAL: [&str; 6] = [
    "data.train",
    "data.valid",
    "data.test",
    "data.encoding",
    "data.columns",
    "training.trace_every",
];

/// A setting in which a stored experiment is not the one asked for.
#[derive(Debug, Clone, PartialEq)]
pub struct Difference {
    pub key: String,
    pub stored: Value,
    pub asked: Value,
}

impl fmt::Display for Difference {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "its `{}` is {}, not {}", self.key, self.stored, self.asked)
    }
}

impl Experiment {
    /// The first setting that makes `asked` another run than this one. A sampler's setting that
    /// only one of them has is newer than the other, and does not count.
    pub fn difference(&self, asked: &Self) -> Option<Difference> {
        let others = asked.settings();
        self.settings().into_iter().find_map(|(key, stored)| {
            let (_, other) = others.iter().find(|(other, _)| *other == key)?;
            let same = match &key[..] {
                "training.from" => self.training.from.is_empty() == asked.training.from.is_empty(),
                key => INCIDENTAL.contains(&key) || equal(&stored, other),
            };
            (!same).then(|| Difference { key, stored, asked: other.clone() })
        })
    }

    /// Teacher forcing, with none of the settings that act only from `start` on.
    pub fn teacher_forced(&self) -> Self {
        Self {
            sampler: SamplerChoice::teacher(),
            clock: Clock { stop: 1.0, ..self.clock },
            training: Training { best_from: BestFrom::Start, ..self.training.clone() },
            ..self.clone()
        }
    }

    /// Whether both runs make the same updates until `start`, so that these need making only
    /// once. Early stopping could end one run there and not the other.
    pub fn shares_start_with(&self, other: &Self) -> bool {
        let start = |experiment: &Self| {
            let mut start = experiment.teacher_forced();
            start.clock.span = 0.0;
            start.decoding = Decoding { tokenize: start.decoding.tokenize, ..self.decoding };
            start
        };
        self.clock.start > 0.0
            && self.training.patience == 0
            && (&self.data, &self.training.from) == (&other.data, &other.training.from)
            && start(self).difference(&start(other)).is_none()
    }
}

/// A sampler's table keeps a number as it was typed, and `1` is `1.0`.
fn equal(left: &Value, right: &Value) -> bool {
    match (left, right) {
        (Value::Integer(whole), Value::Float(float))
        | (Value::Float(float), Value::Integer(whole)) => *whole as f64 == *float,
        _ => left == right,
    }
}
