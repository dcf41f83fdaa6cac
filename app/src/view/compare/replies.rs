//! Each model's reply to a context that the visitor types.

use std::time::Duration;

use adapbridge_lab::{
    experiment::shipped::Shipped,
    metrics::question::{Answer, Question},
};
use leptos::prelude::*;

use crate::{
    comparison::{Comparison, Phase},
    model, run,
    view::{controls::Alert, parts::RunBlock},
};

/// Each reply takes a little time from training.
const REFRESH: Duration = Duration::from_millis(1500);

#[component]
pub fn Replies() -> impl IntoView {
    let (comparison, context) = (Comparison::get(), RwSignal::new(String::new()));
    let example = Memo::new(move |_| {
        let runs = comparison.runs.read();
        Shipped::find(&runs.first()?.experiment.data.train).map(|corpus| corpus.example.to_owned())
    });
    let task = StoredValue::new_local(None);
    Effect::new(move || {
        comparison.id.track();
        let shipped = example.get();
        task.set_value(Some(crate::browser::spawn(async move {
            context.set(match shipped {
                Some(example) => example,
                None => comparison.example().await.unwrap_or_default(),
            });
        })));
    });
    let tick = Trigger::new();
    let refresh = move || {
        if comparison.phase.get_untracked() == Phase::Running && !document().hidden() {
            tick.notify();
        }
    };
    let timer = set_interval_with_handle(refresh, REFRESH);
    on_cleanup(move || timer.iter().for_each(|timer| timer.clear()));

    let names = Memo::new(move |_| {
        let names =
            run::names(&comparison.runs.read()).into_iter().map(String::from).collect::<Vec<_>>();
        (comparison.id.get(), names)
    });
    let reply = move |(index, name)| view! { <Reply index name context tick /> };
    view! {
        <section class="card" aria-labelledby="replies">
            <h2 id="replies">"Replies"</h2>
            <label for="context">"Context"</label>
            <input
                id="context"
                type="text"
                maxlength="300"
                autocomplete="off"
                autocapitalize="off"
                prop:value=move || context.get()
                on:input=move |event| context.set(event_target_value(&event))
            />
            <p class="notes">"Each sampler's first seed answers as you type, with what it has learnt so far."</p>
            {move || names.get().1.into_iter().enumerate().map(reply).collect_view()}
        </section>
    }
}

#[component]
fn Reply(index: usize, name: String, context: RwSignal<String>, tick: Trigger) -> impl IntoView {
    let (comparison, own) = (Comparison::get(), name.clone());
    // This holds the run's index, and its step unless it is training.
    let place = Memo::new(move |_| {
        let runs = comparison.runs.read();
        let at = runs.iter().position(|run| run.name == own)?;
        let moving = comparison.phase.get() == Phase::Running
            && runs[at].end.is_none()
            && runs[at].position.step > 0;
        Some((at, (!moving).then_some(runs[at].position.step)))
    });
    let reply = model::latest(move || {
        let (at, step) = place.get()?;
        if step.is_none() {
            tick.track();
        }
        Some((comparison.model(at), Question::Reply { context: context.get() }))
    });
    let text = Memo::new(move |_| match reply.answer.get() {
        Some(Answer::Reply(text)) => text,
        _ => String::new(),
    });
    let error =
        Signal::derive(move || reply.error.get().filter(|_| comparison.error.read().is_none()));
    view! {
        <RunBlock index name step=None>
            <p class="reply">{move || text.get()}</p>
            <Alert error />
        </RunBlock>
    }
}
