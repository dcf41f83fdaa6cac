//! Rate: the paper's human evaluation.

mod ballot;
mod desk;
mod raters;
mod sheets;
mod shelf;
mod verdict;

use leptos::prelude::*;

use super::{Handoff, Part, controls::Alert, files::FileDrop};
use crate::js;
use desk::Desk;

#[component]
pub fn Rate() -> impl IntoView {
    let desk = Desk::default();
    untrack(|| desk.start(Handoff::get().0.write_untracked().take()));
    let other_tabs = window_event_listener_untyped("storage", move |event| {
        desk.follow(&js::get(&event, "key").as_string().unwrap_or_default());
    });
    on_cleanup(move || other_tabs.remove());

    let of_sheet = move |part: fn(Desk, std::sync::Arc<desk::Open>) -> AnyView| {
        move || desk.open.get().map(|open| untrack(|| part(desk, open)))
    };
    view! {
        <div class="intro text-part">
            <h1>"Rate replies blind"</h1>
            <p class="lead">
                "BLEU cannot tell whether a reply makes sense, so the paper also asks people. Each "
                "context's replies come shuffled and unnamed, and one of them is the ground truth."
            </p>
        </div>
        <Alert error=desk.unkept />
        <div class="rating">
            {of_sheet(ballot::ballot)}
            <div>
                <Part name="raters">{of_sheet(raters::raters)}</Part>
                <Part name="files">
                    <section class="card" aria-label="Rating files">
                        <FileDrop label="Open rating files" accept=".json" on_files=move |files| { desk.pick(files); std::future::ready(Ok(())) }>
                            "or drop them here: a comparison's rating.json, or raters' files to merge."
                        </FileDrop>
                        <p class="notes" role="status">{move || desk.notice.get()}</p>
                        <Alert error=desk.refused />
                    </section>
                </Part>
            </div>
        </div>
        <Part name="results">{of_sheet(verdict::verdict)}</Part>
        <Part name="kept">{sheets::sheets(desk)}</Part>
    }
}

/// A button that asks once more before it destroys someone's scores.
fn delete_button(what: &str, delete: Box<dyn Fn()>) -> AnyView {
    let (sure, what) = (RwSignal::new(false), format!(" {what}"));
    view! {
        <button
            class="small"
            class:danger=move || sure.get()
            on:click=move |_| if sure.get_untracked() { delete() } else { sure.set(true) }
            on:blur=move |_| _ = sure.try_set(false)
        >
            {move || if sure.get() { "Remove for good" } else { "Remove" }}
            <span class="unseen">{what}</span>
        </button>
    }
    .into_any()
}
