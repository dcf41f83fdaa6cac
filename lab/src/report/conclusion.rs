//! A comparison's answer in two or three sentences: who did better, on what, by how much, and how
//! sure that is.

use super::table::Cell;
use crate::metrics::{
    Estimate, Measure, estimate,
    measure::Better,
    outcome::Outcome,
    p_value_over_seeds,
    systems::{System, Systems},
};

/// A gap with a p-value under this is not put down to chance.
const SIGNIFICANT: f64 = 0.05;

/// It is empty unless there are two systems that can be compared.
pub fn conclusion(outcomes: &[Outcome]) -> String {
    of(&Systems::new(outcomes))
}

pub(super) fn of(systems: &Systems) -> String {
    let Some((baseline, rivals)) = systems.all.split_first() else { return String::new() };
    let measures = systems.main_measures().into_iter();
    let mut sentences: Vec<_> = measures.filter_map(|measure| judge(systems, measure)).collect();
    if !sentences.is_empty() && rivals.iter().all(|it| it.paired_with(baseline).len() < 2) {
        sentences.push("With one seed this compares trained models and not their methods, so add seeds before you rank those.".into());
    }
    sentences.join(" ")
}

/// Sets the baseline against the best of its rivals on one measure.
fn judge(systems: &Systems, measure: &Measure) -> Option<String> {
    let (baseline, rivals) = systems.all.split_first()?;
    let sign = if measure.better == Better::Lower { -1.0 } else { 1.0 };
    let with_gaps = |rival| Some((rival, System::differences(rival, baseline, measure)?));
    let rivals: Vec<(&System, Vec<f64>)> = rivals.iter().filter_map(with_gaps).collect();
    let gain = |gaps: &[f64]| sign * estimate(gaps).mean;
    let (rival, gaps) = rivals.iter().max_by(|a, b| gain(&a.1).total_cmp(&gain(&b.1)))?;

    let show = |value: f64| Cell::number(value, measure.places).to_string();
    let pairs = rival.paired_with(baseline);
    let mean = |side: usize| {
        estimate(&Vec::from_iter(pairs.iter().filter_map(|pair| measure.of(&pair[side].summary))))
            .mean
    };
    let mut sides = [(&rival.name, show(mean(1))), (&baseline.name, show(mean(0)))];
    let rival_wins = gain(gaps) > 0.0;
    sides.rotate_left(usize::from(!rival_wins));
    let [(winner, better), (loser, worse)] = sides;
    let on = format!("On {}{}", measure.name, if sign < 0.0 { " (lower is better)" } else { "" });
    if better == worse {
        return Some(format!("{on}, {winner} and {loser} were level at {better}."));
    }
    let claim = match (rivals.len(), rival_wins) {
        (1, _) => format!("{on}, {winner} did better than {loser}, with {better} against {worse}"),
        (_, true) => format!("{on}, {winner} did best, with {better} against {worse} for {loser}"),
        (_, false) => format!(
            "{on}, {winner} did best, with {better} against {worse} for {loser} in second place"
        ),
    };

    // The best of several rivals has had as many chances to be lucky (Bonferroni's correction).
    let chances = if rival_wins { rivals.len() } else { 1 };
    let tested = |p: f64, [real, chance]: [&str; 2]| {
        let p = (p * chances as f64).min(1.0);
        let value = if p < 0.001 { "p < 0.001".into() } else { format!("p = {p:.3}") };
        let allowing =
            if chances > 1 { format!(", allowing for {chances} rivals") } else { String::new() };
        format!("{} ({value}{allowing})", if p < SIGNIFICANT { real } else { chance })
    };
    let sureness = if gaps.len() > 1 {
        let Estimate { mean, margin } = estimate(gaps);
        let gap = Cell::estimate(Some(Estimate { mean: mean.abs(), margin }), measure.places);
        let verdict =
            tested(p_value_over_seeds(gaps), ["is unlikely to be chance", "could be chance"]);
        format!("; over {} paired seeds the gap is {gap}, which {verdict}", gaps.len())
    } else {
        let p_values =
            systems.with_p_values().find(|(it, _)| it.name == rival.name).and_then(|it| it.1);
        let verdicts = ["more than the test set's noise", "within the test set's noise"];
        let p = p_values.and_then(|it| it.of(measure));
        p.map(|p| format!(", a gap that is {}", tested(p, verdicts))).unwrap_or_default()
    };
    Some(format!("{claim}{sureness}."))
}
