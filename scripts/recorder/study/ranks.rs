//! Whether two measures rank a study's variants alike.

/// Spearman's rank correlation. Values that tie share the mean of their ranks.
pub fn spearman(a: &[f64], b: &[f64]) -> f64 {
    let centred_ranks = |values: &[f64]| -> Vec<f64> {
        let rank =
            |own: &f64| values.iter().map(|other| f64::from(own.total_cmp(other) as i8)).sum();
        values.iter().map(rank).collect()
    };
    let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
    let (a, b) = (centred_ranks(a), centred_ranks(b));
    dot(&a, &b) / (dot(&a, &a) * dot(&b, &b)).sqrt()
}

#[test]
fn it_follows_the_formula_on_squared_differences_of_ranks() {
    // The ranks differ by 0, 1, 1 and 0, and 1 − 6 × 2 / (4 × 15) is 0.8.
    assert!((spearman(&[1.0, 2.0, 3.0, 40.0], &[-5.0, 7.0, 6.0, 8.0]) - 0.8).abs() < 1e-12);
}
