//! Table 4. `lab` escapes all text in the markup that it makes.

use std::{future::ready, sync::Arc};

use adapbridge_lab::{
    report::rating::{Score, Standing, Verdict},
    table::Table,
};
use leptos::prelude::*;

use super::desk::{Desk, Open};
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

pub fn verdict(desk: Desk, open: Arc<Open>) -> AnyView {
    let verdict =
        Memo::new(move |_| desk.revealed.get().then(|| desk.panel.read().verdict(&open.sheet)));
    let note = |text: &'static str| view! { <p class="notes">{text}</p> }.into_any();
    let body = move || match verdict.get() {
        None => note("Hidden while you rate, since its changes would give the systems away."),
        Some(None) => note("It starts once someone has rated every reply to a context."),
        Some(Some(verdict)) => shown(&verdict),
    };
    view! {
        <section class="card verdict" aria-labelledby="verdict">
            <div class="row">
                <h2 id="verdict">{TITLE}<span class="muted">"How each system was rated"</span></h2>
                <button
                    class="small"
                    aria-expanded=move || desk.revealed.get().to_string()
                    on:click=move |_| desk.revealed.update(|revealed| *revealed = !*revealed)
                >
                    {move || if desk.revealed.get() { "Hide results" } else { "Show results" }}
                </button>
            </div>
            {body}
        </section>
    }
    .into_any()
}

fn shown(verdict: &Verdict) -> AnyView {
    let table = verdict.table();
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
                {verdict.standings.iter().map(bar).collect_view()}
            </div>
            <div inner_html=table.to_html(TITLE) />
        </div>
        <div class="row downloads">{FORMATS.map(export)}</div>
    }
    .into_any()
}

fn bar(standing: &Standing) -> AnyView {
    let part = |(score, share): (Score, f64)| {
        let label = (share >= ROOM_FOR_A_LABEL).then(|| format!("{share:.0}%"));
        view! { <span class=format!("score-{}", score as u8) style=format!("width: {share:.2}%")>{label}</span> }
    };
    view! {
        <strong>{standing.system.clone()}</strong>
        <div class="stack">{Score::ALL.into_iter().zip(standing.shares).map(part).collect_view()}</div>
    }
    .into_any()
}
