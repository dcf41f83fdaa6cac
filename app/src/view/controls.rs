//! The buttons, and what the page is doing.

use adapbridge_lab::protocol::DeviceReport;
use leptos::prelude::*;

use crate::{
    comparison::{Comparison, Phase},
    run,
};

#[component]
pub fn Controls(state: Comparison) -> impl IntoView {
    let phase = state.phase;
    let done = move || {
        let (runs, positions) = (state.runs.read(), state.positions.read());
        let position = run::slowest(&runs, &positions).map(|(_, at)| at).unwrap_or_default();
        position.step as f64 / position.steps.max(1) as f64
    };
    let device = move || match &*state.device.read() {
        Some(device) => describe(device),
        None if state.error.read().is_some() => "No device is open.".into(),
        None => "Loading the model's code and looking for a device…".into(),
    };
    let error = move || {
        let message = state.error.get().map(|error| format!("Error: {error}"));
        message.map(|message| view! { <p class="error" role="alert">{message}</p> })
    };
    view! {
        <div class="row controls">
            <button type="submit" class="primary" disabled=move || phase.get() != Phase::Idle>
                "Train"
            </button>
            <button
                type="button"
                disabled=move || !matches!(phase.get(), Phase::Running | Phase::Paused)
                on:click=move |_| state.pause_or_resume()
            >
                {move || if phase.get() == Phase::Paused { "Resume" } else { "Pause" }}
            </button>
            <button type="button" on:click=move |_| state.reset()>"Reset"</button>
            // A screen reader would otherwise announce every step.
            <p
                role="status"
                aria-live=move || if phase.get() == Phase::Running { "off" } else { "polite" }
            >
                {move || state.status()}
            </p>
        </div>
        <progress aria-label="Progress" value=done />
        <p class="notes" id="device-report">{device}</p>
        {error}
    }
}

fn describe(DeviceReport { gpu, name, reason }: &DeviceReport) -> String {
    let reason = reason.trim_end_matches('.');
    match gpu {
        true => format!("Runs on WebGPU, {name}: {reason}."),
        false => format!("Runs on the CPU: {reason}."),
    }
}
