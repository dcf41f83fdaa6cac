//! What a row's measures of exposure come to, in words.

use super::cells::Cell;
use crate::metrics::{
    Estimate, Measure, estimate, exposure::TextKind, measure::Section, systems::System,
};

/// A model loops if its share of repeated 4-grams is this many points above that of people.
const LOOPING: f64 = 5.0;

/// A clause that can follow the row's name in `section`'s table.
pub(super) fn note(system: &System, section: Section) -> Option<String> {
    match section {
        Section::Exposure => {
            let kinds = [(TextKind::Sampled, "sampled"), (TextKind::Greedy, "greedy")];
            let clauses: Vec<_> =
                kinds.into_iter().filter_map(|(kind, name)| bias(system, kind, name)).collect();
            let over = if system.runs.len() > 1 { "seeds" } else { "replies" };
            (!clauses.is_empty())
                .then(|| format!("{}. The intervals are over {over}", clauses.join(", and ")))
        }
        Section::WrongWords => {
            let mean = |key| Some(system.estimate(Measure::find(key)?)?.mean);
            let loops = mean("loops")? > mean("loops_in_references")? + LOOPING;
            loops.then(|| "it loops on its own words, which G and R cannot see. Try no_repeat=4, or sampling".into())
        }
        _ => None,
    }
}

fn bias(system: &System, kind: TextKind, name: &str) -> Option<String> {
    let gaps = system.runs.iter().map(|run| run.summary.exposure.gap(kind));
    let gap @ Estimate { mean, margin } = match &gaps.collect::<Option<Vec<_>>>()?[..] {
        [gap] => *gap,
        gaps => estimate(&gaps.iter().map(|gap| gap.mean).collect::<Vec<_>>()),
    };
    let verdict = if mean > margin? { "shows" } else { "shows no clear" };
    Some(format!(
        "its {name} text {verdict} exposure bias (R-G is {})",
        Cell::estimate(Some(gap), 3)
    ))
}
