//! The true next-token distribution, from the posterior over a context's replies.

use super::{Context, SLOTS, Slot, vocabulary};

/// The chance that the truth puts a uniformly random token in place of a reply's own. It makes
/// every prefix possible, so that each has a posterior. The data has no such noise.
pub const NOISE: f64 = 0.001;
/// How the end of a reply is written among the [`tokens`].
pub const END: &str = "<end>";

/// What a reply has after its last word, however far after.
const ENDED: Slot = &[END];

/// All that the truth gives a probability: the [`vocabulary`], then [`END`].
pub fn tokens() -> impl Iterator<Item = &'static str> {
    vocabulary().chain([END])
}

/// What is known after some words of a reply.
#[derive(Debug, Clone)]
pub struct Truth {
    replies: Vec<Vec<Slot>>,
    posterior: Vec<f64>,
    read: usize,
    /// What the noise gives each token.
    floor: f64,
}

impl Context {
    /// What is known after `prefix`, which may hold any words.
    pub fn truth(self, prefix: &[impl AsRef<str>]) -> Truth {
        let mut truth = Truth {
            replies: self.replies.iter().map(|reply| reply.slots().collect()).collect(),
            posterior: vec![1.0 / self.replies.len() as f64; self.replies.len()],
            read: 0,
            floor: NOISE / tokens().count() as f64,
        };
        prefix.iter().for_each(|word| truth.read(word.as_ref()));
        truth
    }
}

impl Truth {
    /// Takes in one more word, by Bayes' rule. A word of no slot favours no reply.
    pub fn read(&mut self, word: &str) {
        let likelihood = |slot: Slot| {
            self.floor + if slot.contains(&word) { (1.0 - NOISE) / slot.len() as f64 } else { 0.0 }
        };
        let joint: Vec<f64> = self.due().map(|(slot, chance)| chance * likelihood(slot)).collect();
        let total: f64 = joint.iter().sum();
        self.posterior = joint.into_iter().map(|chance| chance / total).collect();
        self.read += 1;
    }

    /// The chance of each of the context's replies.
    pub fn posterior(&self) -> &[f64] {
        &self.posterior
    }

    /// Each of the [`tokens`], in their order, with its chance of coming next.
    pub fn next(&self) -> Vec<(&'static str, f64)> {
        let mut next = Vec::new();
        for &slot in SLOTS.iter().chain(&[ENDED]) {
            // A word is in one slot alone, so the first tells two slots apart.
            let due = self.due().filter(|(due, _)| due[0] == slot[0]);
            let each = due.map(|(_, chance)| chance).sum::<f64>() / slot.len() as f64;
            next.extend(slot.iter().map(|&word| (word, self.floor + (1.0 - NOISE) * each)));
        }
        next
    }

    /// Like [`Self::next`] without the noise, which the grammar's replies never have.
    pub fn next_without_noise(&self) -> impl Iterator<Item = f64> + use<> {
        let floor = self.floor;
        self.next().into_iter().map(move |(_, chance)| (chance - floor) / (1.0 - NOISE))
    }

    /// KL(truth ‖ model) in nats, from a model's log-probability for each of the [`tokens`].
    pub fn divergence(&self, model: impl IntoIterator<Item = f32>) -> f64 {
        // Most tokens have the noise's chance alone, so its logarithm is taken once.
        let lowest = self.floor.ln();
        let term = |((_, chance), log): ((_, f64), f32)| {
            chance * (if chance == self.floor { lowest } else { chance.ln() } - f64::from(log))
        };
        self.next().into_iter().zip(model).map(term).sum()
    }

    /// Each reply's next slot, with the reply's chance.
    fn due(&self) -> impl Iterator<Item = (Slot, f64)> {
        let slots = self.replies.iter().map(|slots| slots.get(self.read).copied().unwrap_or(ENDED));
        slots.zip(self.posterior.iter().copied())
    }
}
