//! Choosing samplers, variants of one, and further settings.

use adapbridge_app_shared::protocol::SamplerSummary;
use adapbridge_lab::experiment::{Role, SETTINGS, SamplerChoice, Setting, Type};
use leptos::{prelude::*, task::spawn_local};

use super::field::Field;
use crate::{comparison::Comparison, js, model, view::parts::Part};

type Registered = RwSignal<Vec<SamplerSummary>>;

#[component]
pub fn Samplers() -> impl IntoView {
    let (phase, registered) = (Comparison::get().phase, Registered::default());
    // Only the worker knows the samplers. If it cannot be loaded the forecast says so, and Train retries.
    Effect::new(move || {
        phase.track();
        if registered.read_untracked().is_empty() {
            spawn_local(async move {
                registered.try_set(model::samplers().await.unwrap_or_default());
            });
        }
    });
    view! {
        <Part name="samplers"><Choices registered /></Part>
        <div class="folds">
            <Part name="variants"><Variants registered /><Combination registered /></Part>
            <Part name="settings"><More registered /></Part>
        </div>
    }
}

#[component]
fn Choices(registered: Registered) -> impl IntoView {
    let setup = Comparison::get().draft.setup;
    // A variant has a box too, which stays when it is unchosen.
    let names = Memo::new(move |before: Option<&Vec<String>>| {
        let mut names: Vec<String> =
            registered.read().iter().map(|info| info.name.clone()).collect();
        for name in before.into_iter().flatten().chain(&setup.read().samplers) {
            names.extend((!names.contains(name)).then(|| name.clone()));
        }
        names
    });
    let choice = move |name: String| {
        let (checked, changed) = (name.clone(), name.clone());
        let name = name.replacen(
            '=',
            ": ",
            usize::from(name.split(' ').next().is_some_and(|head| head.contains('='))),
        );
        view! {
            <label class="choice">
                <input
                    type="checkbox"
                    prop:checked=move || setup.read().samplers.contains(&checked)
                    on:change=move |event| setup.write().choose_sampler(&changed, event_target_checked(&event))
                />
                {name}
            </label>
        }
    };
    let about = move || {
        let (registered, setup) = (registered.read(), setup.read());
        let chosen = |info: &&SamplerSummary| {
            setup.samplers.iter().any(|name| {
                name.split([' ', '='])
                    .take(2)
                    .flat_map(SamplerChoice::parts)
                    .any(|word| word == info.name)
            })
        };
        let line = |info: &SamplerSummary| view! { <li><strong>{info.name.clone()}</strong>" "{info.about.clone()}</li> };
        registered.iter().filter(chosen).map(line).collect_view()
    };
    view! {
        <fieldset class="samplers">
            <legend>"Samplers and objectives"</legend>
            <div class="row">{move || names.get().into_iter().map(choice).collect_view()}</div>
            <ul class="notes">{about}</ul>
        </fieldset>
    }
}

#[component]
fn Variants(registered: Registered) -> impl IntoView {
    let setup = Comparison::get().draft.setup;
    let [sampler, key, values] =
        ["adapbridge", "gamma", "0.5, 0.7, 0.9"].map(|text| RwSignal::new(String::from(text)));
    let add = move || {
        let (sampler, key, mut setup) =
            (sampler.get_untracked(), key.get_untracked(), setup.write());
        setup.choose_sampler(&sampler, false);
        for value in values.read_untracked().split([',', ' ']).filter(|value| !value.is_empty()) {
            // The name also names a folder, so it cannot have every character that a value can.
            let name = format!("{}-{value}", key.trim())
                .replace(|c: char| !c.is_alphanumeric() && c != '-', "_");
            setup.choose_sampler(&format!("{name}={sampler} {}={value}", key.trim()), true);
        }
    };
    let add_on_enter = move |event: leptos::ev::KeyboardEvent| {
        let in_field = js::get(&event, "target.tagName").as_string().as_deref() == Some("INPUT");
        if in_field && event.key() == "Enter" && !event.is_composing() {
            add();
        }
    };
    let option = move |SamplerSummary { name, .. }| {
        view! { <option selected={ name == *sampler.read_untracked() }>{name.clone()}</option> }
    };
    let defaults = move || {
        let registered = registered.read();
        let own = registered
            .iter()
            .find(|info| info.name == *sampler.read() && !info.defaults.is_empty());
        own.map(|info| format!("Its own settings and their defaults: {}. ", info.defaults))
    };
    view! {
        <details>
            <summary>"One sampler under several settings"</summary>
            <div class="fields" on:keydown=add_on_enter>
                <div>
                    <label for="vary">"Vary"</label>
                    <select id="vary" on:change=move |event| sampler.set(event_target_value(&event))>
                        {move || registered.get().into_iter().map(option).collect_view()}
                    </select>
                </div>
                <Field id="vary-key" label="Setting" placeholder="gamma" value=key.into() on_input=Callback::new(move |text| key.set(text)) />
                <Field id="vary-values" label="Values" placeholder="0.5, 0.9" value=values.into() on_input=Callback::new(move |text| values.set(text)) />
                <button type="button" on:click=move |_| add()>"Add variants"</button>
            </div>
            <p class="notes">{defaults}"Others, such as stop or learning_rate, can vary too."</p>
        </details>
    }
}

#[component]
fn Combination(registered: Registered) -> impl IntoView {
    let setup = Comparison::get().draft.setup;
    let [sampler, objective] =
        ["adapbridge", "reward"].map(|name| RwSignal::new(String::from(name)));
    let select = move |id: &'static str,
                       label: &'static str,
                       chosen: RwSignal<String>,
                       of_objectives: bool| {
        let option = move |SamplerSummary { name, is_objective, .. }| {
            (is_objective == of_objectives).then(|| view! { <option selected={ name == *chosen.read_untracked() }>{name.clone()}</option> })
        };
        view! {
            <div>
                <label for=id>{label}</label>
                <select id=id on:change=move |event| chosen.set(event_target_value(&event))>
                    {move || registered.get().into_iter().filter_map(option).collect_view()}
                </select>
            </div>
        }
    };
    let add = move |_| {
        setup.write().choose_sampler(&format!("{}+{}", sampler.get(), objective.get()), true)
    };
    view! {
        <details>
            <summary>"A sampler with an objective"</summary>
            <div class="fields">
                {select("combined-inputs", "What the decoder reads", sampler, false)}
                {select("combined-loss", "What the loss is", objective, true)}
                <button type="button" on:click=add>"Add the pair"</button>
            </div>
        </details>
    }
}

#[component]
fn More(registered: Registered) -> impl IntoView {
    let setup = Comparison::get().draft.setup;
    // Settings from a link must be seen, and emptying the box must not close it.
    let open = Memo::new(move |was| was == Some(&true) || !setup.read().more.is_empty());
    let defaults = move || {
        let line = |info: &SamplerSummary| view! { <li>{format!("Defaults of {}: {}", info.name, info.defaults)}</li> };
        registered.read().iter().filter(|info| !info.defaults.is_empty()).map(line).collect_view()
    };
    let meaning = |setting: &Setting| {
        let choices = match setting.values {
            Type::OneOf(names) => format!(" One of: {}.", names.join(", ")),
            _ => String::new(),
        };
        view! { <li><code>{setting.path}</code>": "{setting.meaning.replace('`', "")}{choices}</li> }
    };
    // The page splits the chosen corpus itself, and has no other run's folder to read.
    let offered = |setting: &&Setting| {
        setting.role != Role::Files && !["training.from", "training.truth"].contains(&setting.path)
    };
    let meanings = SETTINGS.iter().filter(offered).map(meaning).collect_view();
    view! {
        <details open=move || open.get()>
            <summary>"More settings"</summary>
            <label for="more" class="notes">
                "More settings, one key=value a line. "
                "A sampler's setting goes to each chosen sampler that has it, "
                "or to one as in adapbridge.noise=1."
            </label>
            <textarea
                id="more"
                class="code"
                rows="3"
                spellcheck="false"
                autocapitalize="off"
                placeholder="dropout=0\nstop=0.85"
                prop:value=move || setup.read().more.clone()
                on:input=move |event| setup.write().more = event_target_value(&event)
            />
            <ul class="notes">{defaults}</ul>
            <details>
                <summary>"What each setting means"</summary>
                <ul class="notes">{meanings}</ul>
            </details>
        </details>
    }
}
