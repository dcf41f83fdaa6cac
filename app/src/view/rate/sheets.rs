//! The sheets in this browser's storage.

use leptos::prelude::*;

use super::{delete_button, desk::Desk, shelf};

pub fn sheets(desk: Desk) -> AnyView {
    let ids = Memo::new(move |_| desk.kept.get());
    let list = move || {
        let rows: Vec<_> = ids.get().into_iter().map(|id| row(desk, id)).collect();
        (!rows.is_empty()).then(|| {
            view! {
                <section class="card" aria-labelledby="sheets">
                    <h2 id="sheets">"Kept sheets"</h2>
                    <p class="notes">"Each is saved in this browser with its raters' scores. A browser may clear what it stores, so save the ratings that matter."</p>
                    <ul class="kept">{rows}</ul>
                    <button class="small" on:click=move |_| desk.open_recorded()>"Open the recorded example"</button>
                </section>
            }
        })
    };
    list.into_any()
}

fn row(desk: Desk, id: String) -> AnyView {
    let (title, details) = match shelf::sheet(&id) {
        Ok(sheet) => {
            let (systems, contexts) = (sheet.systems[1..].join(", "), sheet.items.len());
            (sheet.title, format!("{systems} · {contexts} contexts · sheet {id}"))
        }
        Err(error) => (format!("Sheet {id}"), error.to_string()),
    };
    let id = StoredValue::new(id);
    let shown = move || desk.open.get().is_some_and(|open| open.id == *id.read_value());
    view! {
        <li class="row">
            <p><strong>{title.clone()}</strong><span class="muted">{details}</span></p>
            <button class="small" disabled=shown on:click=move |_| desk.open_kept(&id.get_value())>
                {move || if shown() { "On screen" } else { "Open" }}
            </button>
            {delete_button(&title, Box::new(move || desk.delete(&id.get_value())))}
        </li>
    }
    .into_any()
}
