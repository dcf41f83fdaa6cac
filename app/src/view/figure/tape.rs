//! A reply as a grid, called a tape: a column for each position, and a row for each thing that happens there.

use leptos::prelude::*;

#[derive(Clone, PartialEq)]
pub struct Cell {
    pub text: String,
    pub look: Look,
}

/// The style of a word. Each differs from the others in more than its colour.
#[derive(Clone, Copy, PartialEq)]
pub enum Look {
    Plain,
    /// A word from the data.
    Gold,
    /// A word from the model.
    Own,
    /// A word from the model that is not the gold one.
    Differs,
    /// A word that was drawn at random.
    Random,
    /// A word that the visitor put in.
    Swapped,
    /// A word that no valid reply has here.
    Wrong,
    /// A word that plays no part here.
    Faint,
}

impl Look {
    pub fn class(self) -> &'static str {
        match self {
            Self::Plain => "cell",
            Self::Gold => "cell gold",
            Self::Own => "cell said",
            Self::Differs => "cell said differs",
            Self::Random => "cell random",
            Self::Swapped => "cell swapped",
            Self::Wrong => "cell wrong",
            Self::Faint => "cell faint",
        }
    }

    pub fn of(self, text: impl Into<String>) -> Cell {
        Cell { text: text.into(), look: self }
    }
}

pub struct Tape {
    pub label: &'static str,
    pub rows: &'static [&'static str],
    pub columns: Memo<Vec<Vec<Cell>>>,
    pub chosen: Signal<usize>,
    pub choose: Callback<usize>,
}

impl Tape {
    /// The columns are radio buttons, so they are one stop for the Tab key and follow the arrows.
    pub fn view(self) -> AnyView {
        let Self { label, rows, columns, chosen, choose } = self;
        let count = Memo::new(move |_| columns.read().len());
        let column = move |index: usize| {
            let cells = move || {
                let cells = columns.read().get(index).cloned().unwrap_or_default();
                let cell = |(Cell { text, look }, row): (Cell, &&'static str)| {
                    view! { <span class="unseen">{*row}</span><span class=look.class()>{text}</span> }
                };
                cells.into_iter().zip(rows).map(cell).collect_view()
            };
            view! {
                <label class="column">
                    <input
                        type="radio"
                        name=label
                        prop:checked=move || chosen.get() == index
                        on:change=move |_| choose.run(index)
                    />
                    {cells}
                </label>
            }
        };
        // The columns wrap, so the rows' names repeat down the margin for as long as they go on.
        let names = move |_| {
            let names = rows.iter().map(|row| view! { <span>{*row}</span> });
            view! { <div class="column">{names.collect_view()}</div> }
        };
        view! {
            <div class="tape" role="radiogroup" aria-label=label>
                <div class="margin" aria-hidden="true">{move || (0..count.get()).map(names).collect_view()}</div>
                {move || (0..count.get()).map(column).collect_view()}
            </div>
        }
        .into_any()
    }
}

pub fn key(entries: &[(Look, &'static str)]) -> AnyView {
    let entry = |&(look, text): &(Look, &'static str)| view! { <li class=look.class()>{text}</li> };
    view! { <ul class="cells key" aria-label="Key">{entries.iter().map(entry).collect_view()}</ul> }
        .into_any()
}
