//! Step 6: AdapBridge, as in the paper's Figures 1 to 3.

use adapbridge_app_shared::recorded::Recordings;
use adapbridge_lab::{
    metrics::question::SamplerOverride,
    report::chart::{Axis, LineChart, Marker, Series},
    schedule::{accept_threshold, mix_probability},
};
use leptos::prelude::*;

use super::{
    order,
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
            matrix::matrix,
            passes::{self, Passes},
        },
        parts::Part,
    },
};

/// The number of epochs in the paper's runs.
const SPAN: u32 = 64;
/// Each slider of the schedule: its key, labels, range and first value.
/// The first values of k, w and γ are the paper's.
const SCHEDULE: [(&str, (&str, &str), SliderRange, f64); 4] = [
    ("n", ("n", "epoch"), (0.0, SPAN as f64, 1.0), 44.0),
    ("k", ("k", "gentleness"), (0.5, 20.0, 0.5), 5.0),
    ("w", ("w", "start of the rise"), (0.0, SPAN as f64, 1.0), 32.0),
    ("gamma", ("γ", "first β"), (0.0, 1.0, 0.01), 0.9),
];
const LEVEL: SliderRange = (0.0, 1.0, 0.001);
const SCOPES: [(&str, &str); 3] = [
    ("reference", "Any gold word (the paper)"),
    ("prefix", "Gold words so far"),
    ("aligned", "The gold word in its place"),
];
/// A flip of the coin that comes up for the first pair.
const FIRST_DRAW: u32 = 0;

/// α and β at an epoch.
fn levels([n, k, w, gamma]: [f64; 4]) -> [f64; 2] {
    let alpha = mix_probability(n, k, w);
    [alpha, accept_threshold(alpha, gamma)]
}

fn schedule_chart([now, k, w, gamma]: [f64; 4]) -> LineChart {
    let curve = |(side, name): (usize, &str)| {
        let points = (0..=SPAN).map(f64::from).map(|n| (n, levels([n, k, w, gamma])[side]));
        Series::new(name, side, points.collect())
    };
    let axes = (Axis::new("epoch").range(0.0, SPAN.into()), Axis::new("level").range(0.0, 1.0));
    LineChart {
        series: ["α, the coin", "β, the threshold"].into_iter().enumerate().map(curve).collect(),
        marker: Some(Marker { x: now, label: String::new() }),
        ..LineChart::new("The schedule", axes.0, axes.1)
    }
}

pub fn step(recordings: Fetched<Recordings>) -> Step {
    let (racers, pair) = (Racers::first(recordings), PairPicker::contested());
    let [alpha, beta, scope, draw] = ["alpha", "beta", "scope", "coin"].map(LinkField::new);
    let settings = SCHEDULE.map(|(key, ..)| LinkField::new(key));
    let schedule = Memo::new(move |_| {
        std::array::from_fn(|at| settings[at].within(SCHEDULE[at].2).unwrap_or(SCHEDULE[at].3))
    });
    // α and β follow the schedule until the visitor moves them, and again once it moves.
    let level = move |setting: LinkField, side: usize| {
        Signal::derive(move || setting.within(LEVEL).unwrap_or(levels(schedule.get())[side]))
    };
    let (mix, threshold) = (level(alpha, 0), level(beta, 1));
    let follow = Callback::new(move |()| [alpha, beta].into_iter().for_each(LinkField::clear));
    let slider = move |at: usize| {
        let shown = Signal::derive(move || schedule.get()[at]);
        settings[at].slider(SCHEDULE[at].1, SCHEDULE[at].2, shown, follow)
    };
    let latest = model::latest(move || {
        let settings = vec![
            format!("alpha={}", mix.get()),
            format!("beta={}", threshold.get()),
            format!("scope={}", scope.among(&choices(&SCOPES))),
        ];
        let sampler = SamplerOverride {
            name: "adapbridge".into(),
            settings,
            draw: draw.get().unwrap_or(FIRST_DRAW),
        };
        Some((racers.model(TEACHER)?, pair.inspect(Some(sampler))))
    });
    let passes = Passes::new(figure::inspection(latest));
    let alone = Callback::new(|()| ());
    let text = view! {
        <p>"AdapBridge (Xu et al. 2021) tries to avoid the splice. Each training step has two passes."</p>
        <ol>
            <li>"The first reads gold and predicts every word. These predictions are the candidates."</li>
            <li>
                "A shader compares each candidate with the gold words, by the cosine of their "
                "embeddings, and keeps the best of each row."
            </li>
            <li>
                "If the reply's coin comes up, with chance α, a candidate replaces its gold word "
                "if its best cosine is over β, or if it is itself one of the words compared."
            </li>
            <li>"The second pass reads that mix, and is marked against gold."</li>
        </ol>
        <p>"Over training α rises, so more replies are mixed, and β rises with it."</p>
        <p class="try">"Lower β until a wrong word gets in. Raise it until even synonyms stay out."</p>
        <Part name="schedule">{figure::chart(move || schedule_chart(schedule.get()))}</Part>
    };
    let figure = view! {
        <div class="fields wide">{pair.choose()}</div>
        <div class="fields sliders">
            {alpha.slider(("α", "chance of mixing"), LEVEL, mix, alone)}
            {beta.slider(("β", "cosine to beat"), LEVEL, threshold, alone)}
            {[0, 1, 2, 3].map(slider)}
        </div>
        <Alert error=latest.error />
        {figure::waiting(move || passes.inspection.read().is_none() && latest.busy.get())}
        <div aria-busy=move || latest.busy.get().to_string()>
            {passes.tape()}
            <div aria-live="polite">{passes.show(passes::summary)}</div>
            <div class="fields wide">
                {scope.select("Compare a candidate with", choices(&SCOPES).into())}
                {draw.counter("Flip the coin again", FIRST_DRAW)}
            </div>
            {passes.show(passes::decision)}
            <Part name="matrix">{passes.show(matrix)}</Part>
        </div>
        {racers.strip()}
    };
    Step { more: Some(order::failure(recordings)), ..Step::new(text, figure) }
}
