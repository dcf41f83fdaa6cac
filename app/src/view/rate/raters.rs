//! The rater at this browser, and the others.

use std::{future::ready, sync::Arc};

use adapbridge_lab::report::rating::Rater;
use leptos::prelude::*;

use super::{
    delete_button,
    desk::{Desk, Open, new_rater},
};
use crate::view::controls::Action;

pub fn raters(desk: Desk, open: Arc<Open>) -> AnyView {
    let total = open.replies;
    let started = Memo::new(move |_| !desk.panel.read().own.scores.is_empty());
    let others = Memo::new(move |_| desk.panel.read().others.clone());
    let actions = move || {
        view! {
            <Action label="Save my ratings" work=move || ready(desk.save(desk.panel.get_untracked().own)) />
            <button class="small" on:click=move |_| desk.hand_over(new_rater())>"Next rater"</button>
        }
    };
    let other = move |rater: Rater| {
        let (name, rated, rater) = (rater.shown(), rater.scores.len(), StoredValue::new(rater));
        let remove = move || {
            desk.edit(|panel| panel.others.retain(|other| other.id != rater.read_value().id));
        };
        view! {
            <li class="row">
                <p><strong>{name.clone()}</strong><span class="muted">{format!("{rated} of {total} replies")}</span></p>
                <button class="small" on:click=move |_| desk.hand_over(rater.get_value())>
                    "Continue"<span class="unseen">{format!(" as {name}")}</span>
                </button>
                {delete_button(&name, Box::new(remove))}
            </li>
        }
    };
    view! {
        <section class="card raters" aria-labelledby="raters">
            <h2 id="raters">"Raters"</h2>
            <label for="rater">"Your name"</label>
            <input
                id="rater"
                type="text"
                autocomplete="off"
                placeholder="optional"
                prop:value=move || desk.panel.read().own.name.clone()
                on:input=move |event| desk.edit(|panel| panel.own.name = event_target_value(&event))
            />
            <div class="row">
                {move || match started.get() {
                    true => actions().into_any(),
                    false => view! { <p class="notes">"Once you start, you can save your ratings as a file."</p> }.into_any(),
                }}
            </div>
            <ul class="kept">{move || others.get().into_iter().map(other).collect_view()}</ul>
        </section>
    }
    .into_any()
}
