//! Short lists of shares, as bars.

use adapbridge_lab::metrics::question::Forecast;
use leptos::prelude::*;

use super::percent;

pub struct Bar {
    pub name: String,
    /// From 0 to 1.
    pub length: f32,
    pub value: String,
    /// A remark that sets this bar apart.
    pub mark: Option<&'static str>,
}

pub fn bars(title: String, bars: Vec<Bar>) -> AnyView {
    let bar = |Bar { name, length, value, mark }| {
        view! {
            <li class:marked=mark.is_some()>
                <span class="name">{name}{mark.map(|mark| view! { " "<small>{mark}</small> })}</span>
                <span class="bar"><span style=format!("width: {:.1}%", 100.0 * length.max(0.0)) /></span>
                <span class="value">{value}</span>
            </li>
        }
    };
    view! {
        <div class="bars" role="group" aria-label=title.clone()>
            <p class="caption">{title.clone()}</p>
            <ol>{bars.into_iter().map(bar).collect_view()}</ol>
        </div>
    }
    .into_any()
}

/// The likeliest next words, with the gold one among them however unlikely it is.
pub fn forecast(title: String, forecast: &Forecast, gold: &str) -> AnyView {
    let mut words = forecast.likeliest.clone();
    if !words.iter().any(|(word, _)| word == gold) {
        words.pop();
        words.push((gold.into(), forecast.label));
    }
    let bar = |(name, length): (String, f32)| Bar {
        mark: (name == gold).then_some("gold"),
        value: percent(length),
        name,
        length,
    };
    bars(title, words.into_iter().map(bar).collect())
}
