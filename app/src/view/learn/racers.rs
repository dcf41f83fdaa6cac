//! Where a figure's models come from: a recording, or the same race trained again live.

use adapbridge_app_shared::recorded::{Race, Recordings};
use leptos::prelude::*;

use crate::{
    comparison::{Comparison, Phase},
    model::Model,
    recordings::{self, Fetched},
    run::RunState,
    view::{
        controls::{Controls, Problem},
        figure::{
            self,
            fields::{Choices, LinkField},
        },
        parts::Part,
    },
};

pub const TEACHER: &str = "teacher";
pub const ADAPBRIDGE: &str = "adapbridge";

/// The models of one race of the lesson, which are the live ones once the visitor has started it.
#[derive(Clone, Copy)]
pub struct Racers {
    pub comparison: Comparison,
    pub recorded: Memo<Option<Race>>,
    pub seed: LinkField,
    /// The query that trains the race under the seed that the visitor has chosen.
    pub query: Memo<String>,
    /// The seed of the comparison on screen, if that is this race. It differs from the chosen seed
    /// once the visitor has typed another.
    pub live_seed: Memo<Option<u32>>,
    pub live: Memo<bool>,
    /// The runs on screen with their scores: the recording's first seed, or the live ones that
    /// have finished.
    pub shown: Memo<Option<Race>>,
    refresh_key: Memo<(Option<String>, Vec<u64>)>,
}

impl Racers {
    /// The lesson's default race.
    pub fn first(recordings: Fetched<Recordings>) -> Self {
        Self::new(recordings, String::new().into())
    }

    /// The race of this name, or else the first.
    pub fn new(recordings: Fetched<Recordings>, name: Signal<String>) -> Self {
        let (comparison, seed) = (Comparison::get(), LinkField::new("seed"));
        let recorded = Memo::new(move |_| {
            let all = recordings.value.get()?;
            all.race(&name.read()).or(all.races.first()).cloned()
        });
        let query = Memo::new(move |_| {
            let query = |race: &Race| {
                recordings::query_for_seed(
                    race,
                    seed.get().unwrap_or_else(|| recordings::unseen_seed(race)),
                )
            };
            recorded.read().as_ref().map(query).unwrap_or_default()
        });
        let live_seed = Memo::new(move |_| {
            let seed = comparison.runs.read().first()?.experiment.seed;
            let query = recordings::query_for_seed(recorded.read().as_ref()?, seed);
            (comparison.phase.get() != Phase::Starting && comparison.is(&query)).then_some(seed)
        });
        let live = Memo::new(move |_| live_seed.get().is_some());
        let shown = Memo::new(move |_| {
            if live.get() {
                let runs = comparison.runs.read();
                return Some(Race::of(
                    &runs.iter().filter_map(RunState::outcome).collect::<Vec<_>>(),
                ));
            }
            let race = recorded.get()?;
            Some(race.seed(race.racers.first()?.runs.first()?.seed))
        });
        Self {
            comparison,
            recorded,
            seed,
            query,
            live_seed,
            live,
            shown,
            refresh_key: figure::refresh_key(comparison),
        }
    }

    /// The seed that the visitor typed, or else the first that was not recorded.
    pub fn chosen_seed(self) -> Option<u32> {
        self.seed.get().or_else(|| self.recorded.read().as_ref().map(recordings::unseen_seed))
    }

    /// The query of the live runs, or else the one that would start them.
    pub fn shown_query(self) -> String {
        match (&*self.recorded.read(), self.live_seed.get()) {
            (Some(race), Some(seed)) => recordings::query_for_seed(race, seed),
            _ => self.query.get(),
        }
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
        self.refresh_key.track();
        let run = self.comparison.runs.read_untracked().iter().position(|run| run.name == racer)?;
        Some(self.comparison.model(run))
    }

    pub fn names(self) -> Vec<String> {
        self.recorded
            .read()
            .iter()
            .flat_map(|race| &race.racers)
            .map(|it| it.name.clone())
            .collect()
    }

    /// A menu of the racers, and the name of the chosen one.
    pub fn choose_racer(self) -> (AnyView, Memo<String>) {
        let (setting, both) = (LinkField::new("model"), |name: String| (name.clone(), name));
        let racers =
            Signal::derive(move || self.names().into_iter().map(both).collect::<Choices>());
        (setting.select("Trained with", racers), Memo::new(move |_| setting.among(&racers.read())))
    }

    pub fn badge(self) -> AnyView {
        let about = move || {
            if let Some(seed) = self.live_seed.get() {
                return format!("Trained in this browser, with seed {seed}.");
            }
            let shown = self.shown.read();
            let racer = shown.as_ref().and_then(|race| race.racers.first());
            let facts = racer.and_then(|racer| racer.steps.last().zip(racer.runs.first()));
            let facts =
                facts.map(|(steps, run)| format!(", for {steps} steps with seed {}", run.seed));
            format!("Trained beforehand{}.", facts.unwrap_or_default())
        };
        let other_setup = move || {
            let (trained, chosen) = (self.live_seed.get()?, self.chosen_seed()?);
            let text = format!(
                "These results are from another setup, with seed {trained}. Seed {chosen} has not \
                 been trained."
            );
            (trained != chosen).then(|| view! { <p class="remark other-setup">{text}</p> })
        };
        view! {
            <p class="origin">
                <span class="badge" class:on=move || self.live.get()>
                    {move || if self.live.get() { "Live" } else { "Recorded" }}
                </span>
                " "{about}
            </p>
            {other_setup}
        }
        .into_any()
    }

    /// Says whether the models are recorded or live, with the controls that train them live.
    pub fn strip(self) -> AnyView {
        let Self { comparison, query, .. } = self;
        let begun = Memo::new(move |_| {
            self.live.get() || !query.read().is_empty() && comparison.is(&query.read())
        });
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
