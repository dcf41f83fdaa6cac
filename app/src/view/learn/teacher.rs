//! Step 1: teacher forcing. It opens on a recorded answer, so it needs no worker until it changes.

use adapbridge_app_shared::recorded::{OPENING, Recordings};
use adapbridge_lab::metrics::question::{Inspection, START};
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
            self, bars, percent,
            tape::{self, Cell, Look, Tape},
        },
    },
};

pub fn step(recordings: Fetched<Recordings>) -> Step {
    let (racers, pair) = (Racers::first(recordings), PairPicker::new());
    let opening = Fetched::new(format!("recorded/{OPENING}"), |json| serde_json::from_slice(json));
    let opens = Memo::new(move |_| pair.indices() == (0, 0) && !racers.live.get());
    let latest = model::latest(move || {
        (!opens.get()).then_some(())?;
        Some((racers.model(TEACHER)?, pair.inspect(None)))
    });
    let asked = figure::inspection(latest);
    let seen = Memo::new(move |before: Option<&Option<Inspection>>| match opens.get() {
        true => opening.value.get().as_deref().cloned(),
        false if latest.error.read().is_some() => None,
        false => asked.get().or(before.cloned().flatten()),
    });

    let columns = Memo::new(move |_| seen.read().as_ref().map(columns).unwrap_or_default());
    let picked = RwSignal::new(None);
    let chosen = Memo::new(move |_| {
        let columns = columns.read();
        let differs = columns.iter().position(|cells| cells[1].look == Look::Differs);
        picked.get().filter(|&at| at < columns.len()).or(differs).unwrap_or_default()
    });
    let tape = Tape {
        label: "Positions in the reply",
        rows: &["reads", "guesses", "should say"],
        columns,
        chosen: chosen.into(),
        choose: Callback::new(move |at| picked.set(Some(at))),
    };
    let text = view! {
        <p>
            "A dialogue model writes a reply one word at a time. To train it, we show it a real "
            "reply, the "<em>"gold"</em>" one, and mark its guess at every position."
        </p>
        <p>
            "Whatever it guesses, the next position reads the gold word. This is "
            <strong>"teacher forcing"</strong>". It is fast, since all positions are marked at once."
        </p>
        <p>"But the model never sees what follows from a guess of its own."</p>
        <p class="try">
            "Pick a column where the guess differs from gold, and see what the next column reads."
        </p>
        <p class="notes">
            "This small Transformer learnt a made-up language of invitations. Each has four right "
            "replies, worded with synonyms, so we can tell exactly when the model goes wrong."
        </p>
    };
    let figure = view! {
        <div class="fields wide">{pair.choose()}</div>
        <Alert error=opening.error />
        <Alert error=latest.error />
        {figure::waiting(move || seen.read().is_none() && latest.busy.get())}
        <div aria-busy=move || latest.busy.get().to_string()>
            {tape.view()}
            {tape::key(&[
                (Look::Gold, "gold word"),
                (Look::Own, "its guess, same as gold"),
                (Look::Differs, "its guess, different"),
            ])}
            <div class="side-by-side">{move || seen.read().as_ref().map(|seen| detail(seen, chosen.get()))}</div>
        </div>
        {racers.strip()}
    };
    Step::new(text, figure)
}

fn columns(seen: &Inspection) -> Vec<Vec<Cell>> {
    let column = |at: usize| {
        let read = at.checked_sub(1).map(|before| Look::Gold.of(seen.label(before)));
        let (guess, gold) = (seen.on_gold[at].argmax(), seen.label(at));
        let look = if guess == gold { Look::Own } else { Look::Differs };
        vec![read.unwrap_or(Look::Faint.of(START)), look.of(guess), Look::Gold.of(gold)]
    };
    (0..seen.on_gold.len()).map(column).collect()
}

fn detail(seen: &Inspection, at: usize) -> AnyView {
    let Some(next) = seen.on_gold.get(at) else { return ().into_any() };
    let (guess, gold) = (seen.on_gold[at].argmax(), seen.label(at));
    let then = match (at == seen.words.len(), guess == gold) {
        (true, _) => "The gold reply ends here.".into(),
        (_, true) => "That is also its own first choice.".into(),
        _ => format!(
            "Its own first choice is “{guess}”, but the next position reads “{gold}” anyway."
        ),
    };
    let marked = format!(
        "At position {}, the model gives the gold word “{gold}” a chance of {}, for a loss of {:.2}.",
        at + 1,
        percent(next.label),
        next.label.ln().abs()
    );
    view! {
        {bars::next_token(format!("Its chances for word {}", at + 1), next, gold, None)}
        <p class="finding" aria-live="polite">{marked}" "{then}</p>
    }
    .into_any()
}
