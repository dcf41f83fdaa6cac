//! Step 5: scheduled sampling and the oracles, and how they splice two valid replies.

use adapbridge_app_shared::recorded::Recordings;
use adapbridge_lab::{
    corpus::grammar::{Context, sentence},
    metrics::question::{Inspection, SamplerOverride, Word},
};
use leptos::prelude::*;

use super::{
    pair::PairPicker,
    racers::{Racers, TEACHER},
    step::Step,
};
use crate::{
    model,
    recordings::Fetched,
    view::{
        controls::Alert,
        figure::{
            self,
            fields::{LinkField, SliderRange, choices},
            passes::{self, Passes},
        },
    },
};

const SAMPLERS: [(&str, &str); 3] = [
    ("scheduled", "Scheduled sampling"),
    ("word-oracle", "Word oracle"),
    ("sentence-oracle", "Sentence oracle"),
];
const CHANCE: SliderRange = (0.0, 1.0, 0.05);
/// A flip of the coins under which the first pair has a splice to show.
const FIRST_DRAW: u32 = 0;

pub fn step(recordings: Fetched<Recordings>) -> Step {
    let (racers, pair) = (Racers::first(recordings), PairPicker::contested());
    let [sampler, p, draw] = ["sampler", "p", "coins"].map(LinkField::new);
    let gold = Signal::derive(move || p.within(CHANCE).unwrap_or(0.5));
    let latest = model::latest(move || {
        let sampler = SamplerOverride {
            name: sampler.among(&choices(&SAMPLERS)),
            settings: vec!["schedule=constant".into(), format!("p={}", gold.get())],
            draw: draw.get().unwrap_or(FIRST_DRAW),
        };
        Some((racers.model(TEACHER)?, pair.inspect(Some(sampler))))
    });
    let passes = Passes::new(figure::inspection(latest));
    let text = view! {
        <p>
            "The plain remedy is to let the model read some of its own words in training. "
            <strong>"Scheduled sampling"</strong>" flips a coin for each word: keep the gold one, or "
            "feed a "<em>"candidate"</em>" in its place, here the model's likeliest word."
        </p>
        <p>
            "The "<strong>"word oracle"</strong>" adds noise to that pick. The "
            <strong>"sentence oracle"</strong>" takes it from the best of several whole replies."
        </p>
        <p>
            "The labels stay gold. So the model may read the start of one right reply and be taught "
            "the rest of another. It learns to ignore what it has said (Huszár 2015)."
        </p>
        <p class="try">"Flip the coins a few times, and lower p. Look for a refusal that is taught to go on as a yes."</p>
    };
    let figure = view! {
        <div class="fields wide">{pair.choose()}</div>
        <div class="fields wide">
            {sampler.select("Sampler", choices(&SAMPLERS).into())}
            {p.slider(("p", "chance of keeping gold"), CHANCE, gold, Callback::new(|()| ()))}
            {draw.counter("Flip the coins again", FIRST_DRAW)}
        </div>
        <Alert error=latest.error />
        {figure::waiting(move || passes.inspection.read().is_none() && latest.busy.get())}
        <div aria-busy=move || latest.busy.get().to_string()>
            {passes.tape()}
            {passes.show(passes::summary)}
            <div aria-live="polite">{passes.show(move |seen, _| finding(pair.context(), seen))}</div>
            {passes.show(passes::decision)}
            <div class="side-by-side">{passes.show(passes::probabilities)}</div>
        </div>
        {racers.strip()}
    };
    Step::new(text, figure)
}

/// Whether some valid reply begins with these words.
fn begins(context: Context, words: &[&str]) -> bool {
    context.departure(words).is_none_or(|first| first == words.len())
}

fn finding(context: Context, seen: &Inspection) -> AnyView {
    let fed: Vec<&str> = seen.words.iter().map(Word::fed).collect();
    let label_follows = |read: usize| match read < fed.len() {
        true => begins(context, &[&fed[..read], &[seen.label(read)]].concat()),
        false => context.allows(&fed),
    };
    // Finds the first label, the end token included, that cannot follow what the model has read.
    let Some(read) = (1..=fed.len()).find(|&read| !label_follows(read)) else {
        let changed = seen.words.iter().any(Word::changed);
        let how =
            if changed { "Each changed word fits the gold reply." } else { "No word changed." };
        return view! { <p class="finding"><strong>"No splice."</strong>" "{how}</p> }.into_any();
    };
    let other = context
        .replies
        .iter()
        .find(|reply| reply.departure(&fed[..read], None).is_none_or(|first| first == read));
    let Some(other) = other else {
        let how = format!(
            "No right reply starts “{}”, so the model practises going on from a slip.",
            sentence(&fed[..read])
        );
        return view! { <p class="finding"><strong>"A real mistake."</strong>" "{how}</p> }
            .into_any();
    };
    let gold: Vec<&str> = seen.words.iter().map(|word| &*word.gold).collect();
    let line = |name: &'static str, words: &[&str], class: &'static str| {
        view! { <dt>{name}</dt><dd><mark>{sentence(&fed[..read])}</mark>" "<span class=class>{sentence(words)}</span></dd> }
    };
    view! {
        <p class="finding">
            <strong>"A splice."</strong>
            " What the model reads is the start of another right reply, but it is marked against this one."
        </p>
        <dl class="splice">
            {line("Should go on", &other.plain()[read..], "")}
            {line("Is taught", &gold[read..], "wrong")}
        </dl>
    }
    .into_any()
}
