//! The kept comparisons, and opening runs from files.

use js_sys::Date;
use leptos::{prelude::*, task::spawn_local};
use wasm_bindgen::JsValue;

use crate::{
    comparison::Comparison,
    js,
    kept::Kept,
    store::Summary,
    view::{
        controls::{Alert, Task, delete_button},
        files::FileDrop,
    },
};

#[component]
pub fn KeptRuns() -> impl IntoView {
    let comparison = Comparison::get();
    spawn_local(comparison.kept.refresh());
    let ids = move || {
        comparison.kept.0.read().iter().map(|kept| kept.summary.id.clone()).collect::<Vec<_>>()
    };
    view! {
        <section class="card" aria-labelledby="kept">
            <h2 id="kept">"Kept runs"</h2>
            <p class="notes">"Every comparison is saved in this browser as it trains, and outlasts a reload or a reset."</p>
            <ul class="kept"><For each=ids key=String::clone children=row /></ul>
            <FileDrop label="Open run files" folders=true on_files=move |files| comparison.import(files)>
                "or drop a zip or a folder here, from this page or the command line. Add the corpus if it is your own."
            </FileDrop>
        </section>
    }
}

fn row(id: String) -> AnyView {
    let (comparison, id, task) = (Comparison::get(), StoredValue::new(id), Task::default());
    let kept = move || {
        comparison.kept.0.track();
        comparison.kept.find(&id.read_value()).unwrap_or_default()
    };
    let (inputs, first) = (RwSignal::new_local(None), untrack(kept));
    spawn_local(async move { _ = inputs.try_set(Some(first.inputs().await)) });
    let difference = move || {
        let Ok(inputs) = inputs.get()? else { return None };
        Some(match inputs.map(|inputs| inputs.differences(&comparison.draft.inputs())) {
            None => "It came from files.".into(),
            Some(differences) if differences.is_empty() => "It has the form's setup.".into(),
            Some(differences) => format!("Unlike the form, it has {}.", differences.join("; ")),
        })
    };
    let title = Signal::derive(move || kept().summary.title);
    let deleted = Signal::derive(move || kept().deleted);
    let is_open = move || comparison.id.read().as_ref() == Some(&*id.read_value());
    let on_screen = move || is_open() && !comparison.is_in_background();
    let open = move |_| match untrack(is_open) {
        true => comparison.restore_form(),
        false => task.run(|| Box::pin(comparison.open(untrack(kept)))),
    };
    let toggle = move || {
        let (id, deleted) = (id.get_value(), deleted.get_untracked());
        task.run(|| match deleted {
            true => Box::pin(async move { comparison.kept.undo_delete(&id).await }),
            false => Box::pin(async move { comparison.delete(&id).await }),
        });
    };
    view! {
        <li class="row" class:deleted=move || deleted.get()>
            <p>
                <strong>{move || title.get()}</strong>
                <span>{difference}</span>
                <span class="muted">{move || details(&kept())}</span>
            </p>
            <button class="small" disabled=move || on_screen() || deleted.get() on:click=open>
                {move || if on_screen() { "On screen" } else { "Open" }}
            </button>
            {delete_button("Delete", title, deleted, Box::new(toggle))}
            <Alert error=task.error />
        </li>
    }
    .into_any()
}

fn details(kept: &Kept) -> String {
    let Summary { progress, saved, bytes, .. } = &kept.summary;
    if kept.deleted {
        return "Deleted. You can undo that until you close or reload the page.".into();
    }
    if kept.in_memory.is_some() {
        return format!("{progress} · not in storage, so it is lost when the page closes");
    }
    let style = js::object("dateStyle", &"medium".into());
    js::set(&style, "timeStyle", &"short".into());
    let date = Date::new(&(*saved as f64).into());
    let when = js::call(&date, "toLocaleString", &[&JsValue::UNDEFINED, &style]);
    let when = when.ok().and_then(|when| when.as_string()).unwrap_or_default();
    format!("{progress} · {when} · {:.1} MB", *bytes as f64 / 1e6)
}
