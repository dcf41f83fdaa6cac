//! The components.

mod controls;
mod replies;
mod results;
mod setup;
mod trace;

use adapbridge_lab::chart;
use leptos::{ev, prelude::*};

use crate::{comparison::Comparison, error::PageError, worker};

#[component]
pub fn Page() -> impl IntoView {
    let state = Comparison::new();
    state.warm_up();
    state.follow_link();
    window_event_listener(ev::hashchange, move |_| state.follow_link());
    // A worker's uncaught error surfaces on the window.
    window_event_listener(ev::error, move |event| {
        if event.filename().contains(worker::NAME) && state.error.read_untracked().is_none() {
            state.error.set(Some(PageError::WorkerCrashed(event.message())));
        }
    });

    view! {
        <form
            class="card"
            aria-label="Experiment"
            on:submit=move |event| {
                event.prevent_default();
                state.train();
            }
        >
            <setup::Setup state />
            <controls::Controls state />
        </form>
        <results::Curves state />
        <results::Results state />
        <div class="pair">
            <replies::Replies state />
            <trace::Trace state />
        </div>
    }
}

/// Something about one run, marked with the colour of its curves.
#[component]
fn RunBlock(index: usize, sampler: String, step: Option<u64>, children: Children) -> impl IntoView {
    view! {
        <div
            class="run"
            role="group"
            aria-label=sampler.clone()
            style=format!("--run-color: {}", chart::color(index))
        >
            <h3>
                {sampler.clone()}
                <span class="muted">{step.map(|step| format!(" at step {step}"))}</span>
            </h3>
            {children()}
        </div>
    }
}
