//! Curves, scores and downloads. `lab` escapes all text in the markup that it makes.

use adapbridge_lab::{chart, report};
use leptos::prelude::*;

use crate::{
    browser,
    comparison::Comparison,
    run::{self, Run},
};

#[component]
pub fn Curves(state: Comparison) -> impl IntoView {
    let draw = move |chart: fn(&[chart::Run]) -> String| {
        let runs = state.runs.read();
        let curves =
            runs.iter().map(|run| chart::Run { name: &run.sampler, records: &run.records });
        chart(&curves.collect::<Vec<_>>())
    };
    view! {
        <section class="card" aria-label="Curves">
            <div class="charts">
                <div inner_html=move || draw(chart::loss) />
                <div inner_html=move || draw(chart::perplexity) />
            </div>
            <p class="notes">{chart::CAPTION}</p>
        </section>
    }
}

#[component]
pub fn Results(state: Comparison) -> impl IntoView {
    view! {
        <section class="card" aria-labelledby="results">
            <h2 id="results">"Results"</h2>
            <div class="live" inner_html=move || run::results(&state.runs.read()).to_html("Results") />
            <Downloads state />
        </section>
    }
}

#[component]
fn Downloads(state: Comparison) -> impl IntoView {
    let save = move |name: &str, text: &dyn Fn(&[Run]) -> String| {
        if let Err(error) = browser::save(name, &text(&state.runs.read_untracked())) {
            state.error.set(Some(error));
        }
    };
    let save_report = move |_| save("report.html", &|runs| report::html(&run::outcomes(runs)));
    let metrics = move |(index, sampler): (usize, String)| {
        let save = move |_| save("metrics.jsonl", &|runs| runs[index].metrics());
        view! { <button class="small" on:click=save>{format!("{sampler}: metrics.jsonl")}</button> }
    };
    let samplers = move || {
        state.runs.read().iter().map(|run| run.sampler.clone()).enumerate().collect::<Vec<_>>()
    };
    view! {
        <div class="row downloads">
            <span class="muted">"Download"</span>
            <button
                class="small"
                disabled=move || run::outcomes(&state.runs.read()).is_empty()
                on:click=save_report
            >
                "report.html"
            </button>
            <For each=samplers key=Clone::clone children=metrics />
        </div>
    }
}
