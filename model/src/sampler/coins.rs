//! Scheduled sampling and both oracles flip a coin for each token, which this module schedules.

use adapbridge_lab::{
    event::Levels,
    experiment::{ExperimentError, require},
    random::Purpose,
    schedule::{Time, inverse_sigmoid},
};
use serde::{Deserialize, Serialize};

use super::{Coin, Mix, Probe};
use crate::batch::Batch;

/// How the probability of keeping a gold word falls.
#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Schedule {
    /// μ / (μ + e^(n/μ)).
    InverseSigmoid,
    Linear,
    Exponential,
    Constant,
}

#[derive(Serialize, Deserialize)]
pub struct Coins {
    schedule: Schedule,
    /// The larger μ is, the later the inverse sigmoid falls.
    mu: f64,
    /// Where the linear and exponential schedules end, and the constant one stays.
    p: f64,
}

impl Default for Coins {
    fn default() -> Self {
        Self { schedule: Schedule::InverseSigmoid, mu: 20.0, p: 0.5 }
    }
}

impl Coins {
    pub fn validate(&self) -> Result<(), ExperimentError> {
        require("mu", self.mu, 0.001..=1e6)?;
        require("p", self.p, 0.0..=1.0)
    }

    pub fn gold_probability(&self, time: Time) -> f64 {
        match self.schedule {
            Schedule::InverseSigmoid => inverse_sigmoid(time.epoch, self.mu),
            Schedule::Linear => 1.0 - (1.0 - self.p) * time.done,
            Schedule::Exponential => self.p.powf(time.done),
            Schedule::Constant => self.p,
        }
    }

    pub fn levels(&self, time: Time) -> Levels {
        Levels { alpha: 1.0 - self.gold_probability(time), beta: None }
    }

    /// Decides for each input row whether its gold word is replaced. A start token never is.
    pub fn flip(&self, batch: &Batch, time: Time, model: &Probe) -> Vec<bool> {
        model.explain(|it| it.coin = Coin::EachWord);
        let keep = self.gold_probability(time);
        let rows = batch.row_keys(Purpose::Coin).into_iter().zip(&batch.replies.positions);
        rows.map(|(key, &position)| position > 0 && !key.coin(keep)).collect()
    }

    /// Replaces each word whose coin came up with the prediction from its gold prefix.
    pub fn mix_predictions(&self, batch: &Batch, time: Time, model: &Probe, noise: f64) -> Mix {
        let replaced = self.flip(batch, time, model);
        Mix::replacing(batch, model.predict(&replaced, noise as f32), &replaced)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_schedule_follows_its_formula() {
        let half_way = Time { done: 0.5, epoch: 32.0 };
        let at = |schedule| Coins { schedule, mu: 20.0, p: 0.25 }.gold_probability(half_way);
        assert!((at(Schedule::InverseSigmoid) - 0.801_506).abs() < 1e-6);
        assert_eq!(
            [Schedule::Linear, Schedule::Exponential, Schedule::Constant].map(at),
            [0.625, 0.5, 0.25]
        );
    }
}
