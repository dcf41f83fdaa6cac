//! Step 3: the error by position, on gold prefixes and on the model's own.

use adapbridge_app_shared::recorded::{Measure, Race, Recordings};
use adapbridge_lab::{
    metrics::exposure::{AtPosition, TextKind},
    report::chart::{self, LineChart, Positions},
};
use leptos::prelude::*;

use super::{racers::Racers, step::Step};
use crate::{recordings::Fetched, view::figure};

pub fn step(recordings: Fetched<Recordings>) -> Step {
    let racers = Racers::first(recordings);
    let (choose_racer, racer) = racers.choose_racer();
    let chart = move || {
        let (name, shown) = (racer.get(), racers.shown.read());
        match shown.as_ref().and_then(|race| race.racer(&name)) {
            Some(racer) => along_the_reply(&name, &racer.by_position),
            None => so_far(racers, &name),
        }
    };
    let finding = move || {
        let finding = racers.shown.read().as_ref().and_then(|race| finding(race, &racer.read()));
        finding.or_else(|| {
            racers.live.get().then(|| "The curves along the reply come when it ends.".into_any())
        })
    };
    let text = view! {
        <p>
            "Nobody has to swap a word. When the model samples its replies, it slips by itself now "
            "and then, and a reply that has slipped seldom finds its way back."
        </p>
        <p>
            "We know this language's true next-word chances, so we can measure how far the model is "
            "from them. The dashed line is that error on gold prefixes, which is all that training "
            "and perplexity see. The solid line is the error on prefixes that the model wrote."
        </p>
        <p>"The gap between the two is exposure bias."</p>
        <p class="try">"See where the lines part. Then look at a model that was trained another way."</p>
        <p class="notes">"The error is the KL divergence from the truth to the model (Arora et al. 2022)."</p>
    };
    let figure = view! {
        <div class="fields wide">{choose_racer}</div>
        <div class="plot">{figure::chart(chart)}</div>
        <p class="finding" aria-live="polite">{finding}</p>
        {racers.strip()}
    };
    Step::new(text, figure)
}

fn along_the_reply(name: &str, positions: &[AtPosition]) -> LineChart {
    let mut chart = chart::by_position(TextKind::Sampled, &[Positions { name, positions }]);
    chart.bands.clear();
    let sides = [("on its own prefixes", 1), ("on gold prefixes", 0)];
    for (series, (name, color)) in chart.series.iter_mut().zip(sides) {
        (series.name, series.color) = (name.into(), color);
    }
    chart
}

/// While a live run trains, its two errors at each validation.
fn so_far(racers: Racers, name: &str) -> LineChart {
    let runs = racers.comparison.runs.read();
    let runs = runs.iter().filter(|run| racers.live.get() && run.name == name);
    let runs: Vec<_> = runs.map(|run| chart::TrainingLog { name, records: &run.records }).collect();
    let errors = [chart::Curve::Regret, chart::Curve::ErrorOnGold];
    chart::together(
        "The error on its own prefixes (R) and on gold ones (G), at each validation",
        &errors,
        &runs,
    )
}

fn finding(race: &Race, racer: &str) -> Option<AnyView> {
    let score = |measure| Some(race.band(racer, measure)?.mean);
    let (gold, own) = (score(Measure::ErrorOnGold)?, score(Measure::Regret)?);
    let errors = format!(
        "In the final test, its error is {} on gold prefixes and {} on its own: ",
        Measure::ErrorOnGold.show(gold),
        Measure::Regret.show(own)
    );
    let valid = Measure::ValidSampled.show(score(Measure::ValidSampled)?);
    let finding = view! {
        {errors}<strong>{format!("{:.1} times as much", own / gold)}</strong>
        {format!(". Of the replies that it samples, {valid} are right.")}
    };
    Some(finding.into_any())
}
