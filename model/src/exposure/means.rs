//! A measure's mean at each position of a reply, and over all of them.

use adapbridge_lab::metrics::{
    Estimate, estimate,
    exposure::{AtPosition, Errors, Exposure},
};

/// A position has a mean if this share of the replies reach it. Later ones would be mostly noise.
const LEAST_SHARE: f64 = 0.05;

/// Each reply's values, from its first position on.
#[derive(Default)]
pub struct PositionMeans(pub Vec<Vec<f64>>);

impl PositionMeans {
    fn values_at(&self, position: usize) -> Vec<f64> {
        self.0.iter().filter_map(|reply| reply.get(position).copied()).collect()
    }

    fn at(&self, position: usize) -> Option<Estimate> {
        let values = self.values_at(position);
        (values.len() as f64 > LEAST_SHARE * self.0.len() as f64).then(|| estimate(&values))
    }

    /// The mean over all tokens, so that a long reply counts for more. A reply's tokens err
    /// together, so the interval is over replies.
    pub fn overall(&self) -> Estimate {
        let tokens = self.0.iter().map(Vec::len).sum::<usize>().max(1) as f64;
        let mean = self.0.iter().flatten().sum::<f64>() / tokens;
        let excess = |reply: &Vec<f64>| {
            reply.iter().map(|value| value - mean).sum::<f64>() * self.0.len() as f64 / tokens
        };
        Estimate { mean, ..estimate(&self.0.iter().map(excess).collect::<Vec<_>>()) }
    }
}

/// The error on the truth's text and on the model's, for each way of decoding.
pub struct ErrorsOnTexts {
    pub sampled: [PositionMeans; 2],
    pub greedy: [PositionMeans; 2],
}

impl ErrorsOnTexts {
    pub fn add_to(&self, exposure: &mut Exposure) {
        [exposure.errors, exposure.margins] = self.each(|it| Some(it.overall()));
        let at = |position| {
            let [errors, margins] = self.each(|it| it.at(position));
            let replies = self.sampled[0].values_at(position).len();
            (errors != Errors::default()).then_some(AtPosition { replies, errors, margins })
        };
        exposure.by_position = (0..).map_while(at).collect();
    }

    /// The means of the four estimates, and their margins.
    fn each(&self, of: impl Fn(&PositionMeans) -> Option<Estimate>) -> [Errors; 2] {
        let ([gold, own], [gold_greedy, own_greedy]) = (&self.sampled, &self.greedy);
        let estimates = [gold, own, gold_greedy, own_greedy].map(of);
        [estimates.map(|it| Some(it?.mean)), estimates.map(|it| it?.margin)].map(
            |[error_on_gold, regret, error_on_gold_greedy, regret_greedy]| Errors {
                error_on_gold,
                regret,
                error_on_gold_greedy,
                regret_greedy,
            },
        )
    }
}
