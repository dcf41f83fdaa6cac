//! The visitor's own corpus, and what the reader made of it.

use leptos::prelude::*;

use super::{forecast::Forecast, setup::Field};
use crate::{browser::Picked, comparison::Comparison, draft::Own, view::files::FileDrop};

#[component]
pub fn OwnCorpus(forecast: Forecast) -> impl IntoView {
    let draft = Comparison::get().draft;
    let take = move |mut files: Vec<Picked>| {
        // A browser lists them in no fixed order, and `.src` comes before `.tgt`.
        if matches!(&files[..], [one, other] if one.name > other.name) {
            files.reverse();
        }
        draft.own.set(Own::new(files));
    };
    let swap =
        move |_| draft.own.update(|own| *own = Own::new(own.files.iter().rev().cloned().collect()));
    let aligned = move || {
        let [contexts, replies] = <[String; 2]>::try_from(draft.own.read().names()).ok()?;
        Some(view! {
            <p class="row">
                {format!("Contexts from {contexts}, replies from {replies}.")}
                <button type="button" class="small" on:click=swap>"Swap"</button>
            </p>
        })
    };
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
                    prop:value=move || draft.own.read().pasted.clone().unwrap_or_default()
                    on:input=move |event| draft.own.set(Own::pasted(event_target_value(&event)))
                />
            </div>
        </div>
        <pre id="reading" class="reading" aria-live="polite">{move || forecast.report.get()}</pre>
    }
}
