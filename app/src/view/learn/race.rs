//! Step 7: the race, drawn over the band of the recorded seeds.

use adapbridge_app_shared::recorded::{Measure, Race, Recordings};
use adapbridge_lab::report::chart::{Axis, Band, LineChart, Scale, Series};
use leptos::prelude::*;

use super::{racers::Racers, step::Step, verdicts};
use crate::{
    browser,
    comparison::Phase,
    estimate::{Estimate, estimate},
    recordings::Fetched,
    run,
    view::{
        controls::Controls,
        figure::{
            self,
            fields::{Choices, LinkField},
        },
        parts::Part,
    },
};

/// The name of the race for slow devices.
const SHORT: &str = "short";
/// The shorter race is offered if the chosen one would take longer than this.
const LONG_RACE_SECONDS: f64 = 90.0;

pub fn step(recordings: Fetched<Recordings>) -> Step {
    let (race, measure) = (LinkField::new("race"), LinkField::new("measure"));
    let racers = Racers::new(recordings, Signal::derive(move || race.text().unwrap_or_default()));
    let races = Signal::derive(move || {
        let all = recordings.value.read();
        let races = all.iter().flat_map(|all| &all.races).filter(|race| race.effect.is_some());
        races.map(|race| (race.name.clone(), race.name.clone())).collect::<Choices>()
    });
    let measures =
        Memo::new(move |_| racers.recorded.read().as_ref().map(charted).unwrap_or_default());
    let choices = Signal::derive(move || {
        measures.read().iter().map(|it| (it.key().into(), it.label().into())).collect::<Choices>()
    });
    let chosen_measure = Memo::new(move |_| {
        let chosen = measure.among(&choices.read());
        measures.get().into_iter().find(|measure| measure.key() == chosen)
    });
    let chart = move || {
        let recorded = racers.recorded.read();
        let both = recorded.as_ref().zip(chosen_measure.get());
        both.map(|(race, measure)| chart(racers, race, measure)).unwrap_or_default()
    };
    let seed =
        Signal::derive(move || racers.chosen_seed().map(|it| it.to_string()).unwrap_or_default());
    let about = move || racers.recorded.read().as_ref().map(|race| race.about.clone());
    let ready = Memo::new(move |_| racers.recorded.read().is_some());
    let text = view! {
        <p>
            "Each sampler trains the same model, from the same weights and on the same batches. The "
            "shaded bands are the range of recorded seeds. Your run has a seed of its own."
        </p>
        <p>
            <strong>"Recovery"</strong>" is the test of step 2: one wrong word, then does the reply "
            "end right? The "<strong>"noise"</strong>" sampler is a control that feeds random words, "
            "not the model's."
        </p>
        <p>
            "A model learns to recover only from mistakes that it meets. On gold prefixes a good "
            "one makes few, so most of its own words are synonyms or splices. "<strong>"Slips"</strong>
            " is this project's own sampler, not the paper's. It turns AdapBridge's test around, and "
            "feeds only words that are far from the gold one."
        </p>
        <p class="try">
            "Start the race, and see whether your run stays in the bands. Then change the measure: "
            "does one sampler win on all?"
        </p>
        <p class="notes">
            "This is one small model on one made-up language. The winner depends on the model, the "
            "task and the measure, so try others in Compare before you draw a conclusion."
        </p>
    };
    let figure = view! {
        <div class="fields wide">
            {race.select("Race", races)}{measure.select("Measure", choices)}{racers.seed.field("Seed", seed)}
        </div>
        <p class="notes">{about}" "{time_estimate(racers, race)}</p>
        <Part name="live">
            {move || ready.get().then(|| view! {
                <div class="drive"><Controls query=racers.query label="Start the race" /></div>
            })}
        </Part>
        {racers.badge()}
        <div class="plot">{figure::chart(chart)}</div>
        <Part name="verdicts">{verdicts::verdicts(racers, chosen_measure)}</Part>
    };
    Step::new(text, figure)
}

/// The measures that have curves, the race's main one first.
fn charted(race: &Race) -> Vec<Measure> {
    let Some(racer) = race.racers.first() else { return Vec::new() };
    let mut measures = race.measures.clone();
    measures.retain(|&measure| !race.bands(&racer.name, measure).is_empty());
    let main =
        race.effect.as_ref().and_then(|main| measures.iter().position(|&it| it == main.measure));
    if let Some(main) = main {
        measures[..=main].rotate_right(1);
    }
    measures
}

fn chart(racers: Racers, race: &Race, measure: Measure) -> LineChart {
    let (y, better) = match measure.is_percentage() {
        true => (Axis::new("% of replies").range(0.0, 100.0), "higher"),
        false => (Axis::new("error").scale(Scale::Auto), "lower"),
    };
    let title = format!("{}, at each validation ({better} is better)", measure.label());
    let mut chart = LineChart::new(title, Axis::new("step").scale(Scale::Count), y);
    for (color, racer) in race.racers.iter().enumerate() {
        let bands = race.bands(&racer.name, measure).into_iter();
        let points = bands.map(|(step, band)| (step as f64, band.low, band.high)).collect();
        chart.bands.push(Band { name: String::new(), color, points });
        let curve: Vec<(u64, f64)> = match racers.live.get() {
            true => {
                let runs = racers.comparison.runs.read();
                let run = runs.iter().filter(|run| run.name == racer.name);
                run.flat_map(|run| measure.curve(&run.records)).collect()
            }
            false => {
                let shown = racers.shown.read();
                let one = shown.iter().flat_map(|shown| shown.bands(&racer.name, measure));
                one.map(|(step, band)| (step, band.mean)).collect()
            }
        };
        let points = curve.into_iter().map(|(step, value)| (step as f64, value)).collect();
        chart.series.push(Series::new(&racer.name, color, points));
    }
    chart
}

/// How long the race would take here, and the offer of a shorter one if that is long.
fn time_estimate(racers: Racers, race: LinkField) -> AnyView {
    let (estimated, timing) = (RwSignal::new(None::<Estimate>), StoredValue::new_local(None));
    // Timing takes a core, which a run that is under way needs.
    let quiet = Memo::new(move |_| {
        !matches!(racers.comparison.phase.get(), Phase::Starting | Phase::Running)
    });
    Effect::new(move || {
        let query = racers.query.get();
        let wanted = quiet.get() && !racers.live.get() && !query.is_empty();
        estimated.set(None);
        // Whatever fails here fails again at the start, and is reported then.
        let time = async move { _ = estimated.try_set(estimate(&query).await.ok()) };
        timing.set_value(wanted.then(|| browser::spawn(time)));
    });
    let outlook = move || {
        let Estimate { seconds, device } = estimated.get()?;
        let slow = seconds > LONG_RACE_SECONDS && race.text().as_deref() != Some(SHORT);
        let on = if device.gpu { "GPU" } else { "CPU" };
        Some(view! {
            <span id="estimate">{format!("About {} on this device's {on}. ", run::duration(seconds))}</span>
            {slow.then(|| view! {
                <button type="button" class="small" on:click=move |_| race.set(SHORT)>"Take the shorter race"</button>
            })}
        })
    };
    outlook.into_any()
}
