//! Step 6's second half: AdapBridge on {AB, BA}, where "anywhere in the reference" goes wrong.

use adapbridge_app_shared::recorded::Recordings;
use adapbridge_lab::metrics::question::{PairChoice, Question};
use leptos::prelude::*;

use super::racers::Racers;
use crate::{
    model,
    recordings::Fetched,
    view::{
        controls::Alert,
        figure::{
            self,
            bars::{Bar, bars},
            percent,
        },
        parts::RunBlock,
    },
};

const RACE: &str = "either-order";
const CONTEXT: &str = "name two drinks";
/// The two right replies, then the two wrong ones.
const REPLIES: [&str; 4] = ["tea coffee", "coffee tea", "tea tea", "coffee coffee"];

pub fn failure(recordings: Fetched<Recordings>) -> (AnyView, AnyView) {
    let racers = Racers::new(recordings, RACE.to_owned().into());
    let text = view! {
        <h2>"Where it fails"</h2>
        <p>
            "Take a language with two right replies, “tea coffee” and “coffee tea”. Either word is "
            "in the gold reply, so either passes any threshold, even in the wrong place."
        </p>
        <p>
            "With “tea coffee” as gold, the model may read its own “coffee” and be taught to say "
            "“coffee” next. The splice is back."
        </p>
        <p class="notes">"The aligned variant compares a prediction only with the gold word in its place."</p>
    };
    let names = Memo::new(move |_| racers.names());
    let blocks = move || {
        names.get().into_iter().enumerate().map(|it| untrack(|| block(racers, it))).collect_view()
    };
    let figure = view! {
        <p class="asked"><span class="caption">"Context"</span>" "{CONTEXT}</p>
        <div class="side-by-side orders">{blocks}</div>
        {racers.strip()}
    };
    (text.into_any(), figure.into_any())
}

fn block(racers: Racers, (index, name): (usize, String)) -> AnyView {
    let asked = REPLIES.map(|reply| {
        let racer = name.clone();
        let pair = PairChoice::Typed { context: CONTEXT.into(), reply: reply.into() };
        let question = Question::Inspect { pair, sampler: None };
        model::latest(move || Some((racers.model(&racer)?, question.clone())))
    });
    let answers = asked.map(figure::inspection);
    let error = Signal::derive(move || asked.iter().find_map(|latest| latest.error.get()));
    let busy = move || asked.iter().any(|latest| latest.busy.get()).to_string();
    let chances = move || {
        let chances = answers.iter().map(|seen| Some(seen.read().as_ref()?.probability() as f32));
        let chances: Vec<f32> = chances.collect::<Option<_>>()?;
        let bar = |(at, &length): (usize, &f32)| Bar {
            name: REPLIES[at].into(),
            length,
            value: percent(length),
            mark: (at >= 2).then_some("wrong"),
            highlighted: at >= 2,
        };
        Some(view! {
            {bars("Its chance of each reply".into(), chances.iter().enumerate().map(bar).collect())}
            <p class="finding">"Repeats a word "<strong>{percent(chances[2] + chances[3])}</strong>" of the time."</p>
        })
    };
    view! { <RunBlock index name step=None><Alert error /><div aria-busy=busy>{chances}</div></RunBlock> }
        .into_any()
}
