//! Every run's curves, overlaid.

use adapbridge_lab::chart;
use leptos::prelude::*;

use crate::comparison::Comparison;

#[component]
pub fn Curves() -> impl IntoView {
    let comparison = Comparison::get();
    let draw = move |chart: fn(&[chart::Run]) -> String| {
        let runs = comparison.runs.read();
        let curves = runs.iter().map(|run| chart::Run { name: &run.name, records: &run.records });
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
