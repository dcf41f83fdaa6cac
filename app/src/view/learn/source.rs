//! Where a figure's models come from: a recording, or the same race trained again live.

use adapbridge_app_shared::recorded::{Race, Recordings};
use leptos::prelude::*;

use crate::{
    comparison::{Comparison, Phase},
    model::Model,
    recordings::{self, Fetched},
    run::Run,
    view::{
        Part,
        controls::{Controls, Problem},
        figure::{
            self,
            fields::{Choices, Setting},
        },
    },
};

pub const TEACHER: &str = "teacher";
pub const ADAPBRIDGE: &str = "adapbridge";

#[derive(Clone, Copy)]
pub struct Source {
    pub comparison: Comparison,
    pub recorded: Memo<Option<Race>>,
    pub seed: Setting,
    /// What trains it again.
    pub query: Memo<String>,
    pub live: Memo<bool>,
    /// The runs on screen with their scores: the recording's first seed, or the live ones that
    /// have finished.
    pub shown: Memo<Option<Race>>,
    moment: Memo<(Option<String>, Vec<u64>)>,
}

impl Source {
    /// The lesson's default race.
    pub fn first(recordings: Fetched<Recordings>) -> Self {
        Self::new(recordings, String::new().into())
    }

    /// The race of this name, or else the first.
    pub fn new(recordings: Fetched<Recordings>, name: Signal<String>) -> Self {
        let (comparison, seed) = (Comparison::get(), Setting::new("seed"));
        let recorded = Memo::new(move |_| {
            let all = recordings.value.get()?;
            all.race(&name.read()).or(all.races.first()).cloned()
        });
        let query = Memo::new(move |_| {
            let again = |race: &Race| {
                recordings::again(race, seed.get().unwrap_or_else(|| recordings::unseen_seed(race)))
            };
            recorded.read().as_ref().map(again).unwrap_or_default()
        });
        let live = Memo::new(move |_| {
            !matches!(comparison.phase.get(), Phase::Idle | Phase::Starting)
                && recorded.read().is_some()
                && comparison.is(&query.read())
        });
        let shown = Memo::new(move |_| {
            if live.get() {
                let runs = comparison.runs.read();
                return Some(Race::of(&runs.iter().filter_map(Run::outcome).collect::<Vec<_>>()));
            }
            let race = recorded.get()?;
            Some(race.seed(race.racers.first()?.runs.first()?.seed))
        });
        Self { comparison, recorded, seed, query, live, shown, moment: figure::moment(comparison) }
    }

    pub fn model(self, racer: &str) -> Option<Model> {
        if !self.live.get() {
            return self
                .recorded
                .read()
                .as_ref()?
                .racer(racer)?
                .model
                .as_deref()
                .map(Model::recorded);
        }
        self.moment.track();
        let run = self.comparison.runs.read_untracked().iter().position(|run| run.name == racer)?;
        Some(self.comparison.model(run))
    }

    pub fn racers(self) -> Vec<String> {
        self.recorded
            .read()
            .iter()
            .flat_map(|race| &race.racers)
            .map(|it| it.name.clone())
            .collect()
    }

    /// A choice among the racers, and the one chosen.
    pub fn choose_racer(self) -> (AnyView, Memo<String>) {
        let (setting, both) = (Setting::new("model"), |name: String| (name.clone(), name));
        let racers =
            Signal::derive(move || self.racers().into_iter().map(both).collect::<Choices>());
        (setting.select("Trained with", racers), Memo::new(move |_| setting.among(&racers.read())))
    }

    pub fn badge(self) -> AnyView {
        let about = move || {
            if self.live.get() {
                return "Trained in this browser.".into();
            }
            let shown = self.shown.read();
            let racer = shown.as_ref().and_then(|race| race.racers.first());
            let facts = racer.and_then(|racer| racer.steps.last().zip(racer.runs.first()));
            let facts =
                facts.map(|(steps, run)| format!(", for {steps} steps with seed {}", run.seed));
            format!("Trained beforehand{}.", facts.unwrap_or_default())
        };
        view! {
            <p class="origin">
                <span class="badge" class:on=move || self.live.get()>
                    {move || if self.live.get() { "Live" } else { "Recorded" }}
                </span>
                " "{about}
            </p>
        }
        .into_any()
    }

    /// Says which it is, and offers the other.
    pub fn strip(self) -> AnyView {
        let Self { comparison, query, .. } = self;
        let begun = Memo::new(move |_| !query.read().is_empty() && comparison.is(&query.read()));
        let controls = move || match begun.get() {
            true => view! {
                <div class="drive"><Controls query=query label="Train again" /></div>
            }
            .into_any(),
            false => view! {
                <button
                    type="button"
                    class="small"
                    disabled=move || query.read().is_empty()
                    on:click=move |_| comparison.start(&query.get_untracked())
                >
                    "Train it again live"
                </button>
                <Problem />
            }
            .into_any(),
        };
        view! { <div class="source row">{self.badge()}<Part name="live">{controls}</Part></div> }
            .into_any()
    }
}
