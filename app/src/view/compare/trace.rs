//! What each sampler last fed its model, word by word.

use adapbridge_lab::event::{TracedSentence, TracedToken};
use leptos::prelude::*;

use crate::{comparison::Comparison, run, view::parts::RunBlock};

const SENTENCES: usize = 2;

#[component]
pub fn Trace() -> impl IntoView {
    let comparison = Comparison::get();
    let traces = Memo::new(move |_| {
        let runs = comparison.runs.read();
        let traces = run::names(&runs).into_iter().enumerate().filter_map(|(index, name)| {
            let (step, sentences) = runs.iter().find(|run| run.name == name)?.latest_trace()?;
            Some((index, name.to_owned(), step, examples(sentences)))
        });
        traces.collect::<Vec<_>>()
    });
    let block = |(index, name, step, sentences): (_, _, _, Vec<_>)| {
        view! {
            <RunBlock index name step=Some(step)>
                {sentences.into_iter().map(sentence).collect_view()}
            </RunBlock>
        }
    };
    view! {
        <section class="card" aria-labelledby="trace">
            <h2 id="trace">"What the model read"</h2>
            <ul class="tokens key" aria-label="Key">
                <li class="token">"gold word kept"</li>
                <li class="token accepted">"predicted correctly"</li>
                <li class="token changed"><del>"gold"</del>" "<ins>"changed"</ins></li>
                <li class="token new"><del>"gold"</del>" "<ins>"new"</ins></li>
            </ul>
            <Show when=move || traces.read().is_empty()>
                <p class="notes">
                    "Sentences appear here once a sampler puts the model's own words in them. "
                    "By default, a run begins with teacher forcing, which never does."
                </p>
            </Show>
            {move || traces.get().into_iter().map(block).collect_view()}
        </section>
    }
}

/// Picks a few sentences, those with a changed word first, and no two for one context.
fn examples(sentences: &[TracedSentence]) -> Vec<TracedSentence> {
    let mut sentences: Vec<_> = sentences.iter().collect();
    sentences.sort_by_key(|sentence| !sentence.tokens.iter().any(|token| token.changed));
    sentences.dedup_by_key(|sentence| &sentence.context);
    sentences.into_iter().take(SENTENCES).cloned().collect()
}

fn sentence(TracedSentence { context, tokens }: TracedSentence) -> impl IntoView {
    view! {
        <p class="context">{context}</p>
        <ol class="tokens">{tokens.into_iter().map(token).collect_view()}</ol>
    }
}

fn token(token: TracedToken) -> impl IntoView {
    let (class, verdict) = match token {
        TracedToken { new: true, .. } => ("token new", "accepted, and not in the reference"),
        TracedToken { changed: true, .. } => ("token changed", "accepted in the gold word's place"),
        TracedToken { accepted: true, .. } => ("token accepted", "accepted"),
        _ => ("token", "not used"),
    };
    let cosine = token.similarity.map(|cosine| format!(" (best cosine {cosine:.2})"));
    let title = format!("Predicted “{}”{}: {verdict}", token.predicted, cosine.unwrap_or_default());
    let words = match token.changed {
        true => view! { <del>{token.gold}</del>" "<ins>{token.predicted}</ins> }.into_any(),
        false => token.gold.into_any(),
    };
    view! { <li class=class title=title>{words}</li> }
}
