//! Which model, which pair and which sampler to inspect.

use adapbridge_app_shared::recorded::Recordings;
use adapbridge_lab::metrics::question::{Inspection, PairChoice, Question, SamplerOverride};
use leptos::{prelude::*, task::spawn_local};

use crate::{
    comparison::{Comparison, Phase},
    model::{self, Model},
    recordings::{self, Fetched},
    view::{
        controls::{Alert, Controls, Problem},
        figure::{
            self,
            fields::{Choices, LinkField, choices},
        },
        parts::Part,
    },
};

const PAIRS: [(&str, &str); 3] =
    [("next", "The next update's"), ("training", "The training set's"), ("typed", "Your own")];
/// The settings that a sampler is first tried with, where its defaults would leave nothing to see.
const SUGGESTED: [(&str, &str); 9] = [
    ("adapbridge", "alpha=1 beta=0.9"),
    ("scheduled", "schedule=constant p=0.5"),
    ("word-oracle", "schedule=constant p=0.5"),
    ("sentence-oracle", "schedule=constant p=0.5"),
    ("noise", "share=0.3"),
    ("slips", "fade=1"),
    ("decoding-steps", "schedule=constant p=0.5"),
    ("parallel", "schedule=constant p=0.5"),
    ("distil", "random_fade=1"),
];
/// The sampler whose model is listed first, and so is the one that Inspect opens on.
const OPENING: &str = "adapbridge";

#[derive(Clone, Copy)]
pub struct Selection {
    comparison: Comparison,
    recordings: Fetched<Recordings>,
    refresh_key: Memo<(Option<String>, Vec<u64>)>,
    /// The models to choose from. A live run's value is its number, and a recorded model's is
    /// its folder.
    models: Memo<Choices>,
    model: LinkField,
    source: LinkField,
    pair: LinkField,
    context: LinkField,
    reply: LinkField,
    sampler: LinkField,
    settings: LinkField,
    draw: LinkField,
}

impl Selection {
    pub fn new() -> Self {
        let (comparison, recordings) = (Comparison::get(), recordings::fetch());
        let models = Memo::new(move |_| {
            let runs = comparison.runs.read();
            let live = runs.iter().zip(0..).map(|(run, index): (_, u32)| {
                (run.name != OPENING, index.to_string(), format!("Live: {}", run.label(&runs)))
            });
            let mut live: Vec<_> = live.collect();
            let mut recorded = Vec::new();
            for race in recordings.value.read().iter().flat_map(|all| &all.races) {
                let data = race.query.split('&').find_map(|pair| pair.strip_prefix("data="));
                recorded.extend(race.racers.iter().filter_map(|racer| {
                    let label = format!("Recorded: {} on {}", racer.name, data?);
                    Some((racer.name != OPENING, racer.model.clone()?, label))
                }));
            }
            for models in [&mut live, &mut recorded] {
                if let Some(first) = models.iter().position(|model| !model.0) {
                    models[..=first].rotate_right(1);
                }
            }
            live.into_iter().chain(recorded).map(|(_, value, label)| (value, label)).collect()
        });
        let keys = ["model", "source", "pair", "context", "reply", "sampler", "settings", "draw"];
        let [model, source, pair, context, reply, sampler, settings, draw] =
            keys.map(LinkField::new);
        Self {
            comparison,
            recordings,
            refresh_key: figure::refresh_key(comparison),
            models,
            model,
            source,
            pair,
            context,
            reply,
            sampler,
            settings,
            draw,
        }
    }

    pub fn model(self) -> Option<Model> {
        let chosen = self.model.among(&self.models.read());
        match chosen.parse() {
            Ok(run) => {
                self.refresh_key.track();
                Some(self.comparison.model(run))
            }
            Err(_) => (!chosen.is_empty()).then(|| Model::recorded(&chosen)),
        }
    }

    fn source(self) -> String {
        let typed = self.reply.text().map(|_| "typed".into());
        self.source.text().or(typed).unwrap_or_else(|| PAIRS[0].0.into())
    }

    /// The pair's number, counted from 1.
    fn number(self) -> usize {
        self.pair.get().unwrap_or(1).max(1)
    }

    /// The name and the settings of the sampler to try in place of the run's own.
    fn other_sampler(self) -> Option<(String, String)> {
        let name = self.sampler.text().filter(|name| !name.is_empty())?;
        let suggested = SUGGESTED.into_iter().find(|it| it.0 == name).map_or("", |it| it.1);
        Some((name, self.settings.text().unwrap_or_else(|| suggested.into())))
    }

    pub fn question(self) -> Question {
        let pair = match (&*self.source(), self.context.text(), self.reply.text()) {
            ("typed", context, Some(reply)) => {
                PairChoice::Typed { context: context.unwrap_or_default(), reply }
            }
            ("training", ..) => PairChoice::Training(self.number() - 1),
            _ => PairChoice::Upcoming(self.number() - 1),
        };
        let sampler = self.other_sampler().map(|(name, settings)| SamplerOverride {
            name,
            settings: settings.split_whitespace().map(String::from).collect(),
            draw: self.draw.get().unwrap_or_default(),
        });
        Question::Inspect { pair, sampler }
    }

    pub fn form(self, inspection: Memo<Option<Inspection>>) -> AnyView {
        let typed = Memo::new(move |_| self.source() == "typed");
        // A visitor's own pair starts as the one on screen.
        Effect::new(move || {
            if let (true, None, Some(seen)) = (typed.get(), self.reply.text(), inspection.get()) {
                self.context.set(seen.context);
                self.reply.set(seen.reply);
            }
        });
        // Settings belong to one sampler, so they are cleared when another is chosen.
        Effect::new(move |before: Option<Option<String>>| {
            let sampler = self.sampler.text();
            if before.is_some_and(|before| before != sampler) {
                self.settings.clear();
            }
            sampler
        });
        let text = |setting: LinkField| Signal::derive(move || setting.text().unwrap_or_default());
        let pair = move || match typed.get() {
            true => (
                self.context.field("Context", text(self.context)),
                self.reply.field("Gold reply", text(self.reply)),
            )
                .into_any(),
            false => (
                self.pair.field("Number", Signal::derive(move || self.number().to_string())),
                self.pair.counter("Next pair", 1),
            )
                .into_any(),
        };
        let trying = Memo::new(move |_| self.other_sampler().is_some());
        let sampler_fields = move || {
            let settings = Signal::derive(move || self.other_sampler().unwrap_or_default().1);
            (self.settings.field("Its settings", settings), self.draw.counter("Flip again", 0))
        };
        let samplers = RwSignal::new(choices(&[("", "The run's own")]));
        // If the worker cannot be loaded, the inspection itself reports it.
        spawn_local(async move {
            let registered = model::samplers().await.unwrap_or_default();
            samplers.try_update(|all| {
                all.extend(registered.into_iter().map(|it| (it.name.clone(), it.name)))
            });
        });
        let source = Signal::derive(move || self.source());
        view! {
            <section class="card" aria-label="What to inspect">
                <div class="fields wide inspected">
                    {self.model.select("Model", self.models.into())}
                    {self.source.select_or("Pair", choices(&PAIRS).into(), source)}
                    {pair}
                    {self.sampler.select("Sampler", samplers.into())}
                    {move || trying.get().then(sampler_fields)}
                </div>
                <Alert error=self.recordings.error />
                <Part name="controls"><div class="drive">{self.controls()}</div></Part>
            </section>
        }
        .into_any()
    }

    /// The comparison's own controls, or else the offer of a run to step through.
    fn controls(self) -> AnyView {
        let Self { comparison, recordings, .. } = self;
        let idle = Memo::new(move |_| comparison.phase.get() == Phase::Idle);
        let start = move |_| {
            let all = recordings.value.get_untracked();
            if let Some(race) = all.iter().flat_map(|all| &all.races).next() {
                self.model.clear();
                comparison
                    .start_paused(&recordings::query_for_seed(race, recordings::unseen_seed(race)));
            }
        };
        (move || match idle.get() {
            false => view! { <Controls label="Start again" /> }.into_any(),
            true => view! {
                <div class="row">
                    <button type="button" disabled=move || recordings.value.read().is_none() on:click=start>
                        "Start a live run, paused"
                    </button>
                    <p class="notes">"A recorded model shows its last update. Runs from Learn and Compare appear here too."</p>
                </div>
                <Problem />
            }
            .into_any(),
        })
        .into_any()
    }
}
