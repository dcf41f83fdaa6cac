//! Step 7: the race, drawn over the band of the recorded seeds.

use adapbridge_app_shared::recorded::{Measure, Race, Recordings};
use adapbridge_lab::report::chart::{Axis, Band, LineChart, Scale, Series};
use leptos::prelude::*;

use super::{Step, source::Source, verdicts};
use crate::{
    browser,
    comparison::Phase,
    estimate::{Estimate, estimate},
    recordings::{self, Fetched},
    run,
    view::{
        Part,
        controls::Controls,
        figure::{
            self,
            fields::{Choices, Setting},
        },
    },
};

/// The race for slow devices, and the seconds past which it is offered.
const SHORT: &str = "short";
const PATIENCE: f64 = 90.0;

pub fn step(recordings: Fetched<Recordings>) -> Step {
    let (race, measure) = (Setting::new("race"), Setting::new("measure"));
    let source = Source::new(recordings, Signal::derive(move || race.text().unwrap_or_default()));
    let races = Signal::derive(move || {
        let all = recordings.value.read();
        let races = all.iter().flat_map(|all| &all.races).filter(|race| race.effect.is_some());
        races.map(|race| (race.name.clone(), race.name.clone())).collect::<Choices>()
    });
    let measures =
        Memo::new(move |_| source.recorded.read().as_ref().map(charted).unwrap_or_default());
    let choices = Signal::derive(move || {
        measures.read().iter().map(|it| (key(*it), it.label().into())).collect::<Choices>()
    });
    let chart = move || {
        let chosen = measure.among(&choices.read());
        let chosen = measures.get().into_iter().find(|&measure| key(measure) == chosen);
        let both =
            source.recorded.read().as_ref().zip(chosen).map(|(race, it)| chart(source, race, it));
        both.unwrap_or_default()
    };
    let seed = Signal::derive(move || {
        let unseen = source.recorded.read().as_ref().map(recordings::unseen_seed);
        source.seed.get().or(unseen).map(|seed| seed.to_string()).unwrap_or_default()
    });
    let about = move || source.recorded.read().as_ref().map(|race| race.about.clone());
    let ready = Memo::new(move |_| source.recorded.read().is_some());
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
            {race.select("Race", races)}{measure.select("Measure", choices)}{source.seed.field("Seed", seed)}
        </div>
        <p class="notes">{about}" "{forecast(source, race)}</p>
        <Part name="live">
            {move || ready.get().then(|| view! {
                <div class="drive"><Controls query=source.query label="Start the race" /></div>
            })}
        </Part>
        <div class="plot">{figure::chart(chart)}</div>
        {source.badge()}
        <Part name="verdicts">{verdicts::verdicts(source)}</Part>
    };
    Step::new(text, figure)
}

/// Its name in a link, which is the one that it is stored under.
fn key(measure: Measure) -> String {
    serde_json::to_string(&measure).unwrap_or_default().replace('"', "")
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

fn chart(source: Source, race: &Race, measure: Measure) -> LineChart {
    let (y, better) = match measure.is_percentage() {
        true => (Axis::new("% of replies").range(0.0, 100.0), "higher"),
        false => (Axis::new("error").scale(Scale::Auto), "lower"),
    };
    let title = format!("{} ({better} is better)", measure.label());
    let mut chart = LineChart::new(title, Axis::new("step").scale(Scale::Count), y);
    for (color, racer) in race.racers.iter().enumerate() {
        let bands = race.bands(&racer.name, measure).into_iter();
        let points = bands.map(|(step, band)| (step as f64, band.low, band.high)).collect();
        chart.bands.push(Band { name: String::new(), color, points });
        let curve: Vec<(u64, f64)> = match source.live.get() {
            true => {
                let runs = source.comparison.runs.read();
                let run = runs.iter().filter(|run| run.name == racer.name);
                run.flat_map(|run| measure.curve(&run.records)).collect()
            }
            false => {
                let shown = source.shown.read();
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
fn forecast(source: Source, race: Setting) -> AnyView {
    let (estimated, timing) = (RwSignal::new(None::<Estimate>), StoredValue::new_local(None));
    // Timing takes a core, which a run that is under way needs.
    let quiet = Memo::new(move |_| {
        !matches!(source.comparison.phase.get(), Phase::Starting | Phase::Running)
    });
    Effect::new(move || {
        let query = source.query.get();
        let wanted = quiet.get() && !source.live.get() && !query.is_empty();
        estimated.set(None);
        // Whatever fails here fails again at the start, and is reported then.
        let time = async move { _ = estimated.try_set(estimate(&query).await.ok()) };
        timing.set_value(wanted.then(|| browser::spawn(time)));
    });
    let outlook = move || {
        let Estimate { seconds, device } = estimated.get()?;
        let slow = seconds > PATIENCE && race.text().as_deref() != Some(SHORT);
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
