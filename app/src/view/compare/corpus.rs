//! The visitor's own corpus, and what the reader made of it.

use adapbridge_lab::corpus::is_data_file;
use leptos::prelude::*;

use super::{
    field::Field,
    forecast::Forecast,
    preview::{self, FirstRows},
};
use crate::{
    browser::Picked,
    comparison::Comparison,
    corpus::OwnCorpus,
    error::PageError,
    view::{
        controls::{Action, Alert},
        files::FileDrop,
    },
};

#[component]
pub fn CorpusFields(forecast: Forecast) -> impl IntoView {
    let Comparison { draft, error: train_error, .. } = Comparison::get();
    let take = move |mut files: Vec<Picked>| async move {
        files.retain(|it| {
            it.name.rsplit_once('/').is_none_or(|_| it.name.split('/').skip(1).all(is_data_file))
        });
        // A browser lists the files in no fixed order, and `.src` comes before `.tgt`.
        files.sort_by(|one, other| one.name.cmp(&other.name));
        draft.use_files(files).await
    };
    let swap = move || async move {
        let files = draft.corpus.get_untracked().files.into_iter().rev().collect();
        OwnCorpus::from_files(files).await.map(|corpus| draft.corpus.set(corpus))
    };
    let names = Memo::new(move |_| <[String; 2]>::try_from(draft.corpus.read().names()).ok());
    let preview = preview::follow(draft);
    let is_aligned = Memo::new(move |_| names.read().is_some() && preview.read().is_aligned);
    let aligned = move || {
        let sides = move || {
            names.get().map(|[contexts, replies]| {
                format!("Contexts from {contexts}, replies from {replies}.")
            })
        };
        is_aligned
            .get()
            .then(|| view! { <div class="row">{sides}<Action label="Swap" work=swap /></div> })
    };
    // The box shows a link's or a kept run's text only while it has none of the visitor's.
    let text = move || match draft.typed.get() {
        typed if typed.is_empty() => draft.corpus.read().text.clone().unwrap_or_default(),
        typed => typed,
    };
    let unused = move || {
        let (typed, corpus) = (draft.typed.read(), draft.corpus.read());
        let instead = match corpus.files.is_empty() {
            true => String::new(),
            false => format!(" The corpus is {}.", corpus.label()),
        };
        let use_text = move |_| draft.type_text(draft.typed.get_untracked());
        (!typed.trim().is_empty() && corpus.text.as_ref() != Some(&*typed)).then(|| {
            view! {
                <p class="row notes">
                    "This text is kept, but not used."{instead}
                    <button type="button" class="small" on:click=use_text>"Use this text"</button>
                </p>
            }
        })
    };
    let error = Signal::derive(move || {
        let error = forecast.error.get().filter(|_| train_error.read().is_none());
        error.filter(|error| matches!(error, PageError::Corpus(_)))
    });
    let setting = move |key| Signal::derive(move || draft.setup.read().get(key));
    // A list of columns may have brackets, as in a file of settings.
    let columns = Signal::derive(move || draft.setup.read().get("columns").replace(['[', ']'], ""));
    let set = move |key| {
        Callback::new(move |text: String| draft.setup.write().replace_setting(key, text.trim()))
    };
    let menu = move |key, label, options: &'static [&'static str]| {
        let option = move |&name: &&'static str| {
            view! { <option prop:selected=move || draft.setup.read().get(key) == name>{name}</option> }
        };
        let choose = move |event| {
            let chosen = event_target_value(&event);
            draft.setup.write().replace_setting(key, if chosen == "auto" { "" } else { &chosen });
        };
        view! {
            <div>
                <label for=key>{label}</label>
                <select id=key on:change=choose>{options.iter().map(option).collect_view()}</select>
            </div>
        }
    };
    view! {
        <div class="own">
            <div>
                <FileDrop label="Choose files" on_files=take>
                    "or drop them here: pairs or dialogues as TSV, CSV or JSON, gzipped or not, or "
                    "two line-aligned files. They stay in this browser."
                </FileDrop>
                {aligned}
                <div class="fields">
                    <Field id="columns" label="Columns" placeholder="auto" value=columns on_input=set("columns") />
                    {menu("header", "Header", &["auto", "yes", "no"])}
                    {menu("separator", "Separator", &["auto", "tab", "comma", "semicolon", "one-comma"])}
                    <Field id="turns" label="Turns" placeholder="auto, or tab" value=setting("turns") on_input=set("turns") />
                    <Field id="encoding" label="Encoding" placeholder="utf-8" value=setting("encoding") on_input=set("encoding") />
                </div>
            </div>
            <div>
                <label for="pasted">"Or paste pairs, one a line, with a tab or a comma between"</label>
                <textarea
                    id="pasted"
                    class="code"
                    rows="6"
                    wrap="off"
                    spellcheck="false"
                    placeholder="how are you?,fine thanks\nhow are you?,not bad\nsee you,bye for now"
                    prop:value=text
                    on:input=move |event| draft.type_text(event_target_value(&event))
                />
                {unused}
                <Alert error=draft.unsaved />
            </div>
        </div>
        <Alert error />
        <FirstRows draft preview />
        <pre id="reading" class="reading" aria-live="polite">{move || forecast.report.get()}</pre>
    }
}
