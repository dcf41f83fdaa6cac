//! How far the raters agree.

use super::{panel::Panel, rater::Score};

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Agreement {
    /// The replies that at least two raters scored.
    pub replies: usize,
    /// The chance that two of a reply's raters gave it the same score.
    pub observed: f64,
    /// Fleiss' κ (1971): 1 is full agreement and 0 what chance gives. There is none if only one
    /// score was ever given.
    pub kappa: Option<f64>,
}

impl Agreement {
    /// `counts` holds, for each reply, how many raters gave it each score. Replies weigh the same
    /// whatever their number of raters, so one who stopped early does not hide the others' work.
    pub fn new(counts: impl IntoIterator<Item = [usize; 3]>) -> Option<Self> {
        let (mut replies, mut observed, mut shares) = (0, 0.0, [0.0; 3]);
        for counts in counts {
            let raters: usize = counts.iter().sum();
            if raters < 2 {
                continue;
            }
            let pairs = |n: usize| (n * n.saturating_sub(1)) as f64;
            replies += 1;
            observed += counts.map(pairs).iter().sum::<f64>() / pairs(raters);
            for (share, count) in shares.iter_mut().zip(counts) {
                *share += count as f64 / raters as f64;
            }
        }
        let observed = observed / replies as f64;
        let chance: f64 = shares.iter().map(|share| (share / replies as f64).powi(2)).sum();
        let kappa = (chance < 1.0).then(|| (observed - chance) / (1.0 - chance));
        (replies > 0).then_some(Self { replies, observed, kappa })
    }
}

impl Panel {
    /// There is no agreement until a second rater has scored a reply.
    pub fn agreement(&self) -> Option<Agreement> {
        let raters: Vec<_> = self.raters().collect();
        let furthest = raters.iter().map(|rater| rater.scores.len()).max()?;
        let scores = |reply| raters.iter().filter_map(move |rater| rater.scores.get(reply));
        Agreement::new((0..furthest).map(|reply: usize| Score::count(scores(reply).copied())))
    }
}
