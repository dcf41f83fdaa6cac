//! What the form would do if it were started: the reader's report, the device and the time.

use std::time::Duration;

use adapbridge_app_shared::link::OWN;
use adapbridge_lab::experiment::DeviceReport;
use futures::future::RemoteHandle;
use leptos::prelude::*;

use crate::{
    browser,
    comparison::{Comparison, Phase},
    error::PageError,
    estimate::prepare,
    run,
    view::controls::Alert,
};

/// Typing counts as paused after this long.
const PAUSE: Duration = Duration::from_millis(500);

#[derive(Clone, Copy, Default)]
pub struct Forecast {
    /// What the corpus reader kept and dropped.
    pub report: RwSignal<Option<String>>,
    device: RwSignal<Option<DeviceReport>>,
    seconds: RwSignal<Option<f64>>,
    pub error: RwSignal<Option<PageError>>,
}

impl Forecast {
    /// Follows the form, except while a timing would both slow training and be slowed by it.
    pub fn new(comparison: Comparison) -> Self {
        let (forecast, draft) = (Self::default(), comparison.draft);
        let wanted = Memo::new(move |_| {
            let busy = matches!(comparison.phase.get(), Phase::Starting | Phase::Running);
            let inputs = draft.inputs();
            (inputs.setup, inputs.corpus.fingerprint, busy)
        });
        let task = StoredValue::<Option<RemoteHandle<()>>, _>::new_local(None);
        Effect::new(move |before: Option<(_, _)>| {
            let (setup, fingerprint, busy) = wanted.get();
            let (inputs, now) = (untrack(|| draft.inputs()), (setup, fingerprint));
            forecast.error.set(None);
            if before.as_ref() != Some(&now) {
                forecast.report.set(None);
                forecast.device.set(None);
                forecast.seconds.set(None);
            }
            let waits = busy
                || forecast.seconds.read_untracked().is_some()
                || inputs.setup.data == OWN && inputs.corpus.files.is_empty();
            let look = async move {
                if before.is_some() {
                    browser::sleep(PAUSE).await;
                }
                let looked = async {
                    let prepared = prepare(&inputs).await?;
                    forecast.report.set(Some(prepared.report.clone()));
                    forecast.device.set(Some(prepared.device.clone()));
                    forecast.seconds.set(Some(prepared.estimate().await?.seconds));
                    Ok(())
                };
                forecast.error.set(looked.await.err());
            };
            task.set_value((!waits).then(|| browser::spawn(look)));
            now
        });
        // What Train said of the form is out of date once the form changes.
        let forget = move |_: &_, _: Option<&_>, _| {
            let idle = comparison.phase.get_untracked() != Phase::Paused;
            comparison.error.maybe_update(|error| {
                error
                    .take_if(|error| {
                        matches!(error, PageError::Other(_) | PageError::Corpus(_))
                            || idle
                                && matches!(error, PageError::Device(_) | PageError::TooLarge(_))
                    })
                    .is_some()
            });
        };
        Effect::watch(move || (draft.setup.track(), draft.corpus.track()), forget, false);
        forecast
    }
}

#[component]
pub fn Outlook(forecast: Forecast) -> impl IntoView {
    let comparison = Comparison::get();
    let running = move || comparison.phase.get() == Phase::Running;
    let device = move || {
        let in_use = comparison
            .device
            .get()
            .filter(|_| running() || comparison.has(&comparison.draft.inputs()));
        let DeviceReport { gpu, name, reason } = in_use.or(forecast.device.get())?;
        let place = if gpu { format!("WebGPU, {name}") } else { "the CPU".into() };
        Some(format!("Runs on {place}: {}.", reason.trim_end_matches('.')))
    };
    let time = move || {
        let no_corpus = comparison.draft.setup.read().data == OWN
            && comparison.draft.corpus.read().files.is_empty();
        match forecast.seconds.get() {
            _ if running() || no_corpus || comparison.phase.get() == Phase::Starting => None,
            Some(seconds) => Some(format!(
                "This comparison takes about {} here.",
                run::duration(rounded(seconds))
            )),
            None => {
                forecast.error.read().is_none().then(|| "Timing a few steps on this device…".into())
            }
        }
    };
    // An error in the visitor's corpus is shown beside that corpus.
    let error = Signal::derive(move || {
        let own = comparison.draft.setup.read().data == OWN;
        let error = forecast.error.get().filter(|_| comparison.error.read().is_none());
        error.filter(|error| !(own && matches!(error, PageError::Corpus(_))))
    });
    view! {
        <p class="notes outlook">
            <span id="estimate">{time}</span>" "<span id="device-report">{device}</span>
        </p>
        <Alert error />
    }
}

/// Rounds an estimate coarsely, since it comes from only a few steps.
fn rounded(seconds: f64) -> f64 {
    let unit = match seconds {
        ..15.0 => 1.0,
        ..60.0 => 5.0,
        ..300.0 => 10.0,
        _ => 60.0,
    };
    (seconds / unit).round().max(1.0) * unit
}
