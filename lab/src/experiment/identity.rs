//! When two experiments are the same run, or begin as one.

use std::fmt;

use super::*;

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
    /// The first setting that makes `asked` another run than this one.
    pub fn difference(&self, asked: &Self) -> Option<Difference> {
        self.differences(asked).find(|Difference { key, stored, asked }| {
            // Where a parent or a truth lies is for the hash of its weights to judge.
            let has_moved = ["training.from", "training.truth"].contains(&key.as_str())
                && [stored, asked].iter().all(|folder| folder.as_str() != Some(""));
            Setting::find(key).is_none_or(|it| it.role.identifies_a_run()) && !has_moved
        })
    }

    /// Every setting that `asked` has another value for. A sampler's setting that only one of them
    /// has is newer than the other, and does not count.
    pub fn differences(&self, asked: &Self) -> impl Iterator<Item = Difference> + use<> {
        let others = asked.settings();
        self.settings().into_iter().filter_map(move |(key, stored)| {
            let (_, other) = others.iter().find(|(other, _)| *other == key)?;
            (!equal(&stored, other)).then(|| Difference { key, stored, asked: other.clone() })
        })
    }

    /// Teacher forcing, with none of the settings that act only from `start` on.
    pub fn teacher_forced(&self) -> Self {
        Self {
            sampler: SamplerChoice::teacher(),
            clock: Clock { stop: 1.0, ..self.clock },
            training: Training {
                best_from: BestFrom::Start,
                rarity: 0.0,
                truth: String::new(),
                ..self.training.clone()
            },
            ..self.clone()
        }
    }

    /// The settings that decide the updates before `start`. Runs with the same key, data and first
    /// weights make the same ones, which then need making only once.
    ///
    /// There is none where the sampler is on from the first
    /// update, or where early stopping could end one run before `start` and not another.
    pub fn start_key(&self) -> Option<String> {
        let mut start = self.teacher_forced();
        (start.clock.span, start.training.trace_every) = (0.0, 0);
        start.data.take_files_from(&Self::new(&[], None).ok()?.data);
        start.training.from.clear();
        start.decoding = Decoding { tokenize: self.decoding.tokenize, ..Decoding::default() };
        (self.clock.start > 0.0 && self.training.patience == 0).then(|| start.to_toml())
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
