//! Student's t intervals across seeds.

use std::f64::consts::FRAC_PI_2;

/// A mean over seeds, and how far it may be from the mean over all possible seeds.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Estimate {
    pub mean: f64,
    /// Half the width of the 95% interval. One value gives none.
    pub margin: Option<f64>,
}

/// The mean of at least one value, with its 95% interval.
pub fn estimate(values: &[f64]) -> Estimate {
    let count = values.len() as f64;
    let mean = values.iter().sum::<f64>() / count;
    let margin = (values.len() > 1).then(|| {
        let variance =
            values.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / (count - 1.0);
        critical_t(values.len() - 1) * (variance / count).sqrt()
    });
    Estimate { mean, margin }
}

/// The t for which P(|T| < t) = 0.95, by bisection on θ = atan(t / √freedom).
fn critical_t(freedom: usize) -> f64 {
    let (mut low, mut high) = (0.0, FRAC_PI_2);
    for _ in 0..f64::MANTISSA_DIGITS {
        let middle = f64::midpoint(low, high);
        if central_mass(middle, freedom) < 0.95 { low = middle } else { high = middle }
    }
    low.tan() * (freedom as f64).sqrt()
}

/// P(|T| < t), which is a finite series in cos θ for whole degrees of freedom.
fn central_mass(theta: f64, freedom: usize) -> f64 {
    let (sin, cos) = theta.sin_cos();
    let odd = freedom % 2 == 1;
    let (mut term, mut series) = (if odd { cos } else { 1.0 }, 0.0);
    for power in (freedom % 2..freedom - 1).step_by(2) {
        series += term;
        term *= cos * cos * (power + 1) as f64 / (power + 2) as f64;
    }
    if odd { (theta + sin * series) / FRAC_PI_2 } else { sin * series }
}
