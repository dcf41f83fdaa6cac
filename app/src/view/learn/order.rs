//! Step 6's second half: AdapBridge on {AB, BA}, where "anywhere in the reference" goes wrong.

use adapbridge_app_shared::recorded::Recordings;
use adapbridge_lab::metrics::question::{PairChoice, Question};
use leptos::prelude::*;

use super::source::Source;
use crate::{
    model,
    recordings::Fetched,
    view::{
        RunBlock,
        controls::Alert,
        figure::{
            self,
            bars::{Bar, bars},
            percent,
        },
    },
};

const RACE: &str = "either-order";
const CONTEXT: &str = "name two drinks";
/// The two right replies, then the two wrong ones.
const REPLIES: [&str; 4] = ["tea coffee", "coffee tea", "tea tea", "coffee coffee"];

pub fn failure(recordings: Fetched<Recordings>) -> (AnyView, AnyView) {
    let source = Source::new(recordings, RACE.to_owned().into());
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
    let racers = Memo::new(move |_| source.racers());
    let blocks = move || {
        racers.get().into_iter().enumerate().map(|it| untrack(|| block(source, it))).collect_view()
    };
    let figure = view! {
        <p class="asked"><span class="caption">"Context"</span>" "{CONTEXT}</p>
        <div class="side-by-side orders">{blocks}</div>
        {source.strip()}
    };
    (text.into_any(), figure.into_any())
}

fn block(source: Source, (index, name): (usize, String)) -> AnyView {
    let asked = REPLIES.map(|reply| {
        let racer = name.clone();
        let pair = PairChoice::Typed { context: CONTEXT.into(), reply: reply.into() };
        let question = Question::Inspect { pair, trial: None };
        model::latest(move || Some((source.model(&racer)?, question.clone())))
    });
    let answers = asked.map(figure::inspection);
    let busy = move || asked.iter().any(|latest| latest.busy.get()).to_string();
    let chances = move || {
        let chances = answers.iter().map(|seen| Some(seen.read().as_ref()?.probability() as f32));
        let chances: Vec<f32> = chances.collect::<Option<_>>()?;
        let bar = |(at, &length): (usize, &f32)| Bar {
            name: REPLIES[at].into(),
            length,
            value: percent(length),
            mark: (at >= 2).then_some("wrong"),
        };
        Some(view! {
            {bars("Its chance of each reply".into(), chances.iter().enumerate().map(bar).collect())}
            <p class="finding">"Repeats a word "<strong>{percent(chances[2] + chances[3])}</strong>" of the time."</p>
        })
    };
    view! { <RunBlock index name step=None><Alert error=asked[0].error /><div aria-busy=busy>{chances}</div></RunBlock> }
        .into_any()
}
