//! The form's fields.

use adapbridge_app_shared::link::{DEVICES, OWN};
use adapbridge_lab::experiment::{Preset, shipped::Shipped};
use leptos::prelude::*;

use super::{corpus::CorpusFields, forecast::Forecast, samplers::Samplers};
use crate::{comparison::Comparison, view::parts::Part};

#[component]
pub fn Setup(forecast: Forecast) -> impl IntoView {
    let setup = Comparison::get().draft.setup;
    let corpora = || Shipped::ALL.iter().map(|corpus| corpus.name).chain([OWN]).collect();
    let presets = || Preset::ALL.iter().map(|preset| preset.name).collect();
    let about = Memo::new(move |_| setup.read().shipped().map(|corpus| corpus.about));
    let corpus = move || match about.get() {
        Some(about) => view! { <p class="notes">{about}</p> }.into_any(),
        None => view! { <CorpusFields forecast /> }.into_any(),
    };
    view! {
        <div class="setup">
            <div class="fields">
                <Part name="data"><Select field="data" label="Corpus" options=corpora() /></Part>
                <Part name="preset"><Select field="preset" label="Preset" options=presets() /></Part>
                <Part name="steps"><Number field="steps" label="Steps" /></Part>
                <Part name="seed"><Number field="seed" label="Seed" /></Part>
                <Part name="seeds"><Number field="seeds" label="Number of seeds" /></Part>
                <Part name="device">
                    <Select field="device" label="Device" options=DEVICES.map(|(name, _)| name).into() />
                </Part>
            </div>
            <Part name="data">{corpus}</Part>
            <Samplers />
        </div>
    }
}

fn edit(comparison: Comparison, field: &str, event: &leptos::ev::Event) {
    let set = comparison.draft.set(field, &event_target_value(event));
    comparison.error.maybe_update(|error| {
        // The visitor has now replaced whatever unknown name a link gave.
        error.take_if(|error| matches!(error, crate::error::PageError::Experiment(_))).is_some()
    });
    set.unwrap_or_else(|error| comparison.report(error.into()));
}

#[component]
fn Select(field: &'static str, label: &'static str, options: Vec<&'static str>) -> impl IntoView {
    let comparison = Comparison::get();
    let option = move |name: &'static str| {
        let selected = move || comparison.draft.setup.read().get(field) == name;
        view! { <option value=name prop:selected=selected>{if name == OWN { "your own…" } else { name }}</option> }
    };
    view! {
        <div>
            <label for=field>{label}</label>
            <select id=field on:change=move |event| edit(comparison, field, &event)>
                {options.into_iter().map(option).collect_view()}
            </select>
        </div>
    }
}

#[component]
fn Number(field: &'static str, label: &'static str) -> impl IntoView {
    let comparison = Comparison::get();
    view! {
        <div>
            <label for=field>{label}</label>
            <input
                id=field
                type="text"
                inputmode="numeric"
                prop:value=move || comparison.draft.setup.read().get(field)
                on:input=move |event| edit(comparison, field, &event)
            />
        </div>
    }
}
