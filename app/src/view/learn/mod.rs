//! Learn: exposure bias in seven steps, each a few sentences beside a live figure.

mod bridge;
mod inference;
mod order;
mod pair;
mod position;
mod race;
mod replies;
mod source;
mod splice;
mod teacher;
mod verdicts;

use adapbridge_app_shared::{link::View, recorded::Recordings};
use leptos::{html, prelude::*};

use super::{Part, controls::Alert, lazy::lazy};
use crate::{
    address::Address,
    recordings::{self, Fetched},
};

/// Each step's name in the list, and its heading.
const STEPS: [(&str, &str); 7] = [
    ("Training", "In training, the model always reads the gold word"),
    ("Inference", "At inference, it reads its own"),
    ("The error", "On its own words, it errs far more"),
    ("Many replies", "One context has many right replies"),
    ("Mixing", "Feeding back its own words splices replies"),
    ("AdapBridge", "AdapBridge feeds back only similar words"),
    ("The race", "Does it help? Race them"),
];

/// What a step says, and what it shows.
struct Step {
    text: AnyView,
    figure: AnyView,
    /// A second text and figure.
    more: Option<(AnyView, AnyView)>,
}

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

fn href(address: Address, step: usize) -> String {
    address.href(View::Learn, &format!("step={step}"))
}

impl Step {
    fn new(text: impl IntoAny, figure: impl IntoAny) -> Self {
        Self { text: text.into_any(), figure: figure.into_any(), more: None }
    }

    fn view(self, number: usize) -> AnyView {
        let address = Address::get();
        let beside = |(text, figure): (AnyView, AnyView)| {
            view! {
                <div class="lesson">
                    <div class="telling text-part">{text}</div>
                    <div class="card showing">{figure}</div>
                </div>
            }
        };
        let onward = move || match STEPS.get(number) {
            Some((name, _)) => (href(address, number + 1), format!("Next: {name}")),
            None => (address.href(View::Compare, ""), "Run your own comparison".into()),
        };
        view! {
            {beside((self.text, self.figure))}
            {self.more.map(beside)}
            <Part name="steps">
                <nav class="onward" aria-label="Previous and next step">
                    {(number > 1).then(|| view! { <a href=move || href(address, number - 1)>"Back"</a> })}
                    <a class="primary" href=move || onward().0>{onward().1}</a>
                </nav>
            </Part>
        }
        .into_any()
    }
}
