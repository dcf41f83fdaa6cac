//! The first rows of the visitor's corpus as a table, in which its columns can be picked.

use std::time::Duration;

use adapbridge_app_shared::{
    columns::pick,
    link::Setup,
    protocol::{Request, Response},
};
use adapbridge_files::Files;
use adapbridge_lab::corpus::{Preview, Purpose};
use leptos::prelude::*;

use crate::{
    browser,
    draft::{Draft, Inputs},
    error::PageError,
    worker::{self, call},
};

/// Typing counts as paused after this long.
const PAUSE: Duration = Duration::from_millis(150);
/// A column that is picked for the context comes after those that it has already.
const CHOICES: [Purpose; 3] = [Purpose::Context(u8::MAX), Purpose::Reply, Purpose::Unused];

/// The preview of whatever corpus the form holds.
pub fn follow(draft: Draft) -> RwSignal<Preview> {
    let preview = RwSignal::default();
    let wanted = Memo::new(move |_| {
        let Inputs { mut setup, corpus } = draft.inputs();
        (setup.take_settings(&Setup::FILE_FORMAT), setup.get("kind"), corpus.fingerprint)
    });
    let task = StoredValue::new_local(None);
    Effect::new(move || {
        wanted.with(|_| ());
        task.set_value(Some(browser::spawn(async move {
            browser::sleep(PAUSE).await;
            // Whatever keeps a corpus from being read is shown by the forecast.
            preview.set(read(untrack(|| draft.inputs())).await.unwrap_or_default());
        })));
    });
    preview
}

async fn read(Inputs { setup, corpus }: Inputs) -> Result<Preview, PageError> {
    if corpus.files.is_empty() {
        return Ok(Preview::default());
    }
    let (worker, mut files) = (worker::utility().await?, Files::default());
    corpus.add_to(&mut files);
    let request = Request::Preview { setup, own: corpus.names() };
    call!(worker, request, &files, Response::Preview(preview) => preview)
}

fn label(purpose: Purpose) -> &'static str {
    match purpose {
        Purpose::Context(_) => "context",
        Purpose::Reply => "reply",
        Purpose::Turn => "dialogue",
        Purpose::Structure => "role or id",
        Purpose::Unused => "not used",
    }
}

#[component]
pub fn FirstRows(draft: Draft, preview: RwSignal<Preview>) -> impl IntoView {
    // The table is built again only when its texts change, so a menu keeps the focus after a choice.
    let texts = Memo::new(move |_| {
        let columns = &preview.read().columns;
        Vec::from_iter(columns.iter().map(|it| (it.name.clone(), it.cells.clone())))
    });
    move || {
        let columns = Some(texts.get()).filter(|columns| columns.len() > 1)?;
        let row = |row: usize| {
            let cells =
                columns.iter().map(|(_, cells)| view! { <td dir="auto">{cells[row].clone()}</td> });
            view! { <tr>{cells.collect_view()}</tr> }
        };
        let rows = (0..columns[0].1.len()).map(row).collect_view();
        let heading = |(place, (name, _)): (usize, &(String, _))| {
            heading(draft, preview, place, name.clone())
        };
        Some(view! {
            <p class="notes">"These are the first rows. The model learns to write the reply when it is given the context."</p>
            <div class="scroll first-rows" tabindex="0" role="region" aria-label="The first rows">
                <table>
                    <thead><tr>{columns.iter().enumerate().map(heading).collect_view()}</tr></thead>
                    <tbody>{rows}</tbody>
                </table>
            </div>
        })
    }
}

fn heading(draft: Draft, preview: RwSignal<Preview>, place: usize, name: String) -> impl IntoView {
    let current = Memo::new(move |_| {
        label(preview.read().columns.get(place).map_or(Purpose::Unused, |it| it.purpose))
    });
    let choose = move |event| {
        let chosen = event_target_value(&event);
        if let Some(purpose) = CHOICES.into_iter().find(|&it| label(it) == chosen) {
            let columns = pick(&mut preview.write().columns, place, purpose);
            draft.setup.write().replace_setting("columns", &columns);
        }
    };
    let option = move |purpose: Purpose| {
        let (name, is_a_choice) = (label(purpose), CHOICES.contains(&purpose));
        let is_current = move || current.get() == name;
        view! { <option prop:selected=is_current hidden=move || !is_a_choice && !is_current()>{name}</option> }
    };
    let options = CHOICES.into_iter().chain([Purpose::Turn, Purpose::Structure]).map(option);
    view! {
        <th scope="col" class:unused=move || current.get() == label(Purpose::Unused)>
            <span dir="auto">{name.clone()}</span>
            <select aria-label=format!("Read {name} as") on:change=choose>{options.collect_view()}</select>
        </th>
    }
}
