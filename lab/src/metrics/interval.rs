//! Student's t intervals and tests.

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

/// The p-value of Student's t test that two or more paired `differences` have a mean of 0.
pub fn p_value_over_seeds(differences: &[f64]) -> f64 {
    let (Estimate { mean, margin }, freedom) = (estimate(differences), differences.len() - 1);
    match margin.unwrap_or(0.0) / critical_t(freedom) {
        _ if mean == 0.0 => 1.0,
        // Equal differences tell nothing of their spread, so only their signs count.
        error if error <= 1e-9 * mean.abs() => 0.5f64.powi(freedom as i32),
        error => 1.0 - central_mass((mean.abs() / error / (freedom as f64).sqrt()).atan(), freedom),
    }
}

/// The t for which P(|T| < t) = 0.95, by bisection on θ = atan(t / √freedom).
fn critical_t(freedom: usize) -> f64 {
    // Beyond this t changes by under a thousandth, and the series takes time in proportion.
    let freedom = freedom.min(2000);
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
