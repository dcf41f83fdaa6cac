//! The page's header and footer, and the view between them.

mod compare;
pub mod controls;
mod exercise;
mod figure;
pub mod files;
mod inspect;
mod lazy;
mod learn;
mod parts;
mod rate;
mod share;

use adapbridge_app_shared::link::View;
use leptos::{ev, prelude::*};

use self::{
    lazy::lazy,
    parts::{Handoff, Part},
};
use crate::{address::Address, comparison::Comparison};

/// What the shell and every view can hide.
const SHELL_PARTS: [&str; 6] = ["header", "nav", "share", "question", "footer", "text"];

#[component]
pub fn Page() -> impl IntoView {
    let address = Address::new();
    let comparison = Comparison::new(address);
    provide_context(address);
    provide_context(comparison);
    provide_context(Handoff::default());
    comparison.open_first_link();
    Effect::new(move || comparison.draft.remember(&address.link.read()));
    window_event_listener(ev::hashchange, move |_| comparison.open_link());
    // A file that misses its drop zone would otherwise open in the page's place.
    for name in ["dragover", "drop"] {
        window_event_listener_untyped(name, files::refuse_stray);
    }

    let (view, sharing) = (Memo::new(move |_| address.link.read().view), RwSignal::new(false));
    let body = move || {
        address.parts.set_value(SHELL_PARTS.map(String::from).into());
        sharing.set(false);
        document().set_title(&format!("{} · AdapBridge, on exposure bias", view.get().title()));
        window().scroll_to_with_x_and_y(0.0, 0.0);
        match view.get() {
            View::Learn => view! { <learn::Learn /> }.into_any(),
            View::Inspect => lazy!(inspect_view() => view! { <inspect::Inspect /> }),
            View::Compare => lazy!(compare_view() => view! { <compare::Compare /> }),
            View::Rate => lazy!(rate_view() => view! { <rate::Rate /> }),
        }
    };
    view! {
        <Part name="header">
            <Header view sharing />
        </Part>
        <main class:no-text=move || address.hidden("text")>
            <controls::Alert error=address.error />
            {move || sharing.get().then(|| lazy!(share_panel() => view! { <share::Share /> }))}
            <Part name="question">
                <exercise::Exercise />
            </Part>
            {body}
        </main>
        <Part name="footer">
            <footer class="notes">
                "Everything runs in this browser, and nothing that you type or drop leaves it. "
                "After Xu et al., “Adaptive Bridge between Training and Inference for Dialogue "
                "Generation” (EMNLP 2021). The corpora come from MultiWOZ and CrossWOZ (through "
                "ConvLab-3), BYU's Chit-Chat Challenge and Tatoeba: see the "
                <a href="corpora/CREDITS.md" target="_blank">"corpus credits and licences"</a>"."
            </footer>
        </Part>
    }
}

#[component]
fn Header(view: Memo<View>, sharing: RwSignal<bool>) -> impl IntoView {
    let (address, comparison) = (Address::get(), Comparison::get());
    let tab = move |to: View| {
        let current = move || (view.get() == to).then_some("page");
        view! { <a href=move || address.href(to, "") aria-current=current>{to.title()}</a> }
    };
    // Training goes on behind every view, so each shows that it does.
    let training = move || {
        let running = comparison.phase.get() == crate::comparison::Phase::Running;
        running.then(|| format!("width: {:.1}%", 100.0 * comparison.share_done()))
    };
    view! {
        <header class="top">
            <span class="brand"><img src="icon.svg" alt="" />"AdapBridge"</span>
            <Part name="nav">
                <nav aria-label="Views">{View::ALL.map(tab)}</nav>
            </Part>
            <Part name="share">
                <button
                    class="small"
                    aria-expanded=move || sharing.get().to_string()
                    on:click=move |_| sharing.update(|open| *open = !*open)
                >
                    "Share"
                </button>
            </Part>
            <div class="training" style=move || training().unwrap_or_default() />
        </header>
    }
}
