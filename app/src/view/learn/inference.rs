//! Step 2: the model reads its own words, and the visitor swaps one.

use adapbridge_app_shared::{
    recorded::Recordings,
    swap::{Swap, SwapResult},
};
use adapbridge_lab::{
    corpus::grammar::{sentence, vocabulary},
    metrics::{
        exposure::SWAPPED,
        question::{Answer, Question},
    },
};
use leptos::prelude::*;

use super::{pair::PairPicker, racers::Racers, step::Step};
use crate::{
    model::{self, LatestAnswer},
    recordings::Fetched,
    view::{
        controls::Alert,
        figure::{
            self,
            fields::LinkField,
            percent,
            tape::{self, Look, Tape},
        },
    },
};

fn continuations(latest: LatestAnswer) -> Vec<Vec<String>> {
    match latest.answer.get() {
        Some(Answer::Continued(rests)) => rests,
        _ => Vec::new(),
    }
}

pub fn step(recordings: Fetched<Recordings>) -> Step {
    let (racers, pair) = (Racers::first(recordings), PairPicker::new());
    let (choose_racer, racer) = racers.choose_racer();
    let go_on = move |prefixes| {
        let question = Question::Continue { context: pair.context().text.into(), prefixes };
        Some((racers.model(&racer.read())?, question))
    };
    let free = model::latest(move || go_on(vec![String::new()]));
    let own = Memo::new(move |_| continuations(free).concat());
    let (place, word) = (LinkField::new("at"), LinkField::new("word"));
    let at = Memo::new(move |_| {
        let at = place.get::<usize>().map_or(SWAPPED, |number| number.saturating_sub(1));
        at.min(own.read().len().saturating_sub(1))
    });
    // Every word is tried at once, so each choice shows with no wait.
    let beginnings = move || {
        let own = own.get();
        let start = own.get(..at.get()).unwrap_or_default().to_vec();
        vocabulary().map(move |word| [&start[..], &[word.to_owned()]].concat())
    };
    let swapped = model::latest(move || {
        (!own.read().is_empty()).then_some(())?;
        go_on(beginnings().map(|words| sentence(&words)).collect())
    });
    let swaps = Memo::new(move |before: Option<&Vec<Swap>>| {
        // An answer is to the question on screen only once no other is under way.
        if free.busy.get() || swapped.busy.get() {
            return before.cloned().unwrap_or_default();
        }
        let rests = if own.read().is_empty() { Vec::new() } else { continuations(swapped) };
        untrack(|| {
            let swap = |(start, rest)| {
                Swap::new(pair.context(), &own.read(), [start, rest].concat(), at.get())
            };
            beginnings().zip(rests).map(swap).collect()
        })
    });
    let chosen = Memo::new(move |_| {
        let word = word.text()?;
        swaps.read().iter().find(|swap| swap.words[swap.at] == word).cloned()
    });

    let own_error = Memo::new(move |_| {
        let own = own.read();
        untrack(|| pair.context())
            .departure(&own[..])
            .filter(|_| !own.is_empty() && !free.busy.get())
    });
    let columns = Memo::new(move |_| {
        let column = |(index, word): (usize, &String)| vec![look(index, own_error.get()).of(word)];
        own.read().iter().enumerate().map(column).collect()
    });
    let warning = move || {
        let wrong = goes_wrong(&own.read(), own_error.get()?);
        Some(
            view! { <p class="remark">{format!("Even with no swap, this model's reply {wrong}.")}</p> },
        )
    };
    let tape = Tape {
        label: "The word to swap",
        rows: &["its reply"],
        columns,
        chosen: at.into(),
        choose: Callback::new(move |at: usize| place.set(at + 1)),
    };
    let option = move |(index, text): (usize, &'static str)| {
        // The marks would give away the first swap's result, so they appear only after it.
        let marked = move || word.text().and_then(|_| Some(mark(swaps.read().get(index)?.result)));
        let class = move || marked().map_or(Look::Plain, |mark| mark.0).class();
        let said = move || marked().map(|mark| format!(", {}", mark.1));
        view! {
            <label class=class>
                <input
                    type="radio"
                    name="word"
                    prop:checked=move || word.text().as_deref() == Some(text)
                    on:change=move |_| word.set(text)
                />
                {text}<span class="unseen">{said}</span>
            </label>
        }
    };
    let text = view! {
        <p>
            "In use there is no gold reply. Each word that the model says becomes its next input, "
            "so one slip puts it in a place that training never showed it."
        </p>
        <p>
            "That gap between training and use is "<strong>"exposure bias"</strong>". "
            "A person would shrug off one odd word and carry on. Will the model?"
        </p>
        <p class="try">"Make the slip yourself: pick a word to put in its reply."</p>
    };
    let figure = view! {
        <div class="fields wide">{pair.choose_context()}{choose_racer}</div>
        <Alert error=free.error />
        <Alert error=swapped.error />
        {figure::waiting(move || own.read().is_empty() && free.busy.get())}
        {tape.view()}
        {warning}
        <div class="swap" aria-live="polite" aria-busy=move || (free.busy.get() || swapped.busy.get()).to_string()>
            {move || match chosen.get() {
                Some(swap) => outcome(&swap),
                None => view! { <p class="muted">"What the model says after your word will appear here."</p> }.into_any(),
            }}
        </div>
        <p class="caption" id="words">{move || format!("Put in place of word {}", at.get() + 1)}</p>
        <div class="cells cloud" role="radiogroup" aria-labelledby="words">
            {vocabulary().enumerate().map(option).collect_view()}
        </div>
        {move || chosen.read().is_some().then(|| tally(&swaps.read()))}
        {racers.strip()}
    };
    Step::new(text, figure)
}

/// How a word in the cloud looks under each result, and what the key and a screen reader call it.
fn mark(result: SwapResult) -> (Look, &'static str) {
    match result {
        SwapResult::AlreadyWrong(_) => (Look::Plain, "already wrong"),
        SwapResult::Fits | SwapResult::FitsThenErrs(_) => (Look::Gold, "no mistake"),
        SwapResult::Recovers => (Look::Own, "recovers"),
        SwapResult::Derails(_) => (Look::Wrong, "derails"),
    }
}

/// The look of the word at `index` of a model's reply that is wrong from `wrong_from` on.
fn look(index: usize, wrong_from: Option<usize>) -> Look {
    if wrong_from.is_some_and(|from| index >= from) { Look::Wrong } else { Look::Own }
}

/// Completes a sentence about a reply of `words` that is wrong from index `from` on.
fn goes_wrong(words: &[String], from: usize) -> String {
    match from < words.len() {
        true => format!("goes wrong at word {}", from + 1),
        false => "stops short".into(),
    }
}

fn outcome(swap: &Swap) -> AnyView {
    let cell = |(index, word): (usize, &String)| {
        let look = if index == swap.at { Look::Swapped } else { look(index, swap.wrong_from()) };
        view! { <li class=look.class()>{word.clone()}</li> }
    };
    let wrong = |from| goes_wrong(&swap.words, from);
    let (verdict, how) = match swap.result {
        SwapResult::AlreadyWrong(from) => {
            ("Already wrong.", format!("The reply {} with no help from you.", wrong(from)))
        }
        SwapResult::Fits => ("No mistake.", "A right reply has that word here.".into()),
        SwapResult::FitsThenErrs(from) => (
            "No mistake of yours.",
            format!("A right reply has that word here, but the model's then {}.", wrong(from)),
        ),
        SwapResult::Recovers => {
            ("It recovers.", "Apart from your word, this is a right reply.".into())
        }
        SwapResult::Derails(from) => {
            ("It derails.", format!("After your word, the reply {}.", wrong(from)))
        }
    };
    view! {
        <ol class="cells" aria-label="The reply after the swap">
            {swap.words.iter().enumerate().map(cell).collect_view()}
        </ol>
        <p class="finding"><strong>{verdict}</strong>" "{how}</p>
    }
    .into_any()
}

fn tally(swaps: &[Swap]) -> AnyView {
    let mut key: Vec<_> = swaps.iter().map(|swap| mark(swap.result)).collect();
    let count = |look| key.iter().filter(|mark| mark.0 == look).count();
    let (derailed, wrong) = (count(Look::Wrong), count(Look::Wrong) + count(Look::Own));
    key.sort_by_key(|mark| mark.0 as u8);
    key.dedup();
    let finding = match wrong {
        0 => "No swap here is the reply's first mistake. Pick an earlier word.".into_any(),
        _ => view! {
            {format!("Of the {wrong} wrong words that could stand here, ")}
            <strong>{format!("{derailed} derail the reply ({})", percent(derailed as f64 / wrong as f64))}</strong>"."
        }
        .into_any(),
    };
    view! { {tape::key(&key)}<p class="finding tally">{finding}</p> }.into_any()
}
