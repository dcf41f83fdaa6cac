//! The form's fields.

use adapbridge_lab::{experiment::Preset, shipped::Shipped};
use leptos::prelude::*;

use crate::{
    comparison::{Comparison, Phase},
    form::DEVICES,
};

#[component]
pub fn Setup(state: Comparison) -> impl IntoView {
    let corpora = Shipped::ALL.map(|corpus| corpus.name).to_vec();
    let presets = Preset::ALL.map(|preset| preset.name).to_vec();
    let devices = DEVICES.map(|(name, _)| name).to_vec();
    view! {
        <fieldset disabled=move || state.phase.get() != Phase::Idle>
            <div class="fields">
                <Select state field="data" label="Corpus" options=corpora />
                <Select state field="preset" label="Preset" options=presets />
                <Number state field="steps" label="Steps" />
                <Number state field="seed" label="Seed" />
                <Select state field="device" label="Device" options=devices />
            </div>
            <p class="notes">
                {move || {
                    let corpus = state.form.read().corpus;
                    format!("{}: {}", corpus.name, corpus.about)
                }}
            </p>
            <Samplers state />
            <More state />
        </fieldset>
    }
}

#[component]
fn Select(
    state: Comparison,
    field: &'static str,
    label: &'static str,
    options: Vec<&'static str>,
) -> impl IntoView {
    let option = move |name: &'static str| {
        view! { <option prop:selected=move || state.form.read().get(field) == name>{name}</option> }
    };
    view! {
        <div>
            <label for=field>{label}</label>
            <select id=field on:change=move |event| state.edit(field, &event_target_value(&event))>
                {options.into_iter().map(option).collect_view()}
            </select>
        </div>
    }
}

#[component]
fn Number(state: Comparison, field: &'static str, label: &'static str) -> impl IntoView {
    view! {
        <div>
            <label for=field>{label}</label>
            <input
                id=field
                type="text"
                inputmode="numeric"
                prop:value=move || state.form.read().get(field)
                on:input=move |event| state.edit(field, &event_target_value(&event))
            />
        </div>
    }
}

#[component]
fn Samplers(state: Comparison) -> impl IntoView {
    // A chosen name that no worker lists needs a box too, so that it can be unchosen.
    let names = Memo::new(move |_| {
        let mut names: Vec<String> =
            state.samplers.read().iter().map(|info| info.defaults.name.clone()).collect();
        for name in &state.form.read().samplers {
            names.extend((!names.contains(name)).then(|| name.clone()));
        }
        names
    });
    let choice = move |name: String| {
        let (checked, changed) = (name.clone(), name.clone());
        view! {
            <label class="choice">
                <input
                    type="checkbox"
                    prop:checked=move || state.form.read().samplers.contains(&checked)
                    on:change=move |event| {
                        state.form.write().choose_sampler(&changed, event_target_checked(&event));
                    }
                />
                {name}
            </label>
        }
    };
    let about = move || {
        let (samplers, form) = (state.samplers.read(), state.form.read());
        let chosen = samplers.iter().filter(|info| form.samplers.contains(&info.defaults.name));
        let lines = chosen.map(|info| format!("{}: {}", info.defaults.name, info.about));
        lines.map(|line| view! { <li>{line}</li> }).collect_view()
    };
    view! {
        <fieldset class="samplers">
            <legend>"Samplers"</legend>
            <div class="row choices">
                <For each=move || names.get() key=String::clone children=choice />
            </div>
            <ul class="notes">{about}</ul>
        </fieldset>
    }
}

#[component]
fn More(state: Comparison) -> impl IntoView {
    // Settings from a link must be seen, and emptying the box must not close it.
    let open = Memo::new(move |was| was == Some(&true) || !state.form.read().more.is_empty());
    let defaults = move || {
        let samplers = state.samplers.read();
        let own = samplers.iter().map(|info| &info.defaults).filter(|s| !s.settings.is_empty());
        let lines =
            own.map(|sampler| format!("Defaults of {}: {}", sampler.name, sampler.describe()));
        lines.map(|line| view! { <li>{line}</li> }).collect_view()
    };
    view! {
        <details class="more" open=move || open.get()>
            <summary>"More settings"</summary>
            <label for="more">
                "More settings, one key=value a line. "
                "A sampler's setting goes to each chosen sampler that has it, "
                "or to one as in adapbridge.noise=1."
            </label>
            <textarea
                id="more"
                rows="3"
                spellcheck="false"
                autocapitalize="off"
                placeholder="dropout=0\nstop=0.85"
                prop:value=move || state.form.read().more.clone()
                on:input=move |event| state.form.write().more = event_target_value(&event)
            />
            <ul class="notes">{defaults}</ul>
        </details>
    }
}
