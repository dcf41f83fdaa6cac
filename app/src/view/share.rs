//! Making a link to what is on screen: for an exercise, or to embed one figure.

use adapbridge_app_shared::link::{LONGEST_CORPUS, Link, OWN, View};
use leptos::prelude::*;

use super::controls::Action;
use crate::{address::Address, comparison::Comparison, error::PageError, js};

#[component]
pub fn Share() -> impl IntoView {
    let (address, draft) = (Address::get(), Comparison::get().draft);
    let now = address.link.get_untracked();
    let (question, hide) =
        (RwSignal::new(now.question.unwrap_or_default()), RwSignal::new(now.hide));
    // A corpus leaves the browser only if its owner says so.
    let (with_corpus, copied) = (RwSignal::new(now.corpus.is_some()), RwSignal::new(String::new()));
    let is_own = Memo::new(move |_| now.view == View::Compare && draft.setup.read().data == OWN);
    let pasted = Memo::new(move |_| {
        draft.corpus.read().text.clone().filter(|text| text.len() <= LONGEST_CORPUS)
    });

    let url = Memo::new(move |_| {
        let mut link = Link { hide: hide.get(), ..address.link.get() };
        link.question = Some(question.get()).filter(|text| !text.trim().is_empty());
        if link.view == View::Compare {
            link.experiment = draft.inputs().setup.to_pairs();
            link.corpus = pasted.get().filter(|_| is_own.get() && with_corpus.get());
        }
        let page = location().href().unwrap_or_default();
        format!("{}{}", page.split('#').next().unwrap_or_default(), link.to_hash())
    });
    let copy = move || async move {
        let url = url.get_untracked();
        let written =
            js::ask(&js::global("navigator.clipboard"), "writeText", &[&(&url).into()]).await;
        written.map_err(|_| {
            PageError::Other(
                "the browser would not copy it; select the link and copy it yourself".into(),
            )
        })?;
        copied.try_set(url);
        Ok(())
    };
    let part = move |name: String| {
        let (own, hidden) = (name.clone(), hide.read_untracked().contains(&name));
        let toggle = move |event| {
            hide.write().retain(|other| *other != own);
            hide.write().extend(event_target_checked(&event).then(|| own.clone()));
        };
        view! { <label class="choice"><input type="checkbox" checked=hidden on:change=toggle />{name}</label> }
    };
    let corpus = move || {
        match (is_own.get(), pasted.read().is_some()) {
        (false, _) => ().into_any(),
        (true, true) => view! {
            <label class="choice">
                <input type="checkbox" prop:checked=move || with_corpus.get() on:change=move |event| with_corpus.set(event_target_checked(&event)) />
                "Put the pasted text in the link"
            </label>
        }
        .into_any(),
        (true, false) => view! {
            <p class="notes">{format!("A link holds a pasted corpus of up to {LONGEST_CORPUS} bytes. Send this one beside it.")}</p>
        }
        .into_any(),
    }
    };
    view! {
        <section class="card share" aria-label="Share">
            <label for="share-question">"Question for students (optional)"</label>
            <textarea id="share-question" rows="2" prop:value=move || question.get() on:input=move |event| question.set(event_target_value(&event)) />
            <fieldset>
                <legend>"Hide"</legend>
                <div class="row">{address.parts.get_value().into_iter().map(part).collect_view()}</div>
            </fieldset>
            <div class="row">{corpus}</div>
            <label for="share-link">"Link, also for an iframe"</label>
            <div class="row">
                <input id="share-link" type="text" readonly prop:value=move || url.get() />
                <Action label="Copy link" class="primary" work=copy />
                <span class="muted" aria-live="polite">{move || (copied.get() == url.get()).then_some("Copied")}</span>
            </div>
        </section>
    }
}
