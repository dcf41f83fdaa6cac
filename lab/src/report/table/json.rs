//! What `--json` prints.

use serde_json::{Map, Value, json};

use super::{Comparison, Scoring, comparison::Group};
use crate::metrics::{PValues, estimate, outcome::Outcome};

/// One run's summary, with how it was scored.
pub fn summary_json(outcome: &Outcome) -> Value {
    let mut summary = json!(outcome.summary);
    Scoring::of(outcome).add_to(&mut summary);
    summary
}

/// What `compare --json` prints: each sampler's means, the list of its `seeds`, the half-widths of
/// its 95% `intervals` (none for one seed) and its `p_values` (none for the first sampler).
pub fn comparison_json(outcomes: &[Outcome]) -> Value {
    let comparison = Comparison::new(outcomes);
    let samplers = comparison.tests().map(|(group, p)| (group.name.into(), group_json(group, p)));
    json!({ "samplers": samplers.collect::<Map<_, _>>() })
}

fn group_json(group: &Group, p_values: Option<PValues>) -> Value {
    let summaries: Vec<Value> = group.runs.iter().map(|run| json!(run.summary)).collect();
    let mut means = mean(&summaries.iter().collect::<Vec<_>>());
    let interval = |(key, first): (&String, &Value)| {
        let values: Option<Vec<f64>> = summaries.iter().map(|run| run[key].as_f64()).collect();
        let margin = estimate(&values?).margin.filter(|_| first.is_f64())?;
        Some((key.clone(), json!(margin)))
    };
    let intervals = summaries[0].as_object().into_iter().flatten().filter_map(interval);
    means["intervals"] = intervals.collect::<Map<_, _>>().into();
    means["seeds"] = group.runs.iter().map(|run| run.experiment.seed).collect();
    means["p_values"] = p_values.map_or(json!({}), |p| json!(p));
    Scoring::of(group.runs[0]).add_to(&mut means);
    means
}

/// The seeds' mean, through lists and objects. What every seed shares, such as `steps`, keeps its
/// type, and a number that one of them lacks is null.
fn mean(seeds: &[&Value]) -> Value {
    match seeds[0] {
        first if seeds.iter().all(|seed| *seed == first) => first.clone(),
        Value::Object(fields) => {
            let field =
                |key: &String| mean(&seeds.iter().map(|seed| &seed[key]).collect::<Vec<_>>());
            fields.keys().map(|key| (key.clone(), field(key))).collect::<Map<_, _>>().into()
        }
        Value::Array(items) => {
            let item = |at| mean(&seeds.iter().filter_map(|seed| seed.get(at)).collect::<Vec<_>>());
            (0..items.len()).map(item).collect()
        }
        Value::Number(_) => {
            let values: Option<Vec<f64>> = seeds.iter().map(|seed| seed.as_f64()).collect();
            json!(values.map(|values| estimate(&values).mean))
        }
        first => first.clone(),
    }
}
