//! The comparisons in this browser's storage, and opening runs from files.

use js_sys::Date;
use leptos::{prelude::*, task::spawn_local};
use wasm_bindgen::JsValue;

use crate::{comparison::Comparison, js, store, view::files::FileDrop};

#[component]
pub fn Kept() -> impl IntoView {
    let comparison = Comparison::get();
    spawn_local(comparison.list_kept());
    // Each save changes one row's text, and must not take the focus off a button.
    let ids = Memo::new(move |_| {
        comparison.kept.read().iter().map(|kept| kept.id.clone()).collect::<Vec<_>>()
    });
    view! {
        <section class="card" aria-labelledby="kept">
            <h2 id="kept">"Kept runs"</h2>
            <p class="notes">"Every comparison is saved in this browser as it trains, and outlasts a reload or a reset."</p>
            <ul class="kept">{move || ids.get().into_iter().map(|id| view! { <Row id /> }).collect_view()}</ul>
            <FileDrop label="Open run files" folders=true on_files=move |files| comparison.import(files)>
                "or drop a zip or a folder here, from this page or the command line. Add the corpus if it is your own."
            </FileDrop>
        </section>
    }
}

#[component]
fn Row(id: String) -> impl IntoView {
    let (comparison, sure) = (Comparison::get(), RwSignal::new(false));
    let kept = Memo::new(move |_| {
        comparison.kept.read().iter().find(|kept| kept.id == id).cloned().unwrap_or_default()
    });
    let shown = move || comparison.id.read().as_ref() == Some(&kept.read().id);
    let details = move || {
        let store::Kept { progress, saved, bytes, .. } = kept.get();
        let style = js::object("dateStyle", &"medium".into());
        js::set(&style, "timeStyle", &"short".into());
        let when = js::call(
            &Date::new(&(saved as f64).into()),
            "toLocaleString",
            &[&JsValue::UNDEFINED, &style],
        );
        let when = when.ok().and_then(|when| when.as_string()).unwrap_or_default();
        format!("{progress} · {when} · {:.1} MB", bytes as f64 / 1e6)
    };
    let delete = move |_| match sure.get_untracked() {
        true => comparison.delete(kept.get_untracked().id),
        false => sure.set(true),
    };
    view! {
        <li class="row">
            <p><strong>{move || kept.read().title.clone()}</strong><span class="muted">{details}</span></p>
            <button class="small" disabled=shown on:click=move |_| comparison.open(kept.get_untracked())>
                {move || if shown() { "On screen" } else { "Open" }}
            </button>
            <button class="small" class:danger=move || sure.get() on:click=delete on:blur=move |_| _ = sure.try_set(false)>
                {move || if sure.get() { "Delete for good" } else { "Delete" }}
            </button>
        </li>
    }
}
