//! Learn: exposure bias in seven steps, each a few sentences beside a live figure.

mod bridge;
mod inference;
mod order;
mod pair;
mod position;
mod race;
mod racers;
mod replies;
mod splice;
mod step;
mod teacher;
mod verdicts;

use adapbridge_app_shared::recorded::Recordings;
use leptos::{html, prelude::*};

use super::{controls::Alert, lazy::lazy, parts::Part};
use crate::{
    address::Address,
    recordings::{self, Fetched},
};
use step::{STEPS, href};

#[component]
pub fn Learn() -> impl IntoView {
    let (address, recordings) = (Address::get(), recordings::fetch());
    let number = Memo::new(move |_| {
        let linked = address.key("step").and_then(|step| step.parse().ok());
        linked.unwrap_or(1_usize).clamp(1, STEPS.len())
    });
    let heading = NodeRef::<html::H1>::new();
    // A screen reader goes on from the new step's heading.
    Effect::new(move |before: Option<usize>| {
        if let (Some(_), Some(heading)) = (before, heading.get_untracked()) {
            _ = heading.focus();
            window().scroll_to_with_x_and_y(0.0, 0.0);
        }
        number.get()
    });
    let link = move |step: usize| {
        let current = move || (number.get() == step).then_some("step");
        view! {
            <li>
                <a href=move || href(address, step) aria-current=current>
                    <span class="count">{step}</span>" "<span class="title">{STEPS[step - 1].0}</span>
                </a>
            </li>
        }
    };
    let body = move || {
        let number = number.get();
        untrack(|| match number {
            1 => teacher::step(recordings).view(number),
            _ => {
                lazy!(lesson(number: usize, recordings: Fetched<Recordings>) => later(number, recordings))
            }
        })
    };
    view! {
        <Part name="steps">
            <nav class="steps" aria-label="Steps"><ol>{(1..=STEPS.len()).map(link).collect_view()}</ol></nav>
        </Part>
        <h1 class="step-title text-part" tabindex="-1" node_ref=heading>{move || STEPS[number.get() - 1].1}</h1>
        <Alert error=recordings.error />
        {body}
    }
}

fn later(number: usize, recordings: Fetched<Recordings>) -> AnyView {
    let step = match number {
        2 => inference::step,
        3 => position::step,
        4 => replies::step,
        5 => splice::step,
        6 => bridge::step,
        _ => race::step,
    };
    step(recordings).view(number)
}
