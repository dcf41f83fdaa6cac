//! One reply at a time, and the three scores.

use std::sync::Arc;

use adapbridge_lab::report::rating::Score;
use leptos::{ev, html, prelude::*};

use super::desk::{Desk, Open};
use crate::js;

fn wording(score: Score) -> (&'static str, &'static str) {
    match score {
        Score::Relevant => ("Relevant", "Answers this context in particular"),
        Score::Common => ("Common", "Fits, but would fit many others"),
        Score::NotRelevant => ("Not relevant", "Off the point, or makes no sense"),
    }
}

/// A reply's item, and its place within that.
fn place(open: &Open, mut reply: usize) -> Option<(usize, usize)> {
    for (item, replies) in open.sheet.items.iter().map(|item| item.replies.len()).enumerate() {
        if reply < replies {
            return Some((item, reply));
        }
        reply -= replies;
    }
    None
}

pub fn ballot(desk: Desk, open: Arc<Open>) -> AnyView {
    let (title, total, open) = (open.sheet.title.clone(), open.replies, StoredValue::new(open));
    let rated = Memo::new(move |_| desk.panel.read().own.scores.len());
    let at = Memo::new(move |_| place(&open.read_value(), rated.get()));
    // The context is drawn anew only when it changes, and its entrance tells the rater so.
    let item = Memo::new(move |_| at.get().map(|(item, _)| item));
    let context = move || {
        let items = &open.read_value().sheet.items;
        let item = item.get()?;
        let label = format!("Context {} of {}", item + 1, items.len());
        Some(bubble("context", label, &items[item].context))
    };
    let reply = move || match at.get() {
        Some((item, reply)) => {
            let replies = &open.read_value().sheet.items[item].replies;
            bubble(
                "reply",
                format!("Reply {} of {}", reply + 1, replies.len()),
                &replies[reply].text,
            )
        }
        None => view! {
            <div class="done">
                <h3>"That was the last reply"</h3>
                <p>"Save your ratings to hand them in, or see Table 4 below."</p>
            </div>
        }
        .into_any(),
    };
    let last = move || match desk.panel.read().own.scores.last() {
        Some(score) => {
            format!("{} of {total} replies rated. The last: {}.", rated.get(), score.name())
        }
        None => format!("{total} replies to rate. Stop when you like: your progress is kept."),
    };
    let button = move |score: Score| {
        let ((name, meaning), key) = (wording(score), (score as u8).to_string());
        view! {
            <button
                class=format!("score-{key}")
                aria-keyshortcuts=key.clone()
                aria-disabled=move || at.read().is_none().to_string()
                on:click=move |_| desk.score(score)
            >
                <kbd>{key.clone()}</kbd>
                <strong>{name}</strong>
                <small>{meaning}</small>
            </button>
        }
    };
    let card = NodeRef::new();
    listen(desk, card);
    view! {
        <section class="card ballot" aria-labelledby="ballot" node_ref=card>
            <h2 id="ballot">"How well does the reply fit?"<span class="muted">{title}</span></h2>
            <div class="exchange" aria-live="polite">{context}{reply}</div>
            <div class="scores" role="group" aria-label="Scores">{Score::ALL.map(button)}</div>
            <progress aria-label="Replies rated" value=move || rated.get() as f64 / total as f64 />
            <div class="row">
                <p class="notes">{last}</p>
                <button
                    class="small"
                    aria-keyshortcuts="Backspace"
                    aria-disabled=move || (rated.get() == 0).to_string()
                    on:click=move |_| desk.undo()
                >
                    "Undo"<kbd aria-hidden="true">"Backspace"</kbd>
                </button>
            </div>
        </section>
    }
    .into_any()
}

fn bubble(kind: &'static str, label: String, text: &str) -> AnyView {
    let (text, class) = if text.is_empty() { ("(nothing)", "muted") } else { (text, "") };
    view! {
        <figure class=kind>
            <figcaption>{label}</figcaption>
            <p class=class dir="auto">{text.to_owned()}</p>
        </figure>
    }
    .into_any()
}

/// The keys work anywhere in the view but in a field. A key that is held down counts once.
fn listen(desk: Desk, card: NodeRef<html::Section>) {
    let keys = window_event_listener(ev::keydown, move |event| {
        let target = js::get(&event, "target.tagName").as_string().unwrap_or_default();
        let typing = ["INPUT", "TEXTAREA", "SELECT"].contains(&&*target);
        if typing || event.repeat() || event.ctrl_key() || event.meta_key() || event.alt_key() {
            return;
        }
        let key = event.key();
        match Score::ALL.into_iter().find(|&score| key == (score as u8).to_string()) {
            Some(score) => desk.score(score),
            None if key == "Backspace" => desk.undo(),
            None => return,
        }
        event.prevent_default();
        // No score is given out of sight.
        if let Some(card) = card.get_untracked() {
            _ = js::call(&card, "scrollIntoView", &[&js::object("block", &"nearest".into())]);
        }
    });
    on_cleanup(move || keys.remove());
}
