//! The sheets in this browser's storage.

use leptos::prelude::*;

use super::{state::RatingState, storage};
use crate::view::controls::{Alert, delete_button};

pub fn sheets(state: RatingState) -> AnyView {
    let ids = move || state.kept.get().into_iter().map(|(id, _)| id).collect::<Vec<_>>();
    let any = Memo::new(move |_| !state.kept.read().is_empty());
    let list = move || {
        any.get().then(|| {
            view! {
                <section class="card" aria-labelledby="sheets">
                    <h2 id="sheets">"Kept sheets"</h2>
                    <p class="notes">"Each is saved in this browser with its raters' scores. A browser may clear what it stores, so save the ratings that matter."</p>
                    <ul class="kept"><For each=ids key=String::clone children=move |id| row(state, id) /></ul>
                    <button class="small" on:click=move |_| state.open_recorded()>"Open the recorded example"</button>
                </section>
            }
        })
    };
    list.into_any()
}

fn row(state: RatingState, id: String) -> AnyView {
    let (title, details) = match storage::sheet(&id) {
        Ok(sheet) => {
            let (systems, contexts) = (sheet.systems[1..].join(", "), sheet.items.len());
            (sheet.title, format!("{systems} · {contexts} contexts · sheet {id}"))
        }
        Err(error) => (format!("Sheet {id}"), error.to_string()),
    };
    let id = StoredValue::new(id);
    let is_open = move || state.open.get().is_some_and(|open| open.id == *id.read_value());
    let removed = Signal::derive(move || state.kept.read().contains(&(id.get_value(), true)));
    let details = move || match removed.get() {
        true => "Removed, with its raters. You can undo that until you close this tab.".into(),
        false => details.clone(),
    };
    let shown = move || is_open() && !removed.get();
    let error = RwSignal::new(None);
    let toggle = move || {
        let toggled = match removed.get_untracked() {
            true => state.undo_remove_sheet(&id.get_value()),
            false => state.remove_sheet(&id.get_value()),
        };
        error.set(toggled.err());
    };
    view! {
        <li class="row" class:deleted=move || removed.get()>
            <p><strong>{title.clone()}</strong><span class="muted">{details}</span></p>
            <button class="small" disabled=move || shown() || removed.get() on:click=move |_| state.open_kept(&id.get_value())>
                {move || if shown() { "On screen" } else { "Open" }}
            </button>
            {delete_button("Remove", title.clone().into(), removed, Box::new(toggle))}
            <Alert error />
        </li>
    }
    .into_any()
}
