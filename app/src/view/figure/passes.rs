//! One pair's way through a training step (the paper's Figures 1 and 3).

use adapbridge_lab::metrics::question::{Coin, Inspection, Word};
use leptos::prelude::*;

use super::{
    bars, percent,
    tape::{self, Cell, Look, Tape},
};

#[derive(Clone, Copy)]
pub struct Passes {
    pub inspection: Memo<Option<Inspection>>,
    /// The index of a word.
    pub chosen: Memo<usize>,
    picked: RwSignal<Option<usize>>,
}

fn column(word: &Word) -> Vec<Cell> {
    let predicted = if word.predicted == word.gold { Look::Own } else { Look::Differs };
    let fed = if word.accepted { predicted } else { Look::Gold };
    vec![Look::Gold.of(&word.gold), predicted.of(&word.predicted), fed.of(word.fed())]
}

impl Passes {
    /// Until the visitor picks a word, the first that the model got otherwise is chosen.
    pub fn new(inspection: Memo<Option<Inspection>>) -> Self {
        let picked = RwSignal::new(None);
        let chosen = Memo::new(move |_| {
            let inspection = inspection.read();
            let words = inspection.as_ref().map_or(&[][..], |inspection| &inspection.words);
            let telling = (words.iter().position(Word::changed))
                .or_else(|| words.iter().position(|word| word.predicted != word.gold));
            picked.get().filter(|&index| index < words.len()).or(telling).unwrap_or_default()
        });
        Self { inspection, chosen, picked }
    }

    /// Draws something of the inspection and the chosen word, once there is one.
    pub fn show(self, draw: impl Fn(&Inspection, usize) -> AnyView + Send + 'static) -> AnyView {
        (move || self.inspection.read().as_ref().map(|seen| draw(seen, self.chosen.get())))
            .into_any()
    }

    pub fn tape(self) -> AnyView {
        let columns = Memo::new(move |_| {
            self.inspection.read().iter().flat_map(|seen| &seen.words).map(column).collect()
        });
        let tape = Tape {
            label: "The words of the reply",
            rows: &["gold", "predicted", "fed"],
            columns,
            chosen: self.chosen.into(),
            choose: Callback::new(move |index| self.picked.set(Some(index))),
        };
        let key = tape::key(&[
            (Look::Gold, "gold word"),
            (Look::Own, "the model's, same as gold"),
            (Look::Differs, "the model's, different"),
        ]);
        (tape.view(), key).into_any()
    }
}

/// What the coin said, and what came of it.
pub fn coin(inspection: &Inspection, _: usize) -> AnyView {
    let Inspection { coin, levels, words, .. } = inspection;
    let count = |test: fn(&Word) -> bool| words.iter().filter(|word| test(word)).count();
    let (own, changed) = (count(|word| word.accepted), count(Word::changed));
    let differ = if changed == 1 { "differs" } else { "differ" };
    let fed = format!(
        "The model's own words make up {own} of {} inputs, and {changed} {differ} from gold.",
        words.len()
    );
    let alpha = levels.alpha;
    let text = match *coin {
        Coin::None => "No coin is flipped: this step is teacher forcing.".into(),
        Coin::EachWord => {
            format!(
                "Each word has its own coin, which comes up {} of the time. {fed}",
                percent(alpha)
            )
        }
        Coin::Sentence(draw) if f64::from(draw) < alpha => {
            format!("The coin drew {draw:.3}, under α = {alpha:.3}, so this reply is mixed. {fed}")
        }
        Coin::Sentence(draw) => {
            format!("The coin drew {draw:.3}, not under α = {alpha:.3}, so this reply stays gold.")
        }
    };
    view! { <p class="coin">{text}</p> }.into_any()
}

/// The first pass's forecast of the chosen word, and the second pass's of the word after it.
pub fn forecasts(inspection: &Inspection, chosen: usize) -> AnyView {
    let Some(word) = inspection.words.get(chosen) else { return ().into_any() };
    let first = format!("Pass 1 reads gold, and predicts word {}", chosen + 1);
    let second = format!("Pass 2 reads “{}”, and is marked on the next", word.fed());
    let next = chosen + 1;
    (
        bars::forecast(first, &inspection.on_gold[chosen], &word.gold),
        bars::forecast(second, &inspection.on_fed[next], inspection.label(next)),
    )
        .into_any()
}
