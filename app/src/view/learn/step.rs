//! The layout that every step of the lesson shares.

use adapbridge_app_shared::link::View;
use leptos::prelude::*;

use crate::{address::Address, view::parts::Part};

/// Each step's name in the list, and its heading.
pub const STEPS: [(&str, &str); 7] = [
    ("Training", "In training, the model always reads the gold word"),
    ("Inference", "At inference, it reads its own"),
    ("The error", "On its own words, it errs far more"),
    ("Many replies", "One context has many right replies"),
    ("Mixing", "Feeding back its own words splices replies"),
    ("AdapBridge", "AdapBridge feeds back only similar words"),
    ("The race", "Does it help? Race them"),
];

/// What a step says, and what it shows.
pub struct Step {
    pub text: AnyView,
    pub figure: AnyView,
    /// A second text and figure.
    pub more: Option<(AnyView, AnyView)>,
}

pub fn href(address: Address, step: usize) -> String {
    address.href(View::Learn, &format!("step={step}"))
}

impl Step {
    pub fn new(text: impl IntoAny, figure: impl IntoAny) -> Self {
        Self { text: text.into_any(), figure: figure.into_any(), more: None }
    }

    pub fn view(self, number: usize) -> AnyView {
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
