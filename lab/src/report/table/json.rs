//! What `--json` prints.

use std::slice;

use serde_json::{Map, Value, json};

use super::{
    differences,
    notes::{distinct, tested_over},
    scoring::Scoring,
    warnings,
};
use crate::metrics::{
    Measure,
    controls::Controls,
    estimate,
    measure::Section,
    outcome::Outcome,
    systems::{System, Systems},
};
use crate::report::conclusion;

/// One run's summary, with how it was decoded and scored, and its warnings.
pub fn summary_json(outcome: &Outcome) -> Value {
    system_json(&Systems::new(slice::from_ref(outcome)).all[0])
}

/// What `compare --json` prints. Each system has the keys of [`summary_json`] as means over its
/// `seeds`, the half-widths of its 95% `intervals` (none for one seed), its paired `differences` and
/// `p_values` against the first system, and the reason for each figure that is `not_comparable` with the first system's.
pub fn comparison_json(outcomes: &[Outcome]) -> Value {
    let systems = Systems::new(outcomes);
    let mut samplers = Map::new();
    for (system, p_values) in systems.with_p_values() {
        let (mut intervals, mut not_comparable) = (Map::new(), Map::new());
        for measure in Measure::ALL.iter().filter(|measure| measure.section != Section::Caveats) {
            let Some(estimate) = system.estimate(measure) else { continue };
            intervals.extend(estimate.margin.map(|margin| (measure.key.into(), margin.into())));
            let reason = system.mismatch(measure).map(|it| warnings::mismatch(it, &systems.all[0]));
            not_comparable.extend(reason.map(|reason| (measure.key.into(), reason.into())));
        }
        let mut object = system_json(system);
        let paired = |measure: &Measure| {
            let it = differences::paired(system, &systems.all[0], measure)?;
            Some((measure.key.into(), json!({ "mean": it.mean, "margin": it.margin })))
        };
        object["intervals"] = intervals.into();
        object["differences"] =
            differences::measures().filter_map(paired).collect::<Map<_, _>>().into();
        object["seeds"] = system.runs.iter().map(|run| run.experiment.seed).collect();
        object["p_values"] = p_values.map_or(json!({}), |p_values| json!(p_values));
        object["p_values_over"] = json!(p_values.map(|_| tested_over(system, &systems.all[0])));
        object["not_comparable"] = not_comparable.into();
        samplers.insert(system.name.clone(), object);
    }
    json!({
        "samplers": samplers,
        "controls": systems.controls(),
        "decoding": outcomes.first().map(|run| run.experiment.decoding),
        "conclusion": conclusion::of(&systems),
    })
}

fn system_json(system: &System) -> Value {
    let summaries: Vec<Value> = system.runs.iter().map(|run| json!(run.summary)).collect();
    let mut object = mean(&summaries.iter().collect::<Vec<_>>());
    Scoring::of(system.first()).add_to(&mut object);
    object["decoding"] = json!(system.first().experiment.decoding);
    object["controls"] = json!(Controls::best(system.runs.iter().map(|run| &run.summary.controls)));
    // These two are differences of other measures, and no fields of a summary.
    for measure in ["exposure_bias", "exposure_bias_greedy"].into_iter().filter_map(Measure::find) {
        if let Some(estimate) = system.estimate(measure) {
            object[measure.key] = estimate.mean.into();
        }
    }
    object["collapsed"] = (!system.collapses().is_empty()).into();
    object["warnings"] = warnings::of(system).into();
    object
}

/// The seeds' mean, through lists and objects. What every seed shares, such as `steps`, keeps its
/// type. A number that one seed lacks is null, and texts that differ are joined by `+`.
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
        Value::String(_) => distinct(seeds.iter().filter_map(|it| it.as_str())).join("+").into(),
        first => first.clone(),
    }
}
