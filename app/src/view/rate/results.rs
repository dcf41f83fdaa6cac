//! Table 4. `lab` escapes all text in the markup that it makes.

use std::{future::ready, sync::Arc};

use adapbridge_app_shared::rating::{RatingResults, Score, SystemScores};
use adapbridge_lab::table::Table;
use leptos::prelude::*;

use super::{
    question::ask,
    state::{OpenSheet, RatingState},
};
use crate::{browser, view::controls::Action};

const TITLE: &str = "Table 4";
/// A bar's part is labelled from this percentage up.
const ROOM_FOR_A_LABEL: f64 = 12.0;

type Format = (&'static str, &'static str, fn(&Table) -> String);
const FORMATS: [Format; 3] = [
    ("CSV", "ratings.csv", Table::to_csv),
    ("Markdown", "ratings.md", Table::to_markdown),
    ("LaTeX", "ratings.tex", |table| table.to_latex("Human evaluation")),
];

pub fn results(state: RatingState, open: Arc<OpenSheet>) -> AnyView {
    let (asking, replies) = (RwSignal::new(false), open.replies);
    let toggle = move |_| {
        let finished = state.panel.read_untracked().own.scores.len() == replies;
        match state.revealed.get_untracked() {
            true => state.revealed.set(false),
            false if finished => state.revealed.set(true),
            false => asking.set(true),
        }
    };
    // An answer is for the rater who was asked, at the point that they had reached.
    Effect::watch(move || state.panel.track(), move |_, _, _| asking.set(false), false);
    let question = "The results name the systems, so after seeing them you may no longer rate \
        blind. You have not finished this sheet. Show them anyway?";
    let reveal = Callback::new(move |()| state.revealed.set(true));
    let results =
        Memo::new(move |_| state.revealed.get().then(|| state.panel.read().results(&open.sheet)));
    let note = |text: &'static str| view! { <p class="notes">{text}</p> }.into_any();
    let body = move || match results.get() {
        None => note("Hidden while you rate, since its changes would give the systems away."),
        Some(None) => note("It starts once someone has rated every reply to a context."),
        Some(Some(results)) => shown(&results),
    };
    view! {
        <section class="card rating-results" aria-labelledby="results">
            <div class="row">
                <h2 id="results">{TITLE}<span class="muted">"How each system was rated"</span></h2>
                <button
                    class="small"
                    aria-expanded=move || state.revealed.get().to_string()
                    on:click=toggle
                >
                    {move || if state.revealed.get() { "Hide results" } else { "Show results" }}
                </button>
            </div>
            {ask(asking, question.into(), "Show them anyway".into(), reveal)}
            {body}
        </section>
    }
    .into_any()
}

fn shown(results: &RatingResults) -> AnyView {
    let table = results.table();
    let export = |(label, name, write): Format| {
        let text = write(&table);
        view! { <Action label work=move || ready(browser::save(name, &text)) /> }
    };
    let key =
        |score: Score| view! { <span class=format!("score-{}", score as u8)>{score.name()}</span> };
    view! {
        <div class="outcome">
            // The table beside it says the same to a screen reader.
            <div class="shares" aria-hidden="true">
                <p class="scale">{Score::ALL.map(key)}</p>
                {results.systems.iter().map(bar).collect_view()}
            </div>
            <div inner_html=table.to_html(TITLE) />
        </div>
        <div class="row downloads">{FORMATS.map(export)}</div>
    }
    .into_any()
}

fn bar(scores: &SystemScores) -> AnyView {
    let part = |(score, share): (Score, f64)| {
        let label = (share >= ROOM_FOR_A_LABEL).then(|| format!("{share:.0}%"));
        view! { <span class=format!("score-{}", score as u8) style=format!("width: {share:.2}%")>{label}</span> }
    };
    view! {
        <strong>{scores.system.clone()}</strong>
        <div class="stack">{Score::ALL.into_iter().zip(scores.shares).map(part).collect_view()}</div>
    }
    .into_any()
}
