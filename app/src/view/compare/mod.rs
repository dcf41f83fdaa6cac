//! Compare: any samplers, from the same start and on the same batches.

mod corpus;
mod curves;
mod field;
mod forecast;
mod kept;
mod preview;
mod replies;
mod results;
mod samplers;
mod setup;
mod trace;
mod truth;

use leptos::prelude::*;

use super::{controls::Controls, parts::Part};
use crate::comparison::Comparison;

#[component]
pub fn Compare() -> impl IntoView {
    let comparison = Comparison::get();
    let forecast = forecast::Forecast::new(comparison);
    let in_background = Memo::new(move |_| comparison.is_in_background());
    let has_runs = Memo::new(move |_| !comparison.runs.read().is_empty());
    let notice = Memo::new(move |_| {
        let made_with = match comparison.differences_from_form() {
            _ if !has_runs.get() || comparison.is_preparing() => return None,
            _ if in_background.get() => {
                let title = comparison.title();
                let text = format!("This link's experiment is not the open one: {title}.");
                return Some((text, Some("Go to that comparison")));
            }
            None => {
                return Some(("The runs below came from files, not from this form.".into(), None));
            }
            Some(differences) if differences.is_empty() => return None,
            Some(differences) => differences.join("; "),
        };
        let text =
            format!("The results below are another setup's. They were made with {made_with}.");
        Some((text, Some("Put that setup back")))
    });
    let is_other = move || comparison.differences_from_form().is_some_and(|it| !it.is_empty());
    let show_notice = move |(text, action): (String, Option<&'static str>)| {
        let button = |label| view! { <button class="small" on:click=move |_| comparison.restore_form()>{label}</button> };
        view! { <div class="notice" role="note"><p>{text}</p>{action.map(button)}</div> }
    };
    let shown = Memo::new(move |_| has_runs.get() && !in_background.get());
    let runs = move || {
        view! {
            <Part name="curves"><curves::Curves /></Part>
            <Part name="results"><results::Results /></Part>
            <div class="pair">
                <Part name="replies"><replies::Replies /></Part>
                <Part name="trace"><trace::Trace /></Part>
            </div>
        }
    };
    view! {
        <div class="intro text-part">
            <h1>"Compare samplers"</h1>
            <p class="lead">
                "A sampler decides when a model in training reads its own words in place of the gold "
                "ones. Each starts from the same weights and sees the same batches."
            </p>
        </div>
        <form class="card" aria-label="Experiment" on:submit=|event| event.prevent_default()>
            <Part name="setup"><setup::Setup forecast /></Part>
            <Part name="controls"><Controls form=true /></Part>
            <forecast::Outlook forecast />
        </form>
        <div aria-live="polite">{move || notice.get().map(show_notice)}</div>
        <div class:other-setup=is_other>{move || shown.get().then(runs)}</div>
        <Part name="kept"><kept::KeptRuns /></Part>
    }
}
