//! Form controls whose values are kept in the page's link. The link can also hide each by its key.

use std::str::FromStr;

use leptos::prelude::*;

use crate::{address::Address, view::parts::Part};

/// One of a view's keys in the link, and the controls that can edit it.
#[derive(Clone, Copy)]
pub struct LinkField {
    key: &'static str,
    text: RwSignal<Option<String>>,
    address: Address,
}

/// Each choice's value and label.
pub type Choices = Vec<(String, String)>;

pub fn choices(pairs: &[(&str, &str)]) -> Choices {
    pairs.iter().map(|&(value, label)| (value.into(), label.into())).collect()
}

/// Choices whose values are their indices.
pub fn numbered(labels: impl Iterator<Item = String>) -> Choices {
    labels.enumerate().map(|(index, label)| (index.to_string(), label)).collect()
}

impl LinkField {
    pub fn new(key: &'static str) -> Self {
        let address = Address::get();
        let linked = Memo::new(move |_| address.key(key));
        let text = RwSignal::new(linked.get_untracked());
        Effect::new(move || {
            let linked = linked.get();
            if linked != *text.read_untracked() {
                text.set(linked);
            }
        });
        Self { key, text, address }
    }

    pub fn text(self) -> Option<String> {
        self.text.get()
    }

    /// The parsed value, or `None` if the link has none or it does not parse.
    pub fn get<T: FromStr>(self) -> Option<T> {
        self.text.read().as_ref()?.parse().ok()
    }

    pub fn within(self, (low, high, _): SliderRange) -> Option<f64> {
        self.get().filter(|value: &f64| !value.is_nan()).map(|value| value.clamp(low, high))
    }

    /// The link's value if it is among `choices`, and else the first of them.
    pub fn among(self, choices: &Choices) -> String {
        let known = self.text().filter(|text| choices.iter().any(|choice| choice.0 == *text));
        known.or_else(|| Some(choices.first()?.0.clone())).unwrap_or_default()
    }

    pub fn set(self, value: impl ToString) {
        self.store(Some(value.to_string()));
    }

    pub fn clear(self) {
        self.store(None);
    }

    fn store(self, text: Option<String>) {
        self.address.set_key(self.key, text.as_deref());
        self.text.set(text);
    }

    pub fn select(self, label: &'static str, choices: Signal<Choices>) -> AnyView {
        self.select_or(label, choices, Signal::derive(move || self.among(&choices.read())))
    }

    /// A menu like [`Self::select`]'s, for which the caller works out the selected value.
    pub fn select_or(
        self,
        label: &'static str,
        choices: Signal<Choices>,
        shown: Signal<String>,
    ) -> AnyView {
        let choices = Memo::new(move |_| choices.get());
        let option = move |(value, text): (String, String)| {
            let own = value.clone();
            view! { <option value=value prop:selected=move || *shown.read() == own>{text}</option> }
        };
        view! {
            <Part name=self.key>
                <label>
                    {label}
                    <select on:change=move |event| self.set(event_target_value(&event))>
                        {move || choices.get().into_iter().map(option).collect_view()}
                    </select>
                </label>
            </Part>
        }
        .into_any()
    }

    /// A text field, whose value is taken once the visitor leaves it or presses Enter.
    pub fn field(self, label: &'static str, shown: Signal<String>) -> AnyView {
        view! {
            <Part name=self.key>
                <label>
                    {label}
                    <input
                        type="text"
                        autocapitalize="off"
                        spellcheck="false"
                        prop:value=shown
                        on:change=move |event| self.set(event_target_value(&event))
                    />
                </label>
            </Part>
        }
        .into_any()
    }

    /// A slider. The link is written only when a drag ends, because browsers limit how often the
    /// address may change.
    pub fn slider(
        self,
        (symbol, about): (&'static str, &'static str),
        (low, high, step): SliderRange,
        shown: Signal<f64>,
        moved: Callback<()>,
    ) -> AnyView {
        let digits = (-step.log10()).ceil().max(0.0) as usize;
        let input = move |event| {
            moved.run(());
            self.text.set(Some(event_target_value(&event)));
        };
        view! {
            <Part name=self.key>
                <label class="slider">
                    <span>{symbol}" "<span class="muted">{about}</span></span>
                    <span class="value" aria-hidden="true">{move || format!("{:.digits$}", shown.get())}</span>
                    <input
                        type="range"
                        min=low.to_string()
                        max=high.to_string()
                        step=step.to_string()
                        prop:value=move || shown.get().to_string()
                        on:input=input
                        on:change=move |event| self.set(event_target_value(&event))
                    />
                </label>
            </Part>
        }
        .into_any()
    }

    /// A button that counts up from `first` with each press.
    pub fn counter(self, label: &'static str, first: u32) -> AnyView {
        let next = move |_| self.set(untrack(|| self.get().unwrap_or(first)).wrapping_add(1));
        view! {
            <Part name=self.key>
                <button type="button" on:click=next>{label}</button>
            </Part>
        }
        .into_any()
    }
}

/// A slider's lowest and highest value, and the step between two.
pub type SliderRange = (f64, f64, f64);
