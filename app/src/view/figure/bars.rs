//! Short lists of probabilities or cosines, drawn as bars.

use adapbridge_lab::metrics::question::NextToken;
use leptos::prelude::*;

use super::percent;

#[derive(Default)]
pub struct Bar {
    pub name: String,
    /// The bar's length, from 0 to 1.
    pub length: f32,
    pub value: String,
    /// A remark that follows the name.
    pub mark: Option<&'static str>,
    /// Whether the bar has a colour of its own.
    pub highlighted: bool,
}

pub fn bars(title: String, bars: Vec<Bar>) -> AnyView {
    let bar = |Bar { name, length, value, mark, highlighted }| {
        view! {
            <li class:marked=highlighted>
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

/// The likeliest next tokens. The gold one, and the sampler's `candidate` with its probability, are
/// among them however unlikely they are.
pub fn next_token(
    title: String,
    next: &NextToken,
    gold: &str,
    candidate: Option<(&str, f32)>,
) -> AnyView {
    let mut tokens = next.likeliest.clone();
    for (token, probability) in [(gold, next.label)].into_iter().chain(candidate) {
        if !tokens.iter().any(|(listed, _)| listed == token) {
            tokens.push((token.into(), probability));
        }
    }
    tokens.sort_by(|a, b| b.1.total_cmp(&a.1));
    let bar = |(name, length): (String, f32)| Bar {
        mark: match (name == gold, candidate.is_some_and(|(token, _)| name == token)) {
            (true, true) => Some("gold and candidate"),
            (true, false) => Some("gold"),
            (false, true) => Some("candidate"),
            (false, false) => None,
        },
        highlighted: name == gold,
        value: percent(length),
        name,
        length,
    };
    bars(title, tokens.into_iter().map(bar).collect())
}
