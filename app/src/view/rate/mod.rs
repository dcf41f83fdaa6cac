//! Rate: the paper's human evaluation.

mod question;
mod raters;
mod results;
mod scoring;
mod sheets;
mod state;
mod storage;

use futures::FutureExt;
use leptos::prelude::*;

use super::{
    controls::Alert,
    files::FileDrop,
    parts::{Handoff, Part},
};
use crate::js;
use state::RatingState;

#[component]
pub fn Rate() -> impl IntoView {
    let state = RatingState::default();
    untrack(|| state.start(Handoff::get().0.write_untracked().take()));
    let other_tabs = window_event_listener_untyped("storage", move |event| {
        state.follow(&js::get(&event, "key").as_string().unwrap_or_default());
    });
    on_cleanup(move || other_tabs.remove());

    let of_sheet = move |part: fn(RatingState, std::sync::Arc<state::OpenSheet>) -> AnyView| {
        move || state.open.get().map(|open| untrack(|| part(state, open)))
    };
    view! {
        <div class="intro text-part">
            <h1>"Rate replies blind"</h1>
            <p class="lead">
                "BLEU cannot tell whether a reply makes sense, so the paper also asks people. Each "
                "context's replies come shuffled and unnamed, and one of them is the ground truth."
            </p>
        </div>
        <Alert error=state.save_error />
        <div class="rating">
            {of_sheet(scoring::scoring)}
            <div>
                <Part name="raters">{of_sheet(raters::raters)}</Part>
                <Part name="files">
                    <section class="card" aria-label="Rating files">
                        <FileDrop label="Open rating files" accept=".json" on_files=move |files| state.pick(files).map(Ok)>
                            "or drop them here: a comparison's rating.json, or raters' files to merge."
                        </FileDrop>
                        <p class="notes" role="status">{move || state.notice.get()}</p>
                        <Alert error=state.refused />
                    </section>
                </Part>
            </div>
        </div>
        <Part name="results">{of_sheet(results::results)}</Part>
        <Part name="kept">{sheets::sheets(state)}</Part>
    }
}
