//! The rater at this browser, and the others.

use std::{future::ready, sync::Arc};

use adapbridge_app_shared::rating::Rater;
use leptos::prelude::*;

use super::{
    question::ask,
    scoring::NAME_FIELD,
    state::{OpenSheet, RatingState, new_rater},
};
use crate::view::controls::{Action, delete_button, single_click};

pub fn raters(state: RatingState, open: Arc<OpenSheet>) -> AnyView {
    let total = open.replies;
    let own = move || state.panel.get_untracked().own;
    let started = Memo::new(move |_| !state.panel.read().own.scores.is_empty());
    // A removed rater's row stays where it was, with its Undo.
    let ids = Memo::new(move |before: Option<&Vec<String>>| {
        let (panel, removed) = (state.panel.read(), state.removed.read());
        let listed = || panel.others.iter().chain(&removed.others).map(|rater| &rater.id);
        let mut ids = Vec::new();
        for id in before.into_iter().flatten().chain(listed()) {
            if *id != panel.own.id && listed().any(|other| other == id) && !ids.contains(id) {
                ids.push(id.clone());
            }
        }
        ids
    });
    let actions = move || {
        view! {
            <Action label="Save my ratings" work=move || ready(state.save(own())) />
            <button class="small" on:click=move |_| state.switch_to(new_rater())>"Next rater"</button>
            <button class="small" on:click=move |_| state.remove_rater(own())>"Remove my scores"</button>
        }
    };
    let version = move |version: Rater| {
        let text =
            format!("Another version of {} has {} scores.", version.label(), version.scores.len());
        let choose = single_click(move || state.choose_version(version.clone()));
        view! {
            <div class="notice">
                <p>{text}</p>
                <button class="small" on:click=choose>"Use that version"</button>
            </div>
        }
    };
    view! {
        <section class="card raters" aria-labelledby="raters">
            <h2 id="raters">"Raters"</h2>
            <label for=NAME_FIELD>"Your name"</label>
            <input
                id=NAME_FIELD
                type="text"
                autocomplete="off"
                enterkeyhint="done"
                placeholder="optional; Enter returns to rating"
                prop:value=move || state.panel.read().own.name.clone()
                on:input=move |event| state.edit_own(|rater| rater.name = event_target_value(&event))
            />
            <div class="row">
                {move || match started.get() {
                    true => actions().into_any(),
                    false => view! { <p class="notes">"Once you start, you can save your ratings as a file."</p> }.into_any(),
                }}
            </div>
            <ul class="kept"><For each=move || ids.get() key=String::clone children=move |id| row(state, id, total) /></ul>
            {move || state.other_versions.get().into_iter().map(version).collect_view()}
        </section>
    }
    .into_any()
}

fn row(state: RatingState, id: String, total: usize) -> AnyView {
    let found = Memo::new(move |_| {
        let find = |raters: &[Rater]| raters.iter().find(|rater| rater.id == id).cloned();
        match find(&state.panel.read().others) {
            Some(rater) => (rater, false),
            None => (find(&state.removed.read().others).unwrap_or_default(), true),
        }
    });
    let (rater, removed) =
        (move || found.get_untracked().0, Signal::derive(move || found.read().1));
    let (name, asking) = (Signal::derive(move || found.read().0.label()), RwSignal::new(false));
    let details = move || match removed.get() {
        true => "Removed. You can undo that until you close this tab.".into(),
        false => format!("{} of {total} replies", found.read().0.scores.len()),
    };
    let toggle = move || {
        asking.set(false);
        match removed.get_untracked() {
            true => state.edit(|panel| _ = panel.put(rater())),
            false => state.remove_rater(rater()),
        }
    };
    let question = move || {
        let name = name.get();
        let question =
            format!("Are you {name}? What you score or undo next changes their ratings.");
        let go_on = Callback::new(move |()| state.switch_to(rater()));
        ask(asking, question, format!("Yes, I am {name}"), go_on)
    };
    view! {
        <li class="row" class:deleted=move || removed.get()>
            <p><strong>{move || name.get()}</strong><span class="muted">{details}</span></p>
            <button class="small" disabled=move || removed.get() on:click=move |_| asking.set(true)>
                "Continue"<span class="unseen">{move || format!(" as {}", name.get())}</span>
            </button>
            {delete_button("Remove", name, removed, Box::new(toggle))}
            {question}
        </li>
    }
    .into_any()
}
