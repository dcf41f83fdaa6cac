//! A measure's mean at each position of a reply, and over all of them.

#[derive(Default)]
pub struct PositionMeans {
    /// A sum and a count for each position.
    positions: Vec<(f64, usize)>,
}

impl PositionMeans {
    /// Adds one reply's values, from its first position on.
    pub fn add(&mut self, values: impl IntoIterator<Item = f64>) {
        for (position, value) in values.into_iter().enumerate() {
            if position == self.positions.len() {
                self.positions.push((0.0, 0));
            }
            self.positions[position].0 += value;
            self.positions[position].1 += 1;
        }
    }

    /// How many replies reach each position.
    pub fn counts(&self) -> impl Iterator<Item = usize> {
        self.positions.iter().map(|&(_, count)| count)
    }

    /// The mean at `position`, or `None` if no reply is so long.
    pub fn at(&self, position: usize) -> Option<f64> {
        self.positions.get(position).map(|&(sum, count)| sum / count as f64)
    }

    /// The mean over all tokens, so that a long reply counts for more.
    pub fn overall(&self) -> f64 {
        let sum: f64 = self.positions.iter().map(|(sum, _)| sum).sum();
        sum / self.counts().sum::<usize>().max(1) as f64
    }
}
