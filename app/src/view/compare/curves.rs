//! Every run's curves, overlaid. Seeds show as their mean, over a band from the least to the most.

use adapbridge_lab::report::chart::{self, Curve, LineChart};
use leptos::prelude::*;

use crate::{browser, comparison::Comparison, run::RunState, view::controls::Action};

const SCHEDULE: &str =
    "α is the chance that the sampler mixes, and β the cosine that a prediction must exceed.";
const SEEDS: &str = "A line is the mean of the seeds, and its band their range.";
const GRAMMAR: &str = "The grammar's truth is known, so G and R give the model's distance from it. \
    Recovery is the share of replies that end validly after one wrong word.";

#[derive(Clone, Copy)]
enum Figure {
    ByStep(Curve),
    Schedule,
}

impl Figure {
    fn chart(self, runs: &[RunState]) -> LineChart {
        let curves: Vec<_> = runs
            .iter()
            .map(|run| chart::TrainingLog { name: &run.name, records: &run.records })
            .collect();
        let chart = match self {
            Self::ByStep(measure) => measure.chart(&curves),
            Self::Schedule => {
                let mut chart =
                    chart::together("The samplers' α and β", &[Curve::Alpha, Curve::Beta], &curves);
                chart.y.label = "probability; cosine".into();
                chart
            }
        };
        chart.merge_seeds()
    }

    fn file(self) -> &'static str {
        match self {
            Self::ByStep(measure) => measure.key(),
            Self::Schedule => "schedule",
        }
    }
}

#[component]
pub fn Curves() -> impl IntoView {
    let runs = Comparison::get().runs;
    let any = |test: fn(&RunState) -> bool| Memo::new(move |_| runs.read().iter().any(test));
    let grammar =
        any(|run| run.records.iter().any(|record| Curve::Regret.of(&record.event).is_some()));
    let rewarded =
        any(|run| run.records.iter().any(|record| Curve::Reward.of(&record.event).is_some()));
    let seeds = Memo::new(move |_| crate::run::names(&runs.read()).len() < runs.read().len());
    let incomparable = Memo::new(move |_| crate::run::incomparable(&runs.read()));
    let further = move || match grammar.get() {
        true => Curve::GRAMMAR.into_iter().filter(|&it| it != Curve::ValidGreedy).collect(),
        false => vec![Curve::Accepted, Curve::Changed],
    };
    let learning =
        [Figure::ByStep(Curve::Loss), Figure::ByStep(Curve::Perplexity), Figure::Schedule];
    view! {
        <section class="card" aria-labelledby="curves">
            <h2 id="curves" class="unseen">"Curves"</h2>
            <div class="charts figures">
                {learning.map(figure)}
                {move || rewarded.get().then(|| figure(Figure::ByStep(Curve::Reward)))}
                {move || further().into_iter().map(Figure::ByStep).map(figure).collect_view()}
            </div>
            <p class="notes text-part">
                "Training loss is measured on each sampler's own inputs, so it rises when one starts to mix; "
                "under distil it is the divergence from the truth. Perplexity is always measured on gold inputs. "
                {SCHEDULE}" "{move || grammar.get().then_some(GRAMMAR)}" "{move || seeds.get().then_some(SEEDS)}
                " "{incomparable}
            </p>
        </section>
    }
}

fn figure(figure: Figure) -> AnyView {
    let runs = Comparison::get().runs;
    let chart = Memo::new(move |_| figure.chart(&runs.read()));
    let svg = Memo::new(move |_| chart.read().to_svg());
    let save = move || {
        std::future::ready(browser::save(&format!("{}.svg", figure.file()), &svg.read_untracked()))
    };
    view! {
        <div class="figure" role="group" aria-label=move || chart.read().title.clone()>
            <div inner_html=move || svg.get() />
            <Action label="SVG" class="export" work=save />
        </div>
    }
    .into_any()
}
