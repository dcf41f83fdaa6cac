//! Small pieces that several views share.

use adapbridge_lab::report::chart;
use leptos::prelude::*;

use crate::address::Address;

/// The name and text of a rating file on its way from Compare to Rate.
#[derive(Clone, Copy, Default)]
pub struct Handoff(pub RwSignal<Option<(String, String)>>);

impl Handoff {
    pub fn get() -> Self {
        expect_context()
    }
}

/// Shows its children, unless the link hides the part of this name.
#[component]
pub fn Part(name: &'static str, children: ChildrenFn) -> impl IntoView {
    let address = Address::get();
    let shown = Memo::new(move |_| !address.hidden(name));
    move || shown.get().then(|| untrack(|| children()))
}

/// A block about one run, marked with the colour of its curves.
#[component]
pub fn RunBlock(
    index: usize,
    name: String,
    step: Option<u64>,
    children: Children,
) -> impl IntoView {
    view! {
        <div class="run" role="group" aria-label=name.clone() style=format!("--run-color: {}", chart::color(index))>
            <h3>
                {name.clone()}
                <span class="muted">{step.map(|step| format!(" at step {step}"))}</span>
            </h3>
            {children()}
        </div>
    }
}
