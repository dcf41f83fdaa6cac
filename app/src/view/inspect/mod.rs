//! Inspect: one pair's way through one training step, in any model at any pause.

mod choice;

use adapbridge_lab::{
    metrics::question::{Answer, Inspection, Question},
    report::inspection::{self, LEARNED_FROM},
    table::Table,
};
use leptos::prelude::*;

use super::{
    controls::Alert,
    figure::{
        self,
        bars::{Bar, bars},
        matrix::matrix,
        passes::{self, Passes},
    },
    parts::Part,
};
use crate::model::{self, LatestAnswer};
use choice::Selection;

#[component]
pub fn Inspect() -> impl IntoView {
    let choice = Selection::new();
    let latest = model::latest(move || Some((choice.model()?, choice.question())));
    let passes = Passes::new(figure::inspection(latest));
    let word = Memo::new(move |_| {
        let inspection = passes.inspection.read();
        Some(inspection.as_ref()?.words.get(passes.chosen.get())?.gold.clone())
    });
    let nearest =
        model::latest(move || Some((choice.model()?, Question::Nearest { token: word.get()? })));
    let shown = Memo::new(move |_| passes.inspection.read().is_some());
    let compares = Memo::new(move |_| {
        passes.inspection.read().as_ref().is_some_and(|seen| seen.similarity_test.is_some())
    });
    let figures = move || {
        view! {
            <section class="card" aria-labelledby="passes" aria-busy=move || latest.busy.get().to_string()>
                <h2 id="passes">"The two passes "{passes.show(position)}</h2>
                {passes.show(context)}
                {passes.tape()}
                {passes.show(passes::summary)}
                <div aria-live="polite">{passes.show(passes::decision)}</div>
                <Part name="probabilities">
                    <div class="side-by-side">{passes.show(passes::probabilities)}{move || neighbours(word.get(), nearest)}</div>
                </Part>
            </section>
            {passes.show(learned_from)}
            <Part name="matrix">
                {move || compares.get().then(|| view! {
                    <section class="card" aria-labelledby="matrix">
                        <h2 id="matrix">"What the sampler compared"</h2>
                        {passes.show(matrix)}
                    </section>
                })}
            </Part>
        }
    };
    view! {
        <div class="intro text-part">
            <h1>"Inspect a training step"</h1>
            <p class="lead">
                "Follow one pair through an update: the words that the sampler has as candidates to "
                "replace the gold ones, which of them it feeds to the decoder, and why. "
                "Pause any run, pick a word, and go on one step at a time."
            </p>
        </div>
        {choice.form(passes.inspection)}
        <Alert error=latest.error />
        {move || shown.get().then(|| view! { <Alert error=nearest.error /> })}
        {figure::waiting(move || !shown.get() && latest.busy.get())}
        {move || shown.get().then(figures)}
    }
}

fn position(inspection: &Inspection, _: usize) -> AnyView {
    let place = inspection.place.map(|(index, count)| format!(" · pair {} of {count}", index + 1));
    let text = format!("after {} updates{}", inspection.step, place.unwrap_or_default());
    view! { <span class="muted">{text}</span> }.into_any()
}

fn learned_from(inspection: &Inspection, _: usize) -> AnyView {
    let card = |table: Table| {
        view! {
            <section class="card" aria-labelledby="learned">
                <h2 id="learned">{LEARNED_FROM}</h2>
                <div inner_html=table.to_html(LEARNED_FROM) />
            </section>
        }
    };
    inspection::learned_from(inspection).map(card).into_any()
}

fn context(inspection: &Inspection, _: usize) -> AnyView {
    view! { <p class="asked"><span class="caption">"Context"</span>" "{inspection.context.clone()}</p> }
        .into_any()
}

fn neighbours(word: Option<String>, nearest: LatestAnswer) -> Option<AnyView> {
    let Some(Answer::Nearest(words)) = nearest.answer.get() else { return None };
    let bar =
        |(name, length)| Bar { name, length, value: format!("{length:.2}"), ..Bar::default() };
    let title = format!("Nearest to “{}” in the embedding", word?);
    (!words.is_empty()).then(|| bars(title, words.into_iter().take(6).map(bar).collect()))
}
