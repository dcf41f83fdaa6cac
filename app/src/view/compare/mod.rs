//! Compare: any samplers, from the same start and on the same batches.

mod corpus;
mod curves;
mod forecast;
mod kept;
mod replies;
mod results;
mod samplers;
mod setup;
mod trace;

use leptos::prelude::*;

use super::{Part, controls::Controls};
use crate::comparison::Comparison;

#[component]
pub fn Compare() -> impl IntoView {
    let comparison = Comparison::get();
    let forecast = forecast::Forecast::new(comparison);
    let has_runs = Memo::new(move |_| !comparison.runs.read().is_empty());
    let runs = move || {
        view! {
            <Part name="curves"><curves::Curves /></Part>
            <Part name="results"><results::Results /></Part>
            <div class="pair">
                <Part name="replies"><replies::Replies /></Part>
                <Part name="trace"><trace::Trace /></Part>
            </div>
        }
    };
    view! {
        <div class="intro text-part">
            <h1>"Compare samplers"</h1>
            <p class="lead">
                "A sampler decides when a model in training reads its own words in place of the gold "
                "ones. Each starts from the same weights and sees the same batches."
            </p>
        </div>
        <form class="card" aria-label="Experiment" on:submit=|event| event.prevent_default()>
            <Part name="setup"><setup::Setup forecast /></Part>
            <Part name="controls"><Controls /></Part>
            <forecast::Outlook forecast />
        </form>
        {move || has_runs.get().then(runs)}
        <Part name="kept"><kept::Kept /></Part>
    }
}
