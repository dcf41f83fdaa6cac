//! A link's question, and the student's answer.

use leptos::prelude::*;

use super::controls::{Action, Alert};
use crate::{address::Address, browser::LOCAL_STORAGE, comparison::Comparison};

#[component]
pub fn Exercise() -> impl IntoView {
    let address = Address::get();
    let question = Memo::new(move |_| address.link.read().question.clone());
    move || question.get().map(|question| view! { <Question question /> })
}

#[component]
fn Question(question: String) -> impl IntoView {
    let (comparison, key) = (Comparison::get(), format!("adapbridge/answer/1/{question}"));
    let (answer, save_error) =
        (RwSignal::new(LOCAL_STORAGE.get(&key).unwrap_or_default()), RwSignal::new(None));
    let typed = move |event| {
        answer.set(event_target_value(&event));
        save_error.set(LOCAL_STORAGE.set(&key, &answer.read_untracked()).err());
    };
    let asked = question.clone();
    let save = move || comparison.download_report(asked.clone(), answer.get_untracked());
    let contents = move || {
        let runs = comparison.runs.read();
        match (runs.iter().filter(|run| run.outcome().is_some()).count(), runs.len()) {
            (_, 0) => "One file to hand in, with the question and your answer.".into(),
            _ if !comparison.answers_exercise() => {
                "One file to hand in, with your answer. It leaves out the runs of another setup."
                    .into()
            }
            (done, all) => format!(
                "One file to hand in, with your answer and the results of the finished runs \
                 ({done} of {all}) of {}.",
                comparison.title()
            ),
        }
    };
    view! {
        <section class="card exercise" aria-label="Exercise">
            <div>
                <p class="kicker">"Exercise"</p>
                <p class="question">{question}</p>
            </div>
            <div>
                <label for="answer">"Your answer"</label>
                <textarea id="answer" rows="3" prop:value=move || answer.get() on:input=typed />
                <div class="row">
                    <Action label="Save report" work=save />
                    <span class="notes">{contents}</span>
                </div>
                <Alert error=save_error />
            </div>
        </section>
    }
}
