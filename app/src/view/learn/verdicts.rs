//! What the race on screen showed, in sentences and a table. Nothing here knows who should win.

use adapbridge_app_shared::{
    link::View,
    recorded::{Measure, Race, Racer, Verdict, Wins},
};
use leptos::prelude::*;

use super::racers::{ADAPBRIDGE, Racers, TEACHER};
use crate::{address::Address, comparison::Phase};

/// `charted` is the measure whose curves are drawn above the table.
pub fn verdicts(racers: Racers, charted: Memo<Option<Measure>>) -> AnyView {
    let address = Address::get();
    let waiting =
        Memo::new(move |_| racers.live.get() && racers.comparison.phase.get() != Phase::Ended);
    let said = move || {
        if waiting.get() {
            return Some(
                view! { <p class="muted">"The verdicts come when every run has ended."</p> }
                    .into_any(),
            );
        }
        let (shown, recorded) = (racers.shown.read(), racers.recorded.read());
        let (shown, recorded) = shown.as_ref().zip(recorded.as_ref())?;
        let gap = charted.get().and_then(|measure| chart_against_table(shown, measure));
        let findings = (winner(shown, recorded), helps(shown, recorded));
        Some((findings, table(shown, recorded), gap).into_any())
    };
    let further = move || {
        let compare = move || address.href(View::Compare, &racers.shown_query());
        view! {
            <p class="notes">
                "Take this race to "<a href=compare>"Compare"</a>" for every curve and more seeds, or "
                <a href=move || address.href(View::Inspect, "")>"Inspect"</a>" one step of it."
            </p>
        }
    };
    view! { <div class="verdicts" aria-live="polite">{said}</div>{further()} }.into_any()
}

/// Explains why a curve does not end at its score, with the racer for which they differ most.
fn chart_against_table(shown: &Race, measure: Measure) -> Option<AnyView> {
    let ends = shown.racers.iter().filter_map(|Racer { name, .. }| {
        Some((name, shown.bands(name, measure).last()?.1.mean, shown.band(name, measure)?.mean))
    });
    let (name, validation, test) =
        ends.max_by(|a, b| (a.1 - a.2).abs().total_cmp(&(b.1 - b.2).abs()))?;
    let (validation, test) = (measure.show(validation), measure.show(test));
    let example = (validation != test).then(|| {
        format!(
            " The widest gap is for {name}: {validation} in the chart, and {test} in the table."
        )
    });
    let why = "The chart shows validations and the table shows the test. A validation measures far \
               fewer replies, so it is noisier, and a curve need not end at its score.";
    Some(view! { <p class="notes validation">{why}{example}</p> }.into_any())
}

/// How often the recorded seeds agree.
fn repeats(verdict: &Verdict) -> String {
    verdict.recorded.map(|wins| format!("{} of {}", wins.seeds, wins.of)).unwrap_or_default()
}

/// Names the best racer on the measure that the race was chosen for.
fn winner(shown: &Race, recorded: &Race) -> Option<AnyView> {
    let measure = recorded.effect.as_ref()?.measure;
    let verdict = shown.verdicts(Some(recorded)).into_iter().find(|it| it.measure == measure)?;
    let Verdict { ahead, behind, .. } = &verdict;
    let (label, scores) = (measure.label(), [ahead, behind].map(|it| measure.show(it.score)));
    if verdict.margin() == 0.0 {
        let tie = format!("{label}: {} and {} tie at {}.", ahead.name, behind.name, scores[0]);
        return Some(view! { <p class="finding"><strong>{tie}</strong></p> }.into_any());
    }
    let band = match ahead.is_in_band() {
        Some(false) => " The winner's score is outside their range.",
        _ => "",
    };
    let rest = format!(
        " with {}, against {} for {}. The two came in that order in {} recorded seeds.{band}",
        scores[0],
        scores[1],
        behind.name,
        repeats(&verdict)
    );
    let won = format!("{label}: {} wins", ahead.name);
    Some(view! { <p class="finding"><strong>{won}</strong>{rest}</p> }.into_any())
}

fn duel(
    shown: &Race,
    measure: Measure,
    recorded: Option<&Race>,
) -> Option<(&'static str, Verdict)> {
    let verdict = shown.duel(measure, [TEACHER, ADAPBRIDGE], recorded)?;
    let word = match (verdict.margin() == 0.0, verdict.ahead.name == ADAPBRIDGE) {
        (true, _) => "ties",
        (_, true) => "wins",
        _ => "loses",
    };
    Some((word, verdict))
}

fn helps(shown: &Race, recorded: &Race) -> Option<AnyView> {
    let duels = shown.measures.iter().filter_map(|&measure| duel(shown, measure, Some(recorded)));
    let duels: Vec<_> = duels.collect();
    let count = |word, reliably: bool| {
        let holds =
            |verdict: &Verdict| !reliably || verdict.recorded.is_some_and(Wins::is_reliable);
        duels.iter().filter(|(other, verdict)| *other == word && holds(verdict)).count()
    };
    let [wins, losses] = ["wins", "loses"].map(|word| count(word, false));
    let rest = format!(
        " of these {} measures. At least 9 recorded seeds in 10 agree with {} of the wins and {} of \
        the losses.",
        duels.len(),
        count("wins", true),
        count("loses", true)
    );
    let tally = format!("AdapBridge wins on {wins} and loses on {losses}");
    (!duels.is_empty()).then(|| {
        view! { <p class="finding">"Against teacher forcing, "<strong>{tally}</strong>{rest}</p> }
            .into_any()
    })
}

fn table(shown: &Race, recorded: &Race) -> AnyView {
    let row = |&measure: &Measure| {
        let places = shown.ranking(measure, None);
        let score = |racer: &Racer| {
            let score = places.iter().find(|place| place.name == racer.name).map(|it| it.score);
            let best = score == places.first().map(|first| first.score);
            view! { <td class="number" class:best=best>{score.map(|score| measure.show(score))}</td> }
        };
        let duel = duel(shown, measure, Some(recorded)).map(|(word, verdict)| {
            let agreeing = (word != "ties").then(|| format!(" as in {}", repeats(&verdict)));
            view! { {word}<span class="muted">{agreeing}</span> }
        });
        view! {
            <tr>
                <th scope="row" class="text">{measure.label()}</th>
                {shown.racers.iter().map(score).collect_view()}
                <td class="duel">{duel}</td>
            </tr>
        }
    };
    let name = |racer: &Racer| view! { <th scope="col" class="number">{racer.name.clone()}</th> };
    view! {
        <div class="scroll" tabindex="0" role="group" aria-label="Scores">
            <table>
                <thead>
                    <tr>
                        <th scope="col" class="text">"Final test"</th>
                        {shown.racers.iter().map(name).collect_view()}
                        <th scope="col" class="duel">"AdapBridge v. teacher"</th>
                    </tr>
                </thead>
                <tbody>{shown.measures.iter().map(row).collect_view()}</tbody>
            </table>
        </div>
        <p class="notes">"The best of each row is bold. The last column counts the recorded seeds that agree."</p>
    }
    .into_any()
}
