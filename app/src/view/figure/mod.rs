//! The pieces that Learn and Inspect draw a model's workings with.

pub mod bars;
pub mod fields;
pub mod matrix;
pub mod passes;
pub mod tape;

use adapbridge_lab::{
    event::Event,
    metrics::question::{Answer, Inspection},
    report::chart::LineChart,
};
use leptos::prelude::*;

use crate::{
    comparison::{Comparison, Phase},
    model::LatestAnswer,
};

pub fn percent(share: impl Into<f64>) -> String {
    match 100.0 * share.into() {
        percent @ 0.05..9.95 => format!("{percent:.1}%"),
        percent => format!("{percent:.0}%"),
    }
}

pub fn chart(chart: impl Fn() -> LineChart + Send + Sync + 'static) -> AnyView {
    let chart = Memo::new(move |_| chart());
    view! { <div inner_html=move || chart.read().to_svg() /> }.into_any()
}

pub fn inspection(latest: LatestAnswer) -> Memo<Option<Inspection>> {
    Memo::new(move |_| match latest.answer.get() {
        Some(Answer::Inspection(inspection)) => Some(*inspection),
        _ => None,
    })
}

/// A value that changes whenever the live models are worth asking again: with each step while they
/// are paused, and with each validation while they train, since questions take time from
/// training.
pub fn refresh_key(comparison: Comparison) -> Memo<(Option<String>, Vec<u64>)> {
    Memo::new(move |_| {
        let running = comparison.phase.get() == Phase::Running;
        let runs = comparison.runs.read();
        let steps = runs.iter().map(|run| {
            let validated = run.records.iter().rev().find_map(|record| match record.event {
                Event::Validation { step, .. } => Some(step),
                _ => None,
            });
            if running { validated.unwrap_or_default() } else { run.position.step }
        });
        (comparison.id.get(), steps.collect())
    })
}

/// Holds a figure's place until its first answer comes.
pub fn waiting(when: impl Fn() -> bool + Send + Sync + 'static) -> AnyView {
    let when = Memo::new(move |_| when());
    (move || when.get().then(|| view! { <p class="waiting">"Loading the model…"</p> })).into_any()
}
