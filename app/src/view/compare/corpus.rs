//! The visitor's own corpus, and what the reader made of it.

use leptos::prelude::*;

use super::{field::Field, forecast::Forecast};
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
        // A browser lists the files in no fixed order, and `.src` comes before `.tgt`.
        if matches!(&files[..], [one, other] if one.name > other.name) {
            files.reverse();
        }
        draft.use_files(files).await
    };
    let swap = move || async move {
        let files = draft.corpus.get_untracked().files.into_iter().rev().collect();
        OwnCorpus::from_files(files).await.map(|corpus| draft.corpus.set(corpus))
    };
    let names = Memo::new(move |_| <[String; 2]>::try_from(draft.corpus.read().names()).ok());
    let is_aligned = Memo::new(move |_| names.read().is_some());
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
    let setting =
        move |key| Signal::derive(move || draft.setup.read().get(key).replace(['[', ']'], ""));
    let set = move |key, write: fn(&str) -> String| {
        Callback::new(move |text: String| {
            let value = if text.trim().is_empty() { String::new() } else { write(text.trim()) };
            draft.setup.write().replace_setting(key, &value);
        })
    };
    view! {
        <div class="own">
            <div>
                <FileDrop label="Choose files" on_files=take>
                    "or drop them here: one table (TSV, CSV or JSON, gzipped or not), or two "
                    "line-aligned files. They stay in this browser."
                </FileDrop>
                {aligned}
                <div class="fields">
                    <Field id="encoding" label="Encoding (--encoding)" placeholder="utf-8" value=setting("encoding") on_input=set("encoding", str::to_owned) />
                    <Field id="columns" label="Columns (--columns)" placeholder="by the header, or 2,4" value=setting("columns") on_input=set("columns", |text| format!("[{text}]")) />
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
        <pre id="reading" class="reading" aria-live="polite">{move || forecast.report.get()}</pre>
    }
}
