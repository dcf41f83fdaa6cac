//! Each model's reply to a context that the visitor types.

use std::time::Duration;

use leptos::prelude::*;

use super::RunBlock;
use crate::comparison::{Comparison, Phase, Reply};

/// Each reply takes a little time from training.
const REFRESH: Duration = Duration::from_millis(1500);

#[component]
pub fn Replies(state: Comparison) -> impl IntoView {
    let ask = move |context: String| {
        state.context.set(context);
        state.refresh_replies();
    };
    let example = Memo::new(move |_| state.form.read().corpus.example);
    Effect::new(move || ask(example.get().into()));
    let refresh = move || {
        if state.phase.get_untracked() == Phase::Running {
            state.refresh_replies();
        }
    };
    set_interval(refresh, REFRESH);

    // Apart from `runs`, so that a new record does not redraw a reply that is being read.
    let samplers = Memo::new(move |_| {
        state.runs.read().iter().map(|run| run.sampler.clone()).collect::<Vec<_>>()
    });
    let replies = move || {
        let replies = samplers.get().into_iter().zip(state.replies.get()).enumerate();
        let block = |(index, (sampler, reply)): (usize, (String, Option<_>))| {
            let (text, step) = reply.map(|Reply { text, step }| (text, step)).unzip();
            view! { <RunBlock index sampler step><p class="reply">{text}</p></RunBlock> }
        };
        replies.map(block).collect_view()
    };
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
                prop:value=move || state.context.get()
                on:input=move |event| ask(event_target_value(&event))
            />
            <p class="notes">"Each model answers as you type, with what it has learnt so far."</p>
            {replies}
        </section>
    }
}
