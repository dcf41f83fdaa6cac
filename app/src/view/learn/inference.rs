//! Step 2: the model reads its own words, and the visitor swaps one.

use adapbridge_app_shared::recorded::Recordings;
use adapbridge_lab::{
    corpus::grammar::{Context, sentence, vocabulary},
    metrics::{
        exposure::SWAPPED,
        question::{Answer, Question},
    },
};
use leptos::prelude::*;

use super::{Step, pair::Pair, source::Source};
use crate::{
    model::{self, Latest},
    recordings::Fetched,
    view::{
        controls::Alert,
        figure::{
            self,
            fields::Setting,
            percent,
            tape::{self, Look, Tape},
        },
    },
};

/// A reply with one word put in by the visitor, and the rest as the model went on.
#[derive(Clone, PartialEq)]
struct Swap {
    words: Vec<String>,
    at: usize,
    fate: Fate,
}

#[derive(Clone, Copy, PartialEq)]
enum Fate {
    /// The word is no mistake: a valid reply has it here.
    Fits,
    Recovers,
    /// From this index on.
    Derails(usize),
}

impl Swap {
    fn new(context: Context, words: Vec<String>, at: usize) -> Self {
        let lost = context.replies.iter().filter_map(|reply| reply.departure(&words, Some(at)));
        let fate = match (context.allows(&words), context.recovers(&words, at)) {
            (true, _) => Fate::Fits,
            (_, true) => Fate::Recovers,
            _ => Fate::Derails(lost.max().unwrap_or(at)),
        };
        Self { words, at, fate }
    }

    fn look(&self, index: usize) -> Look {
        match self.fate {
            _ if index == self.at => Look::Swapped,
            Fate::Derails(from) if index >= from => Look::Wrong,
            _ => Look::Own,
        }
    }
}

fn rests(latest: Latest) -> Vec<Vec<String>> {
    match latest.answer.get() {
        Some(Answer::Continued(rests)) => rests,
        _ => Vec::new(),
    }
}

pub fn step(recordings: Fetched<Recordings>) -> Step {
    let (source, pair) = (Source::first(recordings), Pair::new());
    let (choose_racer, racer) = source.choose_racer();
    let go_on = move |prefixes| {
        let question = Question::Continue { context: pair.context().text.into(), prefixes };
        Some((source.model(&racer.read())?, question))
    };
    let free = model::latest(move || go_on(vec![String::new()]));
    let own = Memo::new(move |_| rests(free).concat());
    let (place, word) = (Setting::new("at"), Setting::new("word"));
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
        let rests = rests(swapped);
        untrack(|| {
            let swap = |(start, rest)| Swap::new(pair.context(), [start, rest].concat(), at.get());
            beginnings().zip(rests).map(swap).collect()
        })
    });
    let chosen = Memo::new(move |_| {
        let word = word.text()?;
        swaps.read().iter().find(|swap| swap.words[swap.at] == word).cloned()
    });

    let tape = Tape {
        label: "The word to swap",
        rows: &["its reply"],
        columns: Memo::new(move |_| own.read().iter().map(|it| vec![Look::Own.of(it)]).collect()),
        chosen: at.into(),
        choose: Callback::new(move |at: usize| place.set(at + 1)),
    };
    let option = move |(index, text): (usize, &'static str)| {
        // The fates are a reward for the first swap, and would give it away.
        let fate = move || word.text().and_then(|_| Some(swaps.read().get(index)?.fate));
        let (class, said) = (move || mark(fate()).0, move || mark(fate()).1);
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
        {source.strip()}
    };
    Step::new(text, figure)
}

/// A word's class, and what a screen reader adds to it.
fn mark(fate: Option<Fate>) -> (&'static str, &'static str) {
    match fate {
        None => (Look::Plain.class(), ""),
        Some(Fate::Fits) => (Look::Gold.class(), ", no mistake"),
        Some(Fate::Recovers) => (Look::Own.class(), ", recovers"),
        Some(Fate::Derails(_)) => (Look::Wrong.class(), ", derails"),
    }
}

fn outcome(swap: &Swap) -> AnyView {
    let cell = |(index, word): (usize, &String)| {
        view! { <li class=swap.look(index).class()>{word.clone()}</li> }
    };
    let (verdict, how) = match swap.fate {
        Fate::Fits => ("No mistake.", "A right reply has that word here.".into()),
        Fate::Recovers => ("It recovers.", "Apart from your word, this is a right reply.".into()),
        Fate::Derails(from) if from >= swap.words.len() => {
            ("It derails.", "It stops short.".into())
        }
        Fate::Derails(from) => {
            ("It derails.", format!("From word {} on, this is no reply to the context.", from + 1))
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
    let count = |fate| swaps.iter().filter(|swap| swap.fate == fate).count();
    let wrong = swaps.len() - count(Fate::Fits);
    let derailed = wrong - count(Fate::Recovers);
    let share = percent(derailed as f64 / wrong.max(1) as f64);
    view! {
        {tape::key(&[(Look::Gold, "no mistake"), (Look::Own, "recovers"), (Look::Wrong, "derails")])}
        <p class="finding tally">
            {format!("Of the {wrong} wrong words that could stand here, ")}
            <strong>{format!("{derailed} derail the reply ({share})")}</strong>"."
        </p>
    }
    .into_any()
}
