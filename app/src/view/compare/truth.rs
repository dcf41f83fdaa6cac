//! The choice of a trained model to measure G and R against.

use leptos::prelude::*;

use crate::{
    browser,
    comparison::{Candidate, Comparison},
    view::controls::Alert,
};

const MEASURING: &str = "Measuring";
const DONE: &str = "They are in the table “Exposure bias”, above.";

#[component]
pub fn Truth() -> impl IntoView {
    let comparison = Comparison::get();
    let (candidates, chosen) = (RwSignal::new(Vec::<Candidate>::new()), RwSignal::new(None));
    let (status, error) = (RwSignal::new(String::new()), RwSignal::new(None));
    // Leaving the view drops these tasks, which ends them.
    let (listing, measuring) = (StoredValue::new_local(None), StoredValue::new_local(None));
    Effect::new(move || {
        comparison.kept.0.track();
        listing.set_value(Some(browser::spawn(async move {
            let found = comparison.truths().await;
            chosen.update(|chosen| _ = chosen.take_if(|it| !found.contains(it)));
            candidates.set(found);
        })));
    });
    let choose = move |event| {
        let place = event_target_value(&event).parse::<usize>().ok();
        chosen.set(place.and_then(|place| candidates.read_untracked().get(place).cloned()));
    };
    let measure = move |_| {
        error.set(None);
        status.set(format!("{MEASURING}…"));
        let progress =
            move |done, all| status.set(format!("{MEASURING} run {} of {all}…", done + 1));
        measuring.set_value(Some(browser::spawn(async move {
            let truth = chosen.get_untracked();
            let done = if truth.is_some() { DONE } else { "" };
            let result = comparison.measure_against(truth, progress).await;
            status.set(if result.is_ok() { done } else { "" }.into());
            error.set(result.err());
        })));
    };
    let option = move |(place, candidate): (usize, Candidate)| {
        let label = candidate.label.clone();
        let selected = move || chosen.read().as_ref() == Some(&candidate);
        view! { <option value=place prop:selected=selected>{label}</option> }
    };
    view! {
        <div class="truth" role="group" aria-label="Measure against a trained model">
            <h3>"Measure against a trained model"</h3>
            <p class="notes">
                "Real text has no known truth, but a better model can stand in for one. Train a larger or longer run "
                "on the same corpus with the same vocabulary, and choose it here. The tables then give each model's "
                "error on the truth's text (G) and on its own (R). Their gap is its exposure bias."
            </p>
            <div class="row">
                <label for="truth">"Truth"</label>
                <select id="truth" on:change=choose>
                    <option value="" prop:selected=move || chosen.read().is_none()>"No trained model"</option>
                    {move || candidates.get().into_iter().enumerate().map(option).collect_view()}
                </select>
                <button type="button" class="small" disabled=move || status.read().starts_with(MEASURING) on:click=measure>
                    "Measure G and R"
                </button>
                <span aria-live="polite">{status}</span>
            </div>
            <Alert error />
        </div>
    }
}
