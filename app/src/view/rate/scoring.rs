//! One reply at a time, and the three scores.

use std::sync::Arc;

use adapbridge_app_shared::rating::Score;
use leptos::{ev, html, prelude::*};

use super::state::{OpenSheet, RatingState};
use crate::{browser, js};

/// The id of the field for the rater's name.
pub const NAME_FIELD: &str = "rater";
/// A tap that follows another within this many seconds is the second half of a double tap.
const DOUBLE_TAP: f64 = 0.4;
/// A rater who has typed nothing for this many seconds has finished their name.
const NAME_FINISHED: f64 = 1.5;

fn wording(score: Score) -> (&'static str, &'static str) {
    match score {
        Score::Relevant => ("Relevant", "Answers this context in particular"),
        Score::Common => ("Common", "Fits, but would fit many others"),
        Score::NotRelevant => ("Not relevant", "Off the point, or makes no sense"),
    }
}

/// Finds the item that a reply belongs to, and the reply's place within it.
fn place(open: &OpenSheet, mut reply: usize) -> Option<(usize, usize)> {
    for (item, replies) in open.sheet.items.iter().map(|item| item.replies.len()).enumerate() {
        if reply < replies {
            return Some((item, reply));
        }
        reply -= replies;
    }
    None
}

pub fn scoring(state: RatingState, open: Arc<OpenSheet>) -> AnyView {
    let (title, total, open) = (open.sheet.title.clone(), open.replies, StoredValue::new(open));
    let rated = Memo::new(move |_| state.panel.read().own.scores.len());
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
    let last = move || match state.panel.read().own.scores.last() {
        Some(score) => {
            format!("{} of {total} replies rated. The last: {}.", rated.get(), score.name())
        }
        None => format!("{total} replies to rate. Stop when you like: your progress is kept."),
    };
    let last_tap = StoredValue::new(f64::NEG_INFINITY);
    // A button that the keyboard pressed has a `detail` of 0.
    let is_deliberate = move |event: ev::MouseEvent| {
        let now = event.time_stamp() / 1000.0;
        event.detail() == 0
            || now - std::mem::replace(&mut *last_tap.write_value(), now) > DOUBLE_TAP
    };
    let button = move |score: Score| {
        let ((name, meaning), key) = (wording(score), (score as u8).to_string());
        view! {
            <button
                class=format!("score-{key}")
                aria-keyshortcuts=key.clone()
                aria-disabled=move || at.read().is_none().to_string()
                on:click=move |event| if is_deliberate(event) { state.score(score) }
            >
                <kbd>{key.clone()}</kbd>
                <strong>{name}</strong>
                <small>{meaning}</small>
            </button>
        }
    };
    let card = NodeRef::new();
    listen(state, card);
    view! {
        <section class="card scoring" aria-labelledby="scoring" tabindex="-1" node_ref=card>
            <h2 id="scoring">"How well does the reply fit?"<span class="muted">{title}</span></h2>
            <div class="exchange" aria-live="polite">{context}{reply}</div>
            <div class="scores" role="group" aria-label="Scores">{Score::ALL.map(button)}</div>
            <p class="notes naming">"The keys now type your name. Press Enter to rate with them."</p>
            <progress aria-label="Replies rated" value=move || rated.get() as f64 / total as f64 />
            <div class="row">
                <p class="notes">{last}</p>
                <button
                    class="small"
                    aria-keyshortcuts="Backspace"
                    aria-disabled=move || (rated.get() == 0).to_string()
                    on:click=move |event| if is_deliberate(event) { state.undo() }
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

/// Scores replies by key, anywhere in the view but in a field. A key that is held down counts once.
///
/// The name field gives the keys back at Enter or Escape. It also does at a score's key after a
/// pause, unless the name ends as `rater ` or `R-` does, since a number may then be part of it.
fn listen(state: RatingState, card: NodeRef<html::Section>) {
    let last_key = StoredValue::new(browser::now());
    let keys = window_event_listener(ev::keydown, move |event| {
        let now = browser::now();
        let paused = now - std::mem::replace(&mut *last_key.write_value(), now) > NAME_FINISHED;
        let modified = event.ctrl_key() || event.meta_key() || event.alt_key();
        if modified || event.repeat() || event.is_composing() {
            return;
        }
        let (key, target) = (event.key(), js::get(&event, "target"));
        let score = Score::ALL.into_iter().find(|&score| key == (score as u8).to_string());
        let of_target = |property| js::get(&target, property).as_string().unwrap_or_default();
        if of_target("id") == NAME_FIELD {
            let finished = paused && of_target("value").ends_with(char::is_alphanumeric);
            if !(key == "Enter" || key == "Escape" || score.is_some() && finished) {
                return;
            }
            card.get_untracked().iter().for_each(|card| _ = card.focus());
        } else if ["INPUT", "TEXTAREA", "SELECT"].contains(&&*of_target("tagName")) {
            return;
        }
        match score {
            Some(score) => state.score(score),
            None if key == "Backspace" => state.undo(),
            None => return,
        }
        event.prevent_default();
        // No score is given out of sight.
        if let Some(card) = card.get_untracked() {
            _ = js::call(&card, "scrollIntoView", &[&js::object("block", &"nearest".into())]);
        }
    });
    // A rater who has just clicked into their name means to edit it.
    let clicks = window_event_listener(ev::click, move |_| last_key.set_value(browser::now()));
    on_cleanup(move || {
        keys.remove();
        clicks.remove();
    });
}
