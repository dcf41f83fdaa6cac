//! One pair's way through a training step (the paper's Figures 1 and 3).

use adapbridge_lab::{
    metrics::question::{Inspection, Origin, Word},
    report,
};
use leptos::prelude::*;

use super::{
    bars,
    tape::{self, Cell, Look, Tape},
};

/// The latest inspection, and the word of it that the figures describe.
#[derive(Clone, Copy)]
pub struct Passes {
    pub inspection: Memo<Option<Inspection>>,
    /// The index of the word that the figures describe.
    pub chosen: Memo<usize>,
    picked: RwSignal<Option<usize>>,
}

/// What each look means on the tape. The key lists those that are on screen.
const KEY: [(Look, &str); 6] = [
    (Look::Gold, "gold word"),
    (Look::Own, "the model's, same as gold"),
    (Look::Differs, "the model's, different"),
    (Look::Random, "a random word"),
    (Look::Plain, "the sampler's own choice"),
    (Look::Faint, "no candidate: the model's likeliest word"),
];

fn column(word: &Word) -> Vec<Cell> {
    let candidate = match word.origin {
        None => Look::Faint,
        Some(Origin::Random | Origin::SameReply) => Look::Random,
        Some(Origin::Unstated) => Look::Plain,
        Some(_) if word.predicted == word.gold => Look::Own,
        Some(_) => Look::Differs,
    };
    let fed = if word.accepted { candidate } else { Look::Gold };
    vec![Look::Gold.of(&word.gold), candidate.of(&word.predicted), fed.of(word.fed())]
}

impl Passes {
    /// Until the visitor picks a word, the first whose input or prediction is not gold is chosen.
    pub fn new(inspection: Memo<Option<Inspection>>) -> Self {
        let picked = RwSignal::new(None);
        let chosen = Memo::new(move |_| {
            let inspection = inspection.read();
            let words = inspection.as_ref().map_or(&[][..], |inspection| &inspection.words);
            let first_to_differ = (words.iter().position(Word::changed))
                .or_else(|| words.iter().position(|word| word.predicted != word.gold));
            let picked = picked.get().filter(|&index| index < words.len());
            picked.or(first_to_differ).unwrap_or_default()
        });
        Self { inspection, chosen, picked }
    }

    /// Draws a figure from the inspection and the chosen word, whenever there is an inspection.
    pub fn show(self, draw: impl Fn(&Inspection, usize) -> AnyView + Send + 'static) -> AnyView {
        (move || self.inspection.read().as_ref().map(|seen| draw(seen, self.chosen.get())))
            .into_any()
    }

    pub fn tape(self) -> AnyView {
        let columns: Memo<Vec<Vec<Cell>>> = Memo::new(move |_| {
            self.inspection.read().iter().flat_map(|seen| &seen.words).map(column).collect()
        });
        let tape = Tape {
            label: "The words of the reply",
            rows: &["gold", "candidate", "fed"],
            columns,
            chosen: self.chosen.into(),
            choose: Callback::new(move |index| self.picked.set(Some(index))),
        };
        let key = move || {
            let used = |look| columns.read().iter().flatten().any(|cell| cell.look == look);
            tape::key(&KEY.into_iter().filter(|&(look, _)| used(look)).collect::<Vec<_>>())
        };
        (tape.view(), key).into_any()
    }
}

/// What the sampler did to the whole reply, with any notes on it.
pub fn summary(inspection: &Inspection, _: usize) -> AnyView {
    let note = |note: &String| view! { <p class="remark">{note.clone()}</p> };
    view! {
        <p class="coin">{report::inspection::summary(inspection)}</p>
        {inspection.notes.iter().map(note).collect_view()}
    }
    .into_any()
}

/// Why the sampler fed what it did at the chosen word.
pub fn decision(inspection: &Inspection, chosen: usize) -> AnyView {
    view! { <p class="decision">{report::inspection::decision(inspection, chosen)}</p> }.into_any()
}

/// The first pass's distribution for the chosen word, and the second pass's for the word after it.
pub fn probabilities(inspection: &Inspection, chosen: usize) -> AnyView {
    let Some(word) = inspection.words.get(chosen) else { return ().into_any() };
    let first = format!("Pass 1 reads gold, and predicts word {}", chosen + 1);
    let second = format!("Pass 2 reads “{}”, and predicts the next word", word.fed());
    let candidate = word.origin.map(|_| (&*word.predicted, word.probability));
    let next = chosen + 1;
    (
        bars::next_token(first, &inspection.on_gold[chosen], &word.gold, candidate),
        bars::next_token(second, &inspection.on_fed[next], inspection.label(next), None),
    )
        .into_any()
}
