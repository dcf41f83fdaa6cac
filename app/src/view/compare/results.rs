//! Scores and downloads. `lab` escapes all text in the markup that it makes.

use adapbridge_app_shared::{
    link::View,
    protocol::{Export, ShownResults, ShownTable},
};
use adapbridge_lab::{
    event::Event,
    report::Plot,
    table::{Cell, Table},
};
use leptos::prelude::*;

use super::truth::Truth;
use crate::{
    address::Address,
    browser,
    comparison::{Comparison, Phase},
    error::PageError,
    run::{End, RunState},
    view::{
        controls::{Action, Alert},
        parts::{Handoff, Part},
    },
};

#[component]
pub fn Results() -> impl IntoView {
    let comparison = Comparison::get();
    let scored = Memo::new(move |_| {
        let runs = comparison.runs.read();
        let ended = runs.iter().all(|run| run.end.is_some())
            && runs.iter().any(|run| run.outcome().is_some());
        comparison.id.get().filter(|_| ended)
    });
    let truth = Memo::new(move |_| {
        comparison.runs.read().iter().find_map(|run| run.outcome()?.summary.exposure.truth.clone())
    });
    let (tables, error) = (RwSignal::new(ShownResults::default()), RwSignal::new(None));
    let task = StoredValue::new_local(None);
    Effect::new(move |shown| {
        // Under another truth the old tables stay until the new ones come, so the page does not jump.
        truth.track();
        if shown != Some(scored.get()) {
            tables.set(ShownResults::default());
        }
        error.set(None);
        task.set_value(scored.get().map(|_| {
            browser::spawn(async move {
                match comparison.tables().await {
                    Ok(made) => tables.set(made),
                    Err(failure) => error.set(Some(failure)),
                }
            })
        }));
        scored.get()
    });
    let title = Memo::new(move |_| comparison.title());
    let body = move || {
        match (scored.get(), tables.get()) {
        (None, _) => view! { <div class="live" tabindex="0" inner_html=move || live(&comparison.runs.read()) /> }.into_any(),
        (_, results) if results.tables.is_empty() => view! { <p class="notes">"Working out the tables…"</p> }.into_any(),
        (_, results) => finished(results).into_any(),
    }
    };
    view! {
        <section class="card" aria-labelledby="results">
            <h2 id="results">"Results "<span class="muted">{move || title.get()}</span></h2>
            {body}
            <Alert error />
            <Part name="truth">{move || scored.get().map(|_| view! { <Truth /> })}</Part>
            <Part name="downloads"><Downloads scored=Signal::derive(move || scored.read().is_some()) /></Part>
        </section>
    }
}

/// The conclusion comes first, and the plots stand after the first table.
fn finished(ShownResults { conclusion, tables, plots }: ShownResults) -> impl IntoView {
    let mut tables = tables.into_iter().enumerate().map(table);
    view! {
        {(!conclusion.is_empty()).then(|| view! { <p class="conclusion">{conclusion}</p> })}
        {tables.next()}
        <div class="charts figures">{plots.into_iter().map(plot).collect_view()}</div>
        {tables.collect_view()}
    }
}

fn plot(Plot { file, title, svg, caption }: Plot) -> impl IntoView {
    let shown = svg.clone();
    let save = move || std::future::ready(browser::save(&format!("{file}.svg"), &svg));
    view! {
        <div class="figure" role="group" aria-label=title>
            <div inner_html=shown />
            <Action label="SVG" class="export" work=save />
            <p class="notes text-part">{caption}</p>
        </div>
    }
}

/// Shows one table. The first needs no title, since it stands under the section's heading.
fn table((index, ShownTable { title, html, csv }): (usize, ShownTable)) -> impl IntoView {
    let name = format!("{}.csv", title.to_lowercase().replace(' ', "-"));
    let save = move || std::future::ready(browser::save(&name, &csv));
    view! {
        <div class="titled" role="group" aria-label=title.clone()>
            <div class="row">
                <h3 class:unseen={ index == 0 }>{title.clone()}</h3>
                <Action label="CSV" class="export" work=save />
            </div>
            <div inner_html=html />
        </div>
    }
}

/// A table of the latest measurements, which is shown until the test scores come.
fn live(runs: &[RunState]) -> String {
    let row = |run: &RunState| {
        let progress = run.progress().next().map(|(_, progress)| progress);
        let ppl = run.records.iter().rev().find_map(|record| match record.event {
            Event::Validation { ppl, .. } => Some(ppl),
            _ => None,
        });
        let diverged = if matches!(run.end, Some(End::Failed(_))) { " (diverged)" } else { "" };
        vec![
            format!("{}{diverged}", run.label(runs)).into(),
            Cell::number(run.position.step as f64, 0),
            Cell::number(progress.map(|p| p.loss), 3),
            Cell::number(ppl, 2),
            Cell::number(progress.map(|p| p.rates.accepted), 1),
            Cell::number(progress.map(|p| p.rates.changed), 1),
            Cell::number(progress.map(|p| p.rates.new), 1),
            Cell::number(run.tokens_per_second(), 0),
        ]
    };
    let header =
        ["sampler", "step", "loss", "validation PPL", "accepted", "changed", "new", "tokens/s"];
    let note = "BLEU, Distinct and the exposure measures follow at the end, from contexts held out for testing.";
    let table = Table::new(header, runs.iter().map(row))
        .with_notes([note.to_owned()].into_iter().chain(crate::run::incomparable(runs)));
    // The table is replaced as training goes on, so the element around it takes the focus.
    table.to_html("Results").replacen(" tabindex=\"0\"", "", 1)
}

#[component]
fn Downloads(scored: Signal<bool>) -> impl IntoView {
    let (comparison, address, handoff) = (Comparison::get(), Address::get(), Handoff::get());
    let report = move || comparison.download_report(String::new(), String::new());
    let rate = move || async move {
        let sheet = browser::read("rating.json", &comparison.export(Export::Rating).await?).await?;
        handoff.0.set(Some(("rating.json".into(), String::from_utf8_lossy(&sheet).into())));
        address.go(View::Rate, "");
        Ok::<_, PageError>(())
    };
    let of_results = move || {
        // An exercise has its own button, whose report holds the answer too.
        let plain = address.link.read().question.is_none() || address.hidden("question");
        view! {
            {plain.then(|| view! { <Action label="Save report" work=report /> })}
            <Action label="Rate the replies" work=rate />
            <Action label="rating.json" work=move || comparison.download("rating.json", Export::Rating) />
        }
    };
    let labels = Memo::new(move |_| {
        let runs = comparison.runs.read();
        runs.iter().map(|run| run.label(&runs)).collect::<Vec<_>>()
    });
    let of_run = move |(run, label): (usize, String)| {
        view! {
            <li class="row">
                <Action label=format!("{label}: run.zip") work=move || comparison.download_runs(Some(run)) />
                <Action label=format!("{label}: metrics.jsonl") work=move || comparison.download_metrics(run) />
            </li>
        }
    };
    let advice = move || match (comparison.phase.get(), comparison.persistent.get()) {
        (Phase::Ended, false) => {
            "A browser may clear what it stores, so download the runs if you want to keep them. "
        }
        _ => "",
    };
    view! {
        <div class="downloads">
            <div class="row">
                <Action label="Download all runs" work=move || comparison.download_runs(None) />
                {move || scored.get().then(of_results)}
            </div>
            <ul class="row">{move || labels.get().into_iter().enumerate().map(of_run).collect_view()}</ul>
            <p class="notes">
                {advice}"A zip holds the command line's run folders: "
                <code>"adapbridge train --out FOLDER"</code>" resumes one there."
            </p>
        </div>
    }
}
